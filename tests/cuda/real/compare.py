#!/usr/bin/env python3
"""Runs real CUDA programs natively, with clsplit's defaults and at a quarter of the time, and
compares their results. Those with PTX also run with every launch cut, and pinned. It needs an NVIDIA GPU, and says which programs it could not run.

The exit status is 1 if a result differs, or a program fails, hangs or is not held under clsplit,
and 77 if none ran.
"""

import argparse
import ctypes
import importlib.util
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import driver_calls
import random_kernels

HERE = Path(__file__).resolve().parent
SKIPPED = 77
SETTINGS = {"defaults": ["--"], "quarter": ["--time", "25%", "--"]}
FORCED = ["--", "env", "CLSPLIT_FORCE_CUT=3"]
CUTTING = {"cut": FORCED, "pinned": ["--compute-units", "25%", *FORCED]}
HASH, PASSWORD = "a35398e3cac52416a1fbcc0f1b700e38", "zqxjkv"
# A GPU may add floating-point terms in another order each time, natively too.
TOLERANCE = 1e-5
# What a program says when clsplit has disturbed it without changing its result.
COMPLAINT = re.compile(r"^clsplit: (?!found no OpenCL).*|Delay kernel timed out", re.M)


class Skip(Exception):
    pass


@dataclass
class Program:
    command: list
    variables: dict = field(default_factory=dict)
    answer: str = r"^ANSWER (.*)"
    flags: tuple = ()
    expected: list = None  # where native's answer is not the right one
    from_ptx: bool = False
    cut: tuple = ()  # kernels that must be cut where all are asked to be
    whole: tuple = ()  # and those that must not
    has_wide_blocks: bool = False  # some of which must run in parts
    kernel_cache: Path = None  # where it does not follow XDG_CACHE_HOME


def job(module, *words, **rest):
    if not importlib.util.find_spec(module):
        raise Skip(f"this Python has no {module}")
    return Program([sys.executable, "-B", HERE / "jobs.py", *words], **rest)


def memory_job(allocator):
    return job("torch", "torch_memory", allocator, flags=("--memory", "2GiB"), expected=["1"] * 8)


def ahead_in(variable, folder):
    return {variable: os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))}


def openmm(options, _):
    packed = options.loads and options.loads.resolve() / "openmm"
    if not packed or not packed.is_dir():
        return job("openmm", "openmm", from_ptx=True)
    return job("numpy", "openmm", from_ptx=True, variables={"OPENMM_PLUGIN_DIR": str(packed / "plugins")}
               | ahead_in("PYTHONPATH", packed / "python") | ahead_in("LD_LIBRARY_PATH", packed / "lib"))


def hashcat(options, folder):
    packed = options.loads and options.loads.resolve() / "hashcat"
    program = shutil.which("hashcat", path=packed) or shutil.which("hashcat")
    if not program:
        raise Skip("hashcat is not on PATH; give --loads")
    # The second hash is never found, so the whole mask is searched, and the exit status is 1.
    hashes = folder / "hashes"
    hashes.write_text(f"{HASH}\n{'0' * 32}\n")
    return Program(["sh", "-c", '"$@"; [ $? -le 1 ]', "sh", program, "-m0", "-a3", "--quiet",
                    "--potfile-disable", "--restore-disable", "--logfile-disable", "--increment",
                    "--increment-min=6", hashes, "?l" * 8],
                   ahead_in("LD_LIBRARY_PATH", packed / "lib") if packed else {}, f"^{HASH}:({PASSWORD})",
                   from_ptx=True, kernel_cache=packed and packed / "kernels")


def compiled(options, source, output, *flags):
    compiler = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not compiler:
        raise Skip("there is no nvcc")
    built = subprocess.run([compiler, "-std=c++17", *flags, "-o", output, source],
                           capture_output=True, text=True, check=False, timeout=options.timeout)
    if built.returncode != 0:
        raise Skip(f"nvcc failed: {built.stderr[-400:]}")
    return output


def nvcc(options, folder, name="static_runtime", target="-arch=native", **rest):
    return Program([compiled(options, HERE / f"{name}.cu", folder / name, target, "-cudart=static")], **rest)


def calls(options, folder):
    for name, flags in driver_calls.IMAGES.items():
        compiled(options, HERE / "driver_calls.cu", folder / name, *flags)
    return Program([sys.executable, "-B", driver_calls.__file__, folder], from_ptx=True,
                   cut=driver_calls.CUT, whole=driver_calls.WHOLE, has_wide_blocks=True)


def arithmetic(options, folder):
    (folder / "random.cu").write_text(random_kernels.source())
    ptx = compiled(options, folder / "random.cu", folder / "random.ptx", "-ptx", "-arch=compute_75")
    return Program([sys.executable, "-B", random_kernels.__file__, ptx], from_ptx=True, cut=random_kernels.NAMES,
                   has_wide_blocks=True)


PROGRAMS = {
    "nvcc": nvcc,
    "nvcc-ptx": lambda *given: nvcc(*given, "from_ptx", "-gencode=arch=compute_75,code=compute_75", from_ptx=True),
    "driver-calls": calls,
    "arithmetic": arithmetic,
    "torch-compile": lambda *_: job("torch", "torch_compile"),
    "torch": lambda *_: job("torch", "torch_eager"),
    "torch-graph": lambda *_: job("torch", "torch_graph"),
    "jax": lambda *_: job("jax", "jax"),
    "cupy": lambda *_: job("cupy", "cupy"),
    "numba": lambda *_: job("numba", "numba"),
    "triton": lambda *_: job("triton", "triton"),
    "openmm": openmm,
    "hashcat": hashcat,
    "memory": lambda *_: memory_job(""),
    "memory-expandable": lambda *_: memory_job("expandable_segments:True"),
    "memory-async": lambda *_: memory_job("backend:cudaMallocAsync"),
}


@dataclass
class Outcome:
    answer: list  # empty if it failed
    seconds: float
    tail: str
    paced: bool
    cut: set
    in_parts: int
    remarks: list


def seats(options, environment):
    """Without OpenCL's drivers, `status` is quick and leaves the GPU alone."""
    alone = {**environment, "OCL_ICD_VENDORS": f"{options.scratch}/", "OCL_ICD_FILENAMES": ""}
    printed = subprocess.run([options.clsplit, "status", "--json"], env=alone, capture_output=True, check=True).stdout
    return [seat for device in json.loads(printed)["devices"] for seat in device["programs"]]


def run(options, program, folder, flags):
    """`flags` is None for a native run. Each run has its own budget, and Triton its own cache."""
    own = Path(tempfile.mkdtemp(dir=folder))
    (own / "config.toml").touch()
    environment = {**os.environ, **program.variables, "CLSPLIT_CONFIG": str(own / "config.toml"),
                   "CLSPLIT_STATE_DIR": str(own), "CLSPLIT_LOG": str(own / "log"),
                   "TRITON_CACHE_DIR": str(own / "triton"), "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor")}
    if program.from_ptx:
        # A kernel cache from the native run would have no twins. The first run under clsplit is cold.
        environment["XDG_CACHE_HOME"] = str(folder / ("native" if flags is None else "held"))
    prefix = [] if flags is None else [options.clsplit, "run", *program.flags, *flags]
    began, seen = time.monotonic(), []
    with open(own / "output", "w") as output:
        process = subprocess.Popen([*prefix, *program.command], env=environment, cwd=own, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output, start_new_session=True)
    while process.poll() is None and time.monotonic() < began + options.timeout:
        time.sleep(0.2)
        seen += seats(options, environment) if prefix else []
    ending = f"exit status {process.returncode}"
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
        ending = f"no end in {options.timeout:g} s"
    text = (own / "output").read_text(errors="replace")
    answer = " ".join(re.findall(program.answer, text, re.M)).split() if process.returncode == 0 else []
    log = (own / "log").read_text(errors="replace") if (own / "log").exists() else ""
    return Outcome(answer, time.monotonic() - began, f"{ending}\n{text[-1200:]}",
                   any(seat["api"] == "cuda" and seat["longest_burst_ms"] for seat in seen),
                   set(re.findall(r"cut (\S+) into", log)), log.count("ran each block of"),
                   sorted({*COMPLAINT.findall(text), *re.findall(r"\S+ is not cut: .*", log)[:6],
                           *(warning for seat in seen for warning in seat["warnings"])}))


def difference(answer, expected):
    """Words for how they agree, or None."""
    if answer == expected:
        return "identical"
    close = len(answer) == len(expected) and all(
        "." in one and math.isclose(float(one), float(other), rel_tol=TOLERANCE) or one == other
        for one, other in zip(answer, expected))
    return f"within {TOLERANCE:g}" if close else None


def fault_in_cutting(program, held):
    if not held.cut:
        return "no launch was cut"
    if program.has_wide_blocks and not held.in_parts:
        return "no block ran in parts"
    if wrong := sorted({*program.cut} - held.cut | {*program.whole} & held.cut):
        return f"wrongly cut, or left whole: {', '.join(wrong)}"
    return None


def try_program(options, name):
    """Its verdict, and lines that say more."""
    folder = options.scratch / name
    folder.mkdir()
    try:
        program = PROGRAMS[name](options, folder)
    except Skip as reason:
        return "SKIPPED", [str(reason)]
    native = run(options, program, folder, None)
    if not native.answer:
        return "SKIPPED", [f"it does not work natively: {native.tail}"]
    if program.kernel_cache:
        shutil.rmtree(program.kernel_cache, ignore_errors=True)
    expected, lines = program.expected or native.answer, [f"native: {native.seconds:.1f} s"]
    for title, flags in (SETTINGS | CUTTING if program.from_ptx else SETTINGS).items():
        held = run(options, program, folder, flags)
        agreement = difference(held.answer, expected)
        if not held.answer:
            fault = held.tail
        elif not agreement:
            fault = ", ".join(f"{one} for {other}" for one, other in zip_longest(held.answer, expected) if one != other)
        elif title in CUTTING:
            fault = fault_in_cutting(program, held)
        else:
            fault = None if held.paced else "no launch was seen to be paced"
        counts = f"; {len(held.cut)} cut, {held.in_parts} in parts" if held.cut else ""
        lines += [f"{title}: {held.seconds:.1f} s, {fault or agreement}{counts}", *(f"  {each}" for each in held.remarks)]
        if fault:
            return "FAILED", lines
    return "passed", lines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help=f"any of {', '.join(PROGRAMS)} (all)")
    add("--clsplit", type=lambda text: Path(text).resolve(), default=HERE.parents[2] / "build/bin/clsplit")
    add("--loads", type=Path, help="a folder from scripts/pack-loads, for OpenMM and hashcat")
    add("--jobs", type=int, default=5, help="programs at a time; they share the GPU (5)")
    add("--timeout", type=float, default=90, help="seconds for each run (90)")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(PROGRAMS):
        parser.error(f"no program is named {', '.join(unknown)}")
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        print("SKIPPED: there is no CUDA driver")
        return SKIPPED

    verdicts = {"passed": [], "FAILED": [], "SKIPPED": []}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        options.scratch = Path(scratch)
        names = {pool.submit(try_program, options, name): name for name in options.programs or PROGRAMS}
        for done in as_completed(names):
            verdict, lines = done.result()
            verdicts[verdict].append(names[done])
            print(f"{names[done]}: {verdict}", *lines, sep="\n    ", flush=True)
    print("", *(f"{verdict}: {', '.join(names) or 'none'}" for verdict, names in verdicts.items()), sep="\n")
    return 1 if verdicts["FAILED"] else 0 if verdicts["passed"] else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
