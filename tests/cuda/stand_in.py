"""CUDA's driver API, with the stand-in driver's own controls."""

import time
from ctypes import byref, c_char_p, c_double, c_uint64

from driver_api import Driver

OUT_OF_MEMORY = 2
MIB = 1 << 20


class Cuda(Driver):
    def __init__(self, *given, **named):
        super().__init__(*given, **named)
        self.library.stand_in_task.restype = c_uint64
        self.library.stand_in_last_call.restype = self.library.stand_in_last_twin.restype = c_char_p

    def task(self, microseconds, name="step", waits=False, releases=0):
        return self.library.stand_in_task(name.encode(), c_double(microseconds), waits, c_uint64(releases))

    def launch(self, task, stream=0, blocks=64, threads=32):
        assert self.cuLaunchKernel(task, blocks, 1, 1, threads, 1, 1, 0, stream, 0, 0) == 0

    def take(self, figure):
        value = c_double()
        self.library.stand_in_take(figure.encode(), byref(value))
        return value.value

    def share_of(self, step, seconds=0.2, card=0):
        """The part of the time for which the card computes while `step` is repeated."""
        self.take(f"busy{card}")
        began = time.monotonic()
        while time.monotonic() < began + seconds and self.take("deepest") < 1e6:
            step()
        self.cuCtxSynchronize()
        return self.take(f"busy{card}") / 1e6 / (time.monotonic() - began)

    def memory(self):
        free, total = c_uint64(), c_uint64()
        assert self.cuMemGetInfo_v2(byref(free), byref(total)) == 0
        return free.value // MIB, total.value // MIB
