"""CUDA's driver API through ctypes."""

import ctypes
from ctypes import byref, c_uint, c_uint64, c_void_p


class LaunchParams(ctypes.Structure):
    """Without its first field, it is a CUlaunchConfig."""
    _fields_ = [("function", c_void_p), ("sizes", c_uint * 7), ("stream", c_void_p), ("rest", c_uint64 * 2)]


def words(*values):
    return (c_uint64 * len(values))(*values)


class Driver:
    """Finds each function by dlsym or, given `flags`, as CUDA's runtime does."""

    def __init__(self, library="libcuda.so.1", flags=None, version=13000):
        self.library, self.flags, self.version = ctypes.CDLL(library), flags, version

    def address_of(self, name):
        if self.flags is None:
            return ctypes.cast(getattr(self.library, name), c_void_p).value
        ask, found = self.library.cuGetProcAddress_v2, c_void_p()
        for family in (b"cuGetProcAddress", name.split("_")[0].encode()):
            assert ask(family, byref(found), min(self.version, 13000) if b"Proc" in family else self.version,
                       c_uint64(self.flags), None) == 0, family
            ask = ctypes.CFUNCTYPE(ctypes.c_int)(found.value)
        return found.value

    def __getattr__(self, name):
        function = ctypes.CFUNCTYPE(ctypes.c_int)(self.address_of(name))

        def call(*arguments):
            return function(*(c_uint64(each) if isinstance(each, int) else each for each in arguments))

        setattr(self, name, call)
        return call

    def must(self, name, *arguments):
        result = getattr(self, name)(*arguments)
        assert result == 0, (name, result)

    def made(self, name, *arguments):
        handle = c_uint64()
        self.must(name, byref(handle), *arguments)
        return handle.value

    def start(self, device=0):
        self.cuInit(0)
        self.cuCtxSetCurrent(self.made("cuDevicePrimaryCtxRetain", device))
        return self
