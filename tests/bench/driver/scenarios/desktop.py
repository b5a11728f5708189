"""Frames at 60 Hz beside a load of long launches."""

import time

from ..figures import cpu_share, frame_p99, frame_rate, frames_span, launch_rate
from ..rig import DEFAULTS, NATIVE, SOURCE_TWINS, clsplit, sleep_until
from ..tables import Row, Table, cell, percent


def idle_frames(rig):
    return {"frames": rig.frames()}


def frame_cells(frames, idle, smooth=False):
    """Rate and p99; `smooth` holds them to the targets."""
    p99 = frame_p99(frames)
    return [cell(frame_rate(frames), digits=0, least=60 if smooth else None),
            cell(1000 * p99, " ms") + ", "
            + cell(p99 / frame_p99(idle["frames"]), "×", 2, most=1.12 if smooth else None)]


def _alone_span(result):
    return 0, result["frames"]["starts"][0]


def speed_alone(result, native):
    return (launch_rate(result["load"], *_alone_span(result))
            / launch_rate(native["load"], *_alone_span(native)))


def _speed_beside_frames(result, native):
    start, end = frames_span(result["frames"])
    if sum(start <= mark <= end for mark in result["load"]["times"]) < 2:
        return "no whole launch"
    return percent(launch_rate(result["load"], start, end)
                   / launch_rate(native["load"], *_alone_span(native)))


def _row(name, setting, style="queued", speed=None, cpu=None, units=None):
    def measure(rig):
        rig.prepare_frames()
        load = rig.load(setting, rig.options.launch_ms, style)
        sleep_until(load.warm() + rig.seconds)
        load.stop_at(time.monotonic() + rig.seconds)
        frames = rig.frames()
        return {"frames": frames, "load": load.result()}

    def cells(result, idle, native):
        load = result["load"]
        return [*frame_cells(result["frames"], idle, smooth=speed is not None),
                percent(speed_alone(result, native), **(speed or {})),
                percent(cpu_share(load, *_alone_span(result)), most=cpu),
                cell(load["units_used"], digits=0, least=units, most=units)
                if load["units_used"] else "unknown",
                _speed_beside_frames(result, native)]

    return Row(f"desktop/{name}", measure, cells, ("desktop/idle", "desktop/native"))


DESKTOP = Table(
    "The desktop beside a load",
    ["Frames a second", "Frame p99, and against idle", "Load's speed alone", "Its CPU", "SMs",
     "Its speed beside frames"],
    [Row("desktop/idle", idle_frames, lambda result: frame_cells(result["frames"], result)),
     _row("native", NATIVE),
     _row("sleeping", NATIVE, style="sleep"),
     _row("defaults", DEFAULTS, speed={"least": 95}, cpu=10),
     _row("time-25", clsplit("--time", "25%"), speed={"least": 24, "most": 26}, cpu=7),
     _row("units-33", clsplit("--compute-units", "33"), speed={"least": 23}, cpu=15, units=33),
     _row("source-twins", SOURCE_TWINS, speed={"least": 95}, cpu=10)])
