"""Real programs: hashcat and clpeak."""

import os
import re
import time

from ..child import Failure, Skip
from ..rig import DEFAULTS, NATIVE, clsplit
from ..tables import Row, Table, cell, percent
from .desktop import frame_cells, idle_frames

# Its first start compiles its kernels.
HASHCAT_START_SECONDS = 90
CLPEAK_SECONDS = 60


def _hashcat_row(name, setting, smooth=False, **speed):
    def measure(rig):
        if not rig.options.hashcat:
            raise Skip("hashcat is not on PATH; give --hashcat")
        rig.prepare_frames()
        hashcat = rig.start(
            setting, rig.options.hashcat, "-m0", "-a3", "-O", "-w3", "--quiet",
            "-D2" if rig.device["gpu"] else "-D1", "--backend-ignore-cuda", "--backend-ignore-hip",
            "--potfile-disable", "--restore-disable", "--logfile-disable", "--hwmon-disable",
            f"--session=clsplit-bench-{os.getpid()}-{name}", "--status", "--status-json",
            "--status-timer=1", "0123456789abcdef" * 2, "?a" * 8)
        while hashcat.report(HASHCAT_START_SECONDS)["progress"][0] == 0:
            pass
        start, cpu_before = time.monotonic(), hashcat.cpu_seconds()
        devices = [hashcat.report(1)["devices"] for _ in range(max(1, round(rig.seconds)))][-1]
        cpu = (hashcat.cpu_seconds() - cpu_before) / (time.monotonic() - start)
        return {"speed": sum(device["speed"] for device in devices), "cpu": cpu,
                "devices": devices, "frames": rig.frames()}

    def cells(result, idle, native):
        rate, _ = frame_cells(result["frames"], idle, smooth)
        _, p99 = frame_cells(result["frames"], idle)
        return [rate, p99, cell(result["speed"] / 1e9, " GH/s", 2),
                percent(result["speed"] / native["speed"], **speed), percent(result["cpu"])]

    return Row(f"hashcat/{name}", measure, cells, ("hashcat/idle", "hashcat/native"))


TRANSFERS = ["enqueueWriteBuffer", "enqueueReadBuffer", "enqueueWriteBuffer non-blocking",
             "enqueueReadBuffer non-blocking"]


def _clpeak_row(name, setting, least=None):
    def measure(rig):
        if not rig.options.clpeak:
            raise Skip("clpeak is not on PATH; give --clpeak")
        place = rig.opencl(setting, "describe").last_report()
        clpeak = rig.start(setting, rig.options.clpeak, "--transfer-bandwidth",
                           "-p", place["platform_index"], "-d", place["device_index"])
        output = "".join(clpeak.lines(CLPEAK_SECONDS))
        rates = dict(re.findall(r"^ *(\S.*?) *: ([\d.]+)$", output, re.MULTILINE))
        if not rates.keys() >= set(TRANSFERS):
            raise Failure(output[-400:])
        return {transfer: float(rates[transfer]) for transfer in TRANSFERS}

    def cells(result, native):
        return [*(cell(result[transfer], " GB/s", 2) for transfer in TRANSFERS),
                percent(sum(result.values()) / sum(native.values()), least=least)]

    return Row(f"clpeak/{name}", measure, cells, ("clpeak/native",), slow=True)


HASHCAT = Table(
    "hashcat, MD5 at -w 3",
    ["Frames a second", "Frame p99, and against idle", "Speed alone", "Against native", "CPU"],
    [Row("hashcat/idle", idle_frames, lambda result: frame_cells(result["frames"], result)),
     _hashcat_row("native", NATIVE),
     _hashcat_row("defaults", DEFAULTS, smooth=True, least=90),
     _hashcat_row("units-25", clsplit("--compute-units", "25%"))])
CLPEAK = Table(
    "clpeak's transfer bandwidth",
    ["Write", "Read", "Write, non-blocking", "Read, non-blocking", "Against native"],
    [_clpeak_row("native", NATIVE), _clpeak_row("time-25", clsplit("--time", "25%"), least=99)])
