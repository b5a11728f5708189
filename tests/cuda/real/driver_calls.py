"""Loads the kernels of driver_calls.cu in each way, and launches them among events, captures and errors.
`driver_calls.py FOLDER` takes the files of IMAGES from there, and prints all that the driver answered."""

import ctypes
import hashlib
import re
import struct
import sys
from ctypes import addressof, byref, c_float, c_int, c_uint, c_uint64, c_void_p
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from driver_api import Driver, LaunchParams, words

FAT = ["-fatbin", "-gencode=arch=compute_90,code=compute_90"]
IMAGES = {"text": ["-ptx", "-arch=compute_90"], "zstd": FAT, "lz4": [*FAT, "--compress-mode=speed"],
          "uncompressed": [*FAT, "--compress-mode=none"], "machine_code": ["-fatbin", "-arch=native"],
          "old": ["-ptx", "-arch=compute_75", "-DOLD"]}
CUT = ("from_text", "with_options", "from_file", "linked", "linked_file", "zstd", "lz4", "uncompressed", "fat_file",
       "library_kernel", "library_function", "library_module", "one_buffer", "configured", "in_order",
       "beside_capture", "managed", "textured", "with_statics", "much_shared", "beside_waiter", "old_target", "wide")
WHOLE = ("machine_code", "captured", "cooperative", "waits_for_later", "clustered")

SIZES, COUNT = (250, 37, 1, 128, 1, 1, 0), 250 * 37 * 128
NON_BLOCKING, PTX_INPUT, MAX_REGISTERS = 1, 1, 0


class Trial:
    def __init__(self, folder):
        self.cu, self.folder = Driver().start(), Path(folder)
        self.values = self.cu.made("cuMemAlloc_v2", 4 * COUNT)
        self.buffer = words(self.values, 30000, 0)
        self.arguments = words(*(addressof(self.buffer) + 8 * index for index in range(3)))
        self.module = self.cu.made("cuModuleLoadData", self.image("text"))

    def image(self, name):
        return (self.folder / name).read_bytes()

    def path(self, name):
        return bytes(self.folder / name)

    def variable(self, name, module=None):
        return self.cu.made("cuModuleGetGlobal_v2", 0, module or self.module, name.encode())

    def function(self, name, module=None):
        """Clears the values too, and gives the module's variables others than they were loaded with."""
        module = module or self.module
        for address, value, count in ((self.values, 0, COUNT), (self.variable("total", module), 7, 1),
                                      (self.variable("factor", module), 2654435761, 1)):
            self.cu.must("cuMemsetD32_v2", address, value, count)
        self.cu.must("cuCtxSynchronize")
        return self.cu.made("cuModuleGetFunction", module, name.encode())

    def launch(self, function, stream=0, sizes=SIZES):
        return self.cu.cuLaunchKernel(function, *sizes, stream, self.arguments, 0)

    def digest(self, address=None, count=COUNT):
        seen = (c_uint * count)()
        self.cu.must("cuCtxSynchronize")
        self.cu.must("cuMemcpyDtoH_v2", seen, address or self.values, 4 * count)
        return hashlib.sha256(seen).hexdigest()[:8]

    def run(self, function, module=None):
        return ([self.launch(function) for _ in range(3)], self.digest(), self.digest(self.variable("total", module), 1))


def link(cu, add, *source):
    state, made, size = c_uint64(), c_void_p(), c_uint64()
    cu.must("cuLinkCreate_v2", 0, 0, 0, byref(state))
    cu.must(add, state, PTX_INPUT, *source, 0, 0, 0)
    cu.must("cuLinkComplete", state, byref(made), byref(size))
    module = cu.made("cuModuleLoadData", ctypes.string_at(made, size.value))
    cu.must("cuLinkDestroy", state)
    return module


def modules(trial):
    cu, text = trial.cu, trial.image("text")
    for name, module in {
            "from_text": cu.made("cuModuleLoadData", text),
            "with_options": cu.made("cuModuleLoadDataEx", text, 1, (c_int * 1)(MAX_REGISTERS), words(32)),
            "from_file": cu.made("cuModuleLoad", trial.path("text")),
            "fat_file": cu.made("cuModuleLoad", trial.path("lz4")),
            "linked": link(cu, "cuLinkAddData_v2", text, len(text) + 1, b"input"),
            "linked_file": link(cu, "cuLinkAddFile_v2", trial.path("text")),
            **{name: cu.made("cuModuleLoadFatBinary", trial.image(name)) for name in IMAGES.keys() - {"text", "old"}}}.items():
        yield name, trial.run(trial.function(name, module), module), cu.cuModuleUnload(module)


def libraries(trial):
    cu, none = trial.cu, (0,) * 6
    for name, library in (("library_kernel", cu.made("cuLibraryLoadData", trial.image("zstd"), *none)),
                          ("library_function", cu.made("cuLibraryLoadData", trial.image("text"), *none)),
                          ("library_module", cu.made("cuLibraryLoadFromFile", trial.path("lz4"), *none))):
        module, kernel = cu.made("cuLibraryGetModule", library), cu.made("cuLibraryGetKernel", library, name.encode())
        handles = {"library_module": trial.function(name, module), "library_kernel": kernel,
                   "library_function": cu.made("cuKernelGetFunction", kernel)}
        yield name, trial.run(handles[name], module), cu.cuLibraryUnload(library)


def old_target(trial):
    module = trial.cu.made("cuModuleLoadData", re.sub(rb"\.target sm_\d+", b".target sm_52", trial.image("old")))
    yield "old_target", trial.run(trial.function("old_target", module), module)


def library_attributes(trial):
    """The kernel is allowed more shared memory once it has its twin, and then less again."""
    cu, library = trial.cu, trial.cu.made("cuLibraryLoadData", trial.image("text"), *(0,) * 6)
    kernel, most_shared = cu.made("cuLibraryGetKernel", library, b"much_shared"), 8
    trial.function("much_shared", cu.made("cuLibraryGetModule", library))
    for allowed, asked in ((101000, 101000), (101000, 120000), (120000, 120000), (101000, 120000)):
        cu.must("cuKernelSetAttribute", most_shared, allowed, kernel, 0)
        yield "much_shared", trial.launch(kernel, sizes=(*SIZES[:6], asked)), trial.digest()


def malformed_images(trial):
    text, fat = trial.image("text"), trial.image("zstd")
    for name, image in {"words": b"no image", "half": text[:len(text) // 2], "version": fat[:4] + b"\x09" + fat[5:],
                        "payload": fat[:200] + bytes(len(fat) - 200)}.items():
        yield name, trial.cu.cuModuleLoadData(byref(c_uint64()), image)
    yield "missing", trial.cu.cuModuleLoad(byref(c_uint64()), trial.path("missing"))


def other_launches(trial):
    cu, size = trial.cu, c_uint64(12)
    extra = words(1, addressof(trial.buffer), 2, addressof(size), 0)
    yield "one_buffer", cu.cuLaunchKernel(trial.function("one_buffer"), *SIZES, 0, 0, extra), trial.digest()
    config = LaunchParams(0, SIZES, 0)
    yield "configured", cu.cuLaunchKernelEx(byref(config, 8), trial.function("configured"), trial.arguments, 0), trial.digest()
    few = (12, 1, 1, *SIZES[3:])
    yield "cooperative", cu.cuLaunchCooperativeKernel(trial.function("cooperative"), *few, 0, trial.arguments), trial.digest()
    yield "waits_for_later", trial.launch(trial.function("waits_for_later"), sizes=few), trial.digest()
    yield "clustered", trial.run(trial.function("clustered"))
    yield "managed", trial.run(trial.function("managed")), trial.digest(trial.variable("managed_total"), 1)
    yield "with_statics", trial.run(trial.function("with_statics")), trial.run(trial.function("read_statics"))
    for block in ((1024, 1), (768, 1), (544, 1), (512, 2)):
        launched = trial.launch(trial.function("wide"), sizes=(31, 37, 1, *block, 1, 0))
        yield "wide", launched, trial.digest(), trial.digest(trial.variable("total"), 1)
    refused = trial.function("refused")
    for sizes in ((0, 1, 1, 128, 1, 1, 0), (2, 65536, 1, 128, 1, 1, 0), (250, 37, 1, 2048, 1, 1, 0), (*SIZES[:6], 1 << 20)):
        yield "refused", trial.launch(refused, sizes=sizes), trial.digest()


def texture_object(trial):
    cu = trial.cu
    texels = cu.made("cuMemAlloc_v2", 4096)
    cu.must("cuMemcpyHtoD_v2", texels, (c_uint * 1024)(*range(1024)), 4096)
    linear, unsigned32, as_integer = 2, 3, 1
    resource = struct.pack("iQiIQ", linear, texels, unsigned32, 1, 4096).ljust(144, b"\0")
    trial.buffer[2] = cu.made("cuTexObjectCreate", resource, struct.pack("16xI", as_integer).ljust(104, b"\0"), 0)
    yield "textured", trial.run(trial.function("textured"))


def stream_order(trial):
    """Another stream copies the values behind an event, and the launch's own then writes over them."""
    cu, function = trial.cu, trial.function("in_order")
    own, other = (cu.made("cuStreamCreate", NON_BLOCKING) for _ in range(2))
    before, after, copied = (cu.made("cuEventCreate", 0) for _ in range(3))
    copy, milliseconds = cu.made("cuMemAlloc_v2", 4 * COUNT), c_float()
    for round_ in range(20):
        cu.must("cuMemsetD32Async", trial.variable("factor"), 2654435761 + 2 * round_, 1, own)
        cu.must("cuEventRecord", before, own)
        launched = trial.launch(function, own)
        cu.must("cuEventRecord", after, own)
        cu.must("cuStreamWaitEvent", other, after, 0)
        cu.must("cuMemcpyDtoDAsync_v2", copy, trial.values, 4 * COUNT, other)
        cu.must("cuEventRecord", copied, other)
        cu.must("cuStreamWaitEvent", own, copied, 0)
        cu.must("cuMemsetD32Async", trial.values, round_, COUNT, own)
        yield "in_order", launched, trial.digest(copy), cu.cuEventElapsedTime(byref(milliseconds), before, after), milliseconds.value > 1


def capture(trial):
    """One launch is captured, while another's twin is loaded and run in a stream beside it."""
    cu, graph = trial.cu, c_uint64()
    captured, beside = trial.function("captured"), trial.function("beside_capture")
    recording, running = (cu.made("cuStreamCreate", NON_BLOCKING) for _ in range(2))
    cu.must("cuStreamBeginCapture_v2", recording, 0)
    yield "capturing", trial.launch(captured, recording), trial.launch(beside, running), trial.launch(captured, recording)
    yield "ended", cu.cuStreamEndCapture(recording, byref(graph)), trial.digest()
    nodes = c_uint64()
    yield "nodes", cu.cuGraphGetNodes(graph, 0, byref(nodes)), nodes.value
    yield "replayed", cu.cuGraphLaunch(cu.made("cuGraphInstantiateWithFlags", graph, 0), recording), trial.digest()


def beside_waiter(trial):
    """A kernel that has always ended at once waits, this time, for what follows a long launch in another stream."""
    cu, waiter, function = trial.cu, trial.function("waits_for_host"), trial.function("beside_waiter")
    own, other = (cu.made("cuStreamCreate", NON_BLOCKING) for _ in range(2))
    address, mapped = c_uint64(), 2
    cu.must("cuMemHostAlloc", byref(address), 16, mapped)
    flags = (c_uint * 4).from_address(address.value)
    # The driver may load a kernel at its first launch, and then waits for the others itself.
    trial.launch(function, own, (1, 1, 1, *SIZES[3:]))
    flags[:] = 0, 0, 1, 0
    for place in [8] * 200 + [0]:
        argument = words(address.value + place)
        cu.must("cuLaunchKernel", waiter, 1, 1, 1, 32, 1, 1, 0, other, words(addressof(argument)), 0)
    launched = trial.launch(function, own)
    flags[0] = 1
    yield "beside_waiter", launched, trial.digest(), flags[1], trial.run(function)


def fault(trial):
    """It ends the context, so it comes last."""
    function = trial.function("faulty")
    yield "faulty", trial.launch(function), trial.cu.cuCtxSynchronize(), trial.launch(function)


if __name__ == "__main__":
    shared = Trial(sys.argv[1])
    for case in (modules, libraries, old_target, library_attributes, malformed_images, other_launches, texture_object,
                 stream_order, capture, beside_waiter, fault):
        for seen in sorted(case(shared), key=lambda each: each[0]):
            print("ANSWER", str(seen).replace(" ", ""))
