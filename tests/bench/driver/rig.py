"""Starts the measuring programs, natively or under clsplit, with work sized for this device."""

import json
import os
import time
from dataclasses import dataclass, field

from .child import Child, Failure, Skip

FRAME_MS = 14


@dataclass(frozen=True)
class Setting:
    """How a program is run: natively if `flags` is None, else by `clsplit run` with them."""
    flags: tuple = None
    variables: dict = field(default_factory=dict)


def clsplit(*flags, **variables):
    return Setting(flags, variables)


NATIVE = Setting()
DEFAULTS = clsplit()
SOURCE_TWINS = clsplit(CLSPLIT_TWINS="source")


def sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))


class Load:
    """A running `bench_opencl load`."""

    def __init__(self, child):
        self.child = child

    def warm(self):
        """Waits for the end of its warm-up, and returns when that was."""
        return self.child.report()["warm"]

    def stop_at(self, moment):
        self.child.tell(moment)

    def result(self, expected_seconds=0):
        return self.child.last_report(expected_seconds)


class Rig:
    def __init__(self, options, scratch):
        self.options = options
        self.seconds = options.seconds
        self.scratch = scratch
        self._children = []
        self._frames = None
        if not (options.bin / "bench_opencl").exists():
            raise Failure(f"{options.bin} has no bench_opencl: build it, or give --bin")
        kept = options.calibration
        self.calibration = json.loads(kept.read_text()) if kept and kept.exists() else {}
        if self.calibration.get("for") != [options.platform, options.frame_size]:
            self.calibration = {"for": [options.platform, options.frame_size]}
        # The machine's own configuration must not shape the figures.
        self._no_settings = scratch / "empty.toml"
        self._no_settings.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end_children()
        self._end_frames()

    def _end_children(self):
        while self._children:
            self._children.pop().end()

    def _end_frames(self):
        if self._frames:
            self._frames.end()
        self._frames = None

    def attempt(self, measure):
        """Measures one row. Whatever happens, it leaves the device free for the next."""
        start = time.monotonic()
        try:
            outcome = {"result": measure(self)}
        except Skip as reason:
            outcome = {"skipped": str(reason)}
        except Exception as error:
            outcome = {"failed": str(error) if isinstance(error, Failure) else repr(error)}
            self._end_frames()
        outcome["stderr"] = [text for child in self._children if (text := child.errors())]
        self._end_children()
        return outcome | {"seconds": time.monotonic() - start}

    def _remember(self, name, calibration):
        self.calibration[name] = calibration
        if self.options.calibration:
            self.options.calibration.write_text(json.dumps(self.calibration))

    def start(self, setting, *command):
        if setting.flags is not None:
            command = (self.options.bin / "clsplit", "run", *setting.flags, "--", *command)
        variables = {**os.environ, "CLSPLIT_CONFIG": self._no_settings, **setting.variables}
        environment = {name: str(value) for name, value in variables.items() if value is not None}
        self._children.append(Child(command, environment, self.options.patience))
        return self._children[-1]

    def opencl(self, setting, command, **arguments):
        arguments.setdefault("platform", self.options.platform)
        if setting.flags is not None:
            # So that a row fails, and cannot measure the real platform by mistake.
            arguments["suffix"] = "(clsplit)"
        return self.start(setting, self.options.bin / "bench_opencl", command,
                          *(f"{name}={value}" for name, value in arguments.items()))

    @property
    def device(self):
        if "device" not in self.calibration:
            self._remember("device", self.opencl(NATIVE, "calibrate").last_report())
        return self.calibration["device"]

    def work(self, milliseconds):
        """A launch that natively takes this long.

        A unit gets 64 groups a millisecond and at least 8, so that a GPU is full and a wave of
        groups is well under a burst. A device too slow for that gets fewer.
        """
        units = self.device["units"]
        total = milliseconds / 1000 / self.device["round_seconds"]
        groups = units * max(1, min(max(8, round(64 * milliseconds)), int(total / units / 8)))
        return {"groups": groups, "rounds": max(1, round(total / groups))}

    def load(self, setting, milliseconds, style="queued", mark_ms=10):
        """Starts a load that marks its progress after about `mark_ms` of native work."""
        # Where no launch can be as short as asked, a batch must not grow to make up for it.
        work = self.work(milliseconds)
        real_ms = work["groups"] * work["rounds"] * self.device["round_seconds"] * 1000
        batch = max(1, round(mark_ms / real_ms))
        return Load(self.opencl(setting, "load", style=style, batch=batch, **work))

    def load_alone(self, setting, milliseconds, style="queued", seconds=None, mark_ms=10):
        seconds = seconds or self.seconds
        load = self.load(setting, milliseconds, style, mark_ms)
        load.stop_at(load.warm() + seconds)
        return load.result(seconds)

    def prepare_frames(self):
        """Call it before starting a load: a frame is sized on an idle device."""
        if self._frames:
            return
        program = self.options.bin / "bench_frames"
        if not program.exists():
            raise Skip("built without EGL")
        width, height = self.options.frame_size
        known = self.calibration.get("frames")
        size = f"rounds={known['rounds']}" if known else f"milliseconds={FRAME_MS}"
        self._frames = Child([program, f"width={width}", f"height={height}", size], None,
                             self.options.patience)
        self._remember("frames", self._frames.report())

    def frames(self, hertz=60):
        """Draws for one measurement, free-running at 0 Hz."""
        self.prepare_frames()
        self._frames.tell(self.seconds, hertz)
        return self._frames.report(self.seconds)
