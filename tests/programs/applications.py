#!/usr/bin/env python3
"""Fails if hashcat, ffmpeg or pyopencl give another answer under clsplit than natively.

Each runs under clsplit with empty caches, again from those caches, and then natively from them.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from harness import HERE, SKIPPED, Machine, option_parser

DEBIAN_PYTHON = "/usr/bin/python3"  # the one that python3-pyopencl installs for
HASH = "a35398e3cac52416a1fbcc0f1b700e38"
FILTERS = ("format=yuv420p,hwupload,unsharp_opencl,avgblur_opencl=3,sobel_opencl,"
           "transpose_opencl,hwdownload,format=yuv420p")


@dataclass
class Application:
    command: list
    answer: str  # a pattern for the line of output that is the answer
    known: str | None = None  # the right answer, where it is the same on every driver

    def installed(self):
        if not shutil.which(self.command[0]):
            return False
        return self.command[0] != DEBIAN_PYTHON or subprocess.run(
            [DEBIAN_PYTHON, "-c", "import pyopencl"], capture_output=True).returncode == 0


APPLICATIONS = {
    # Without --force it refuses Mesa's drivers.
    "hashcat": Application(
        ["hashcat", "-m", "0", "-a", "3", "-O", "-D", "1,2", "--force", "--backend-ignore-cuda",
         "--backend-ignore-hip", "--potfile-disable", "--quiet", HASH, "?l?l?l?l?l?l"],
        f"{HASH}:.*", f"{HASH}:zqxjkv"),
    "ffmpeg": Application(
        ["ffmpeg", "-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o", "-f", "lavfi",
         "-i", "testsrc2=s=320x240:r=10:d=1", "-vf", FILTERS, "-f", "md5", "-"],
        "MD5=.*"),
    "pyopencl": Application(
        [DEBIAN_PYTHON, HERE / "pyopencl_job.py"], "equal to numpy:.*",
        "equal to numpy: reduction scan sort"),
}


def compare(machine, name):
    """True if the answers agree, and None if there is no native answer to agree with."""
    application = APPLICATIONS[name]

    def answer(title, flags, cache):
        start = time.monotonic()
        outcome = machine.run(application.command, flags, cache=f"{name}-{cache}")
        found = outcome.status == 0 and re.search(application.answer, outcome.out)
        print(f"{name}, {title} ({time.monotonic() - start:.1f} s{machine.take_cuts()}): "
              f"{found[0] if found else outcome}", flush=True)
        return found[0] if found else None

    # A cold build of hashcat's takes a minute, so a known answer stands in for the native run.
    expected = application.known or answer("native", None, "native")
    if expected is None:
        return None
    for cache, flags in enumerate(machine.flag_sets):
        runs = [(f"clsplit run {flags}, cold", flags), (f"clsplit run {flags}, cached", flags),
                ("native, from those caches", None)]
        if not all(answer(title, how, cache) == expected for title, how in runs):
            works = not application.known or answer("native", None, "native") == expected
            return False if works else None
    return True


def main():
    parser = option_parser(__doc__)
    parser.add_argument("applications", nargs="+", choices=APPLICATIONS)
    options = parser.parse_args()
    verdicts = set()
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(options, folder)
        for name in options.applications:
            if not APPLICATIONS[name].installed():
                print(f"SKIPPED: {name} is not installed")
                continue
            verdict = compare(machine, name)
            verdicts.add(verdict)
            print({True: f"{name}: same as native", False: f"FAILED: {name}",
                   None: f"SKIPPED: {name} does not work natively on {options.driver}"}[verdict])
    if False in verdicts:
        return 1
    return 0 if True in verdicts else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
