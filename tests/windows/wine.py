"""A private Wine prefix that passes for a Windows machine with one OpenCL driver."""

import os
import shutil
import subprocess
from pathlib import Path

KHRONOS = r"HKLM\SOFTWARE\Khronos\OpenCL"
MACHINE_VARIABLES = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"

# Debian's Wine has no preloader, so a randomly placed heap can cover an address that Windows fixes,
# and one start in some thousands exits with 1. Containers may forbid turning the randomness off.
STEADY = ["setarch", "--addr-no-randomize"]
WINE = [*STEADY, "wine"] if subprocess.run([*STEADY, "true"]).returncode == 0 else ["wine"]


class Machine:
    def __init__(self, build, folder):
        self.built = Path(build).resolve() / "bin"
        self.drive = folder / "prefix/drive_c"
        self.system32 = self.drive / "windows/system32"
        vendors = folder / "host-vendors"
        vendors.mkdir()
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
        # Few variables, since the host's loader and Windows programs would both read them.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;opencl=n,b",
            "OCL_ICD_VENDORS": f"{vendors}/",
            "POCL_MAX_PTHREAD_COUNT": "8",
            "POCL_CACHE_DIR": str(self.built / "driver-cache"),
        }

    def boot(self):
        self.drive.mkdir(parents=True)
        quiet = {"env": self.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent=600"], check=True, **quiet)
        subprocess.run([*WINE, "wineboot", "--init"], check=True, timeout=600, **quiet)

        driver = self.drive / "driver"
        (driver / "wine").mkdir(parents=True)
        shutil.move(self.system32 / "opencl.dll", driver / "wine")
        shutil.copy(self.built / "stand_in_vendor.dll", driver)
        self.set_number(KHRONOS + r"\Vendors", r"C:\driver\stand_in_vendor.dll", 0)
        self.set_number(KHRONOS + r"\Vendors", r"C:\driver\disabled.dll", 1)

    def shut_down(self):
        for flag in "--kill", "--wait":
            subprocess.run(["wineserver", flag], env=self.environment)

    def use_loader(self, name):
        (self.system32 / "opencl.dll").unlink(missing_ok=True)
        shutil.copy(self.built / f"{name}.dll", self.system32 / "opencl.dll")

    def start(self, *command, cwd=None, **variables):
        return subprocess.Popen(
            [*WINE, *map(str, command)],
            env=self.environment | variables,
            cwd=cwd or self.drive,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *command, **options):
        child = self.start(*command, **options)
        try:
            out, err = child.communicate(timeout=300)
        finally:
            child.kill()
        return subprocess.CompletedProcess(command, child.returncode, out, err)

    def set_number(self, key, name, value):
        self.run("reg", "add", key, "/v", name, "/t", "REG_DWORD", "/d", value, "/f").check_returncode()

    def values(self, key, bits=64):
        """The values under a key, as reg.exe prints them."""
        lines = self.run("reg", "query", key, f"/reg:{bits}").stdout.splitlines()
        rows = (line.strip().split("    ") for line in lines if "    REG_" in line)
        return {row[0]: row[-1] for row in rows}
