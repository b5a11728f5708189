"""Programs that load real PTX into the stand-in driver. `cutting_programs.py NAME` runs one, and prints its
answer as JSON."""

import ctypes
import json
import os
import struct
import sys
import threading
import time
from ctypes import addressof, byref, c_double, c_int, c_uint64, c_void_p
from pathlib import Path

from driver_api import words
from stand_in import Cuda

CORPUS = Path(__file__).resolve().parents[1] / "twins/corpus/cuda"
PTX = (CORPUS / "kernels.ptx").read_bytes()
FIELDS = ("count", "by_twin", "constant", "shared_limit", "cache_config", "shared_bytes", "threads", "highest_sm")
MAX_REGISTERS, ERROR_LOG, OPTIMIZATION, UNKNOWN_OPTION = 0, 5, 7, 21


def options(**given):
    names = [globals()[name] for name in given]
    return len(names), (c_int * len(names))(*names), words(*given.values())


class Launch:
    """The arguments of one launch, and what its blocks saw."""

    def __init__(self, grid=(700, 1, 1), threads=128, nanoseconds=1000, shared=0):
        self.sizes = (*grid, threads, 1, 1, shared)
        self.visits = (c_int * len(FIELDS) * (grid[0] * grid[1] * grid[2]))()
        self.buffer = words(addressof(self.visits), nanoseconds)
        self.arguments = words(addressof(self.buffer), addressof(self.buffer) + 8)

    def send(self, cu, function, stream=0):
        return cu.cuLaunchKernel(function, *self.sizes, stream, self.arguments, 0)

    def seen(self):
        """Each field's value, where all blocks agree on it."""
        columns = zip(*{tuple(visit) for visit in self.visits})
        return {field: values[0] if len(set(values)) == 1 else sorted(set(values))
                for field, values in zip(FIELDS, columns)}


def run(cu, function, **shape):
    launch = Launch(**shape)
    assert launch.send(cu, function) == 0
    return launch.seen()


def outcome(seen):
    return {"1 1": "cut", "1 0": "whole"}.get(f"{seen['count']} {seen['by_twin']}", seen)


def function_in(cu, module, name="plain"):
    return cu.made("cuModuleGetFunction", module, name.encode())


def from_text(cu, name="plain", text=PTX):
    return function_in(cu, cu.made("cuModuleLoadData", text), name)


def linked(cu, *inputs):
    state, made, size = c_uint64(), c_void_p(), c_uint64()
    assert cu.cuLinkCreate_v2(*options(MAX_REGISTERS=40, ERROR_LOG=1), byref(state)) == 0
    for each in inputs:
        given = options(OPTIMIZATION=2)
        if isinstance(each, Path):
            assert cu.cuLinkAddFile_v2(state, 1, bytes(each), *given) == 0
        else:
            assert cu.cuLinkAddData_v2(state, 1, each, len(each) + 1, b"input", *given) == 0
    assert cu.cuLinkComplete(state, byref(made), byref(size)) == 0
    machine_code = ctypes.string_at(made, size.value)
    cu.cuLinkDestroy(state)
    return machine_code


def last_twin(cu):
    return cu.library.stand_in_last_twin().decode(errors="replace")


def ways_to_load(route):
    cu = Cuda(flags={"dlsym": None, "runtime": 2}[route]).start()
    fat = {path.stem: ctypes.create_string_buffer(path.read_bytes()) for path in CORPUS.glob("*.fatbin")}
    none = (0,) * 6
    library = cu.made("cuLibraryLoadData", words(1 << 32 | 0x466243B1, addressof(fat["zstd"]), 0), *none)
    kernel = cu.made("cuLibraryGetKernel", library, b"plain")
    text = ctypes.create_string_buffer(PTX)
    modules = {
        "text": cu.made("cuModuleLoadData", text),
        "options": cu.made("cuModuleLoadDataEx", text, *options(ERROR_LOG=1, MAX_REGISTERS=32)),
        "file": cu.made("cuModuleLoad", bytes(CORPUS / "kernels.ptx")),
        "fat file": cu.made("cuModuleLoad", bytes(CORPUS / "lz4.fatbin")),
        "linked": cu.made("cuModuleLoadData", linked(cu, PTX)),
        "linked file": cu.made("cuModuleLoadData", linked(cu, CORPUS / "kernels.ptx")),
        "library's module": cu.made("cuLibraryGetModule",
                                    cu.made("cuLibraryLoadFromFile", bytes(CORPUS / "kernels.ptx"), *none)),
        **{name: cu.made("cuModuleLoadFatBinary", fat[name]) for name in ("zstd", "lz4", "uncompressed")}}
    for image in (text, *fat.values()):
        ctypes.memset(image, 0, len(image))
    functions = {way: function_in(cu, module) for way, module in modules.items()}
    functions["kernel"] = kernel
    functions["kernel's function"] = cu.made("cuKernelGetFunction", kernel)
    seen = {way: [outcome(run(cu, function)), last_twin(cu)] for way, function in functions.items()}
    return {"ways": seen, "twins": cu.take("twins")}


def cached_machine_code(path):
    cu, path = Cuda().start(), Path(path)
    if not path.exists():
        path.write_bytes(linked(cu, PTX))
    return outcome(run(cu, from_text(cu, text=path.read_bytes())))


def refusals():
    cu = Cuda().start()
    stream = cu.made("cuStreamCreate", 0)
    function, clustered = from_text(cu), from_text(cu)
    cu.cuFuncSetAttribute(clustered, 11, 2)
    functions = {
        **{name: from_text(cu, name) for name in ("whole_waiting", "whole_indirect", "whole_grid")},
        "machine code": from_text(cu, text=(CORPUS / "several.fatbin").read_bytes()),
        "two inputs": from_text(cu, text=linked(cu, PTX, PTX)),
        "option": function_in(cu, cu.made("cuModuleLoadDataEx", PTX, *options(UNKNOWN_OPTION=1))),
        "unseen": function_in(cu, cu.made("stand_in_load_unseen", PTX)),
        "cluster": clustered}
    seen = {case: outcome(run(cu, each)) for case, each in functions.items()}
    seen["fits with atomics"] = outcome(run(cu, from_text(cu, "variables"), grid=(16, 1, 1)))

    def by(case, send):
        launch = Launch()
        assert send(launch) == 0
        seen[case] = outcome(launch.seen())

    def extended(launch, attributes):
        return cu.cuLaunchKernelEx(struct.pack("7IQQI", *launch.sizes, 0, 1, attributes), function, launch.arguments, 0)

    by("cooperative", lambda launch: cu.cuLaunchCooperativeKernel(function, *launch.sizes, 0, launch.arguments))
    by("attributes", lambda launch: extended(launch, 1))
    cu.cuStreamBeginCapture_v2(stream, 0)
    by("captured", lambda launch: launch.send(cu, function, stream))
    cu.cuStreamEndCapture(stream, words(0))
    cu.stand_in_set(b"pieces_to_refusal", c_double(1))
    by("refused twin", lambda launch: launch.send(cu, function))
    refused = dict(seen)
    by("no attributes", lambda launch: extended(launch, 0))
    size = words(12)
    by("buffer", lambda launch: cu.cuLaunchKernel(function, *launch.sizes, 0, 0,
                                                  words(1, addressof(launch.buffer), 2, addressof(size), 0)))
    return {"whole": refused, "cut": {case: seen[case] for case in seen.keys() - refused.keys()}}


def variables_and_attributes():
    cu = Cuda().start()
    module = cu.made("cuModuleLoadData", PTX)
    function = function_in(cu, module, "variables")
    address = {name: cu.made("cuModuleGetGlobal_v2", words(0), module, name.encode())
               for name in ("scale", "counter", "table", "into", "seen")}
    seen = []
    for value in (1, 2):
        c_int.from_address(address["scale"]).value = 10 * value
        cu.cuFuncSetAttribute(function, 8, 60000 * value)
        cu.cuFuncSetCacheConfig(function, value)
        seen.append(run(cu, function, grid=(11, 7, 5), threads=64 * value, shared=50000 * value))
    return {"seen": seen, "missing": [name for name in address if f", {address[name]};" not in last_twin(cu)]}


def bad_calls():
    cu = Cuda().start()
    function, handle = from_text(cu), words(0)
    fat = (CORPUS / "zstd.fatbin").read_bytes()
    launches = [Launch(grid=(1, 65536, 1)), Launch(threads=2048), Launch(shared=1 << 20), Launch(grid=(0, 9, 9))]
    without_arguments = Launch()
    without_arguments.arguments = 0
    return {"launches": [[each.send(cu, function), sum(visit[0] for visit in each.visits)]
                         for each in (*launches, without_arguments)],
            "images": [cu.cuModuleLoadData(handle, image) for image in (0, b"", b"text", fat[:8] + b"\xff" * 8)],
            "damaged": [outcome(run(cu, from_text(cu, text=fat[:place] + b"\xff" * 4 + fat[place + 4:])))
                        for place in (20, 24, 32, 72, 96)]}


def failing_piece(figure):
    cu = Cuda().start()
    function, launch = from_text(cu), Launch()
    cu.stand_in_set(figure.encode(), c_double(2))
    return [launch.send(cu, function), cu.cuMemAlloc_v2(words(0), 1), launch.seen()["count"]]


def until_clsplit_rests(cu):
    """It has then read the times of both events around a last launch, and looks at no other."""
    waiter, measured = cu.task(30e6, waits=True), 0
    cu.launch(waiter)
    cu.take("measured")
    cu.stand_in_release(waiter)
    while (measured := measured + cu.take("measured")) < 2:
        time.sleep(0.001)


def handles_used_again():
    """The second module's kernel has the first one's handle, and clsplit sees neither it nor its module made."""
    cu = Cuda().start()
    seen = {}
    for end in ("cuModuleUnload", "cuDevicePrimaryCtxReset_v2", "cuCtxDestroy_v2", "cuCtxDestroy_v3"):
        context = cu.made("cuCtxCreate", 0, 0) if end.startswith("cuCtx") else 0
        module = cu.made("cuModuleLoadData", PTX)
        function = function_in(cu, module)
        first = outcome(run(cu, function))
        until_clsplit_rests(cu)
        getattr(cu, end)(module if "Module" in end else context)
        twins = cu.take("twins")
        cu.start()
        other = cu.made("stand_in_load_unseen", PTX)
        assert cu.made("stand_in_get_unseen", other, b"variables") == function
        seen[end] = [first, outcome(run(cu, function)), twins]
        cu.cuModuleUnload(other)
    return seen


def one_handle_for_two_kernels():
    cu, handles = Cuda().start(), set()
    for name in ("plain", "variables"):
        module = cu.made("cuModuleLoadData", PTX)
        handles.add(function := function_in(cu, module, name))
        run(cu, function)
        cu.must("cuModuleUnload", module)
    return len(handles)


def other_threads():
    """One thread's long launches, while others copy and launch in the same stream."""
    cu = Cuda().start()
    function, done = from_text(cu), threading.Event()
    short, long = Launch(grid=(4, 1, 1)), [Launch(nanoseconds=20000), Launch(nanoseconds=20000)]
    run(cu, function, nanoseconds=20000)

    def repeat(step, times):
        cu.start()
        while times and not done.is_set():
            assert step() == 0
            times -= 1
            time.sleep(0.0003)

    background = [threading.Thread(target=repeat, args=(step, -1))
                  for step in (lambda: cu.cuMemcpyDtoH_v2(0, 0, 4), lambda: short.send(cu, function))]
    workers = [threading.Thread(target=repeat, args=(lambda each=each: each.send(cu, function), 6)) for each in long]
    for thread in background + workers:
        thread.start()
    for thread in workers:
        thread.join()
    done.set()
    for thread in background:
        thread.join()
    return {"counts": [each.seen()["count"] for each in long], "pieces": cu.take("pieces"),
            "intrusions": cu.take("intrusions")}


def behind_a_waiter(loaded):
    """The launch must return, since the kernel ahead of it waits for what this thread does next."""
    cu = Cuda().start()
    function, waiter = from_text(cu), cu.task(30e6, waits=True)
    if loaded == "loaded":
        run(cu, function)
    cu.launch(waiter)
    seen = run(cu, function)
    cu.stand_in_release(waiter)
    cu.cuCtxSynchronize()
    return [outcome(seen), cu.take("time_outs")]


def long_launch(cu, function, stream):
    launch = Launch(grid=(2000, 1, 1), nanoseconds=20000)
    assert launch.send(cu, function, stream) == 0
    cu.cuStreamSynchronize(stream)
    return outcome(launch.seen())


def beside_a_waiter(case):
    """A kernel in another stream waits for the thread that launches a long one. It has either always ended at
    once, and so has no event behind it, or clsplit has had to let go of its events."""
    cu = Cuda().start()
    own, other = (cu.made("cuStreamCreate", 1) for _ in range(2))
    function, waiter = from_text(cu), cu.task(30e6, waits=True)
    long_launch(cu, function, own)
    for _ in range(200 if case == "short" else 0):
        cu.stand_in_release(waiter)
        cu.launch(waiter, other)
    cu.launch(waiter, other)
    if case == "released":
        cu.start().must("cuDevicePrimaryCtxRelease_v2", 0)
    beside = long_launch(cu, function, own)
    cu.stand_in_release(waiter)
    return [beside, cu.take("time_outs")]


def after_short_kernels(end):
    """Many run in the legacy stream, then `end` is called, and then long ones run in another stream."""
    cu = Cuda().start()
    context = cu.made("cuCtxCreate", 0, 0) if "Destroy" in end else 0
    short = cu.task(10)
    for _ in range(200):
        cu.launch(short)
    time.sleep(0.05)
    if end == "cuLaunchKernel":
        cu.launch(short)
    elif end != "nothing":
        cu.must(end, context, 0, 4)
    stream, function = cu.start().made("cuStreamCreate", 1), from_text(cu)
    return [long_launch(cu, function, stream) for _ in range(2)][-1]


def library_unloaded_from_nowhere():
    cu = Cuda().start()
    library = cu.made("cuLibraryLoadData", PTX, *(0,) * 6)
    seen = outcome(run(cu, cu.made("cuLibraryGetKernel", library, b"plain")))
    cu.cuCtxSetCurrent(0)
    cu.must("cuLibraryUnload", library)
    return [seen, cu.take("twins")]


def beside_the_primary_context():
    cu = Cuda().start()
    cu.made("cuCtxCreate", 0, 0)
    function = from_text(cu)
    cu.must("cuDevicePrimaryCtxRelease_v2", 0)
    return outcome(run(cu, function))


def for_target(target):
    cu = Cuda().start()
    seen = run(cu, from_text(cu, text=PTX.replace(b"sm_75", target.encode())))
    return [outcome(seen), seen["highest_sm"] == 1, "nanosleep" in last_twin(cu)]


def meanwhile(act):
    """What another thread does once a launch has begun, and how much of the launch was sent by its end."""
    cu = Cuda().start()
    streams = [cu.made("cuStreamCreate", 1) for _ in range(2)]
    function, launch, other = from_text(cu), Launch(grid=(2000, 1, 1), nanoseconds=200000), Launch(grid=(2000, 1, 1))
    sent = []

    def in_thread():
        cu.start()
        while not launch.visits[0][0]:
            time.sleep(0.001)
        if act == "copy":
            cu.cuMemcpyHtoDAsync_v2(0, 0, 4, streams[1])
        else:
            launch.buffer[0] = addressof(other.visits)
        sent.append(launch.visits[1999][0])

    thread = threading.Thread(target=in_thread)
    thread.start()
    assert launch.send(cu, function, streams[0]) == 0
    thread.join()
    return [outcome(launch.seen()), *sent]


def waiter_during_a_build():
    """Another thread launches a kernel that waits for this one, while a large module is being read."""
    cu = Cuda().start()
    function = from_text(cu, text=PTX + b"".join(b".func pad%d() { ret; }\n" % n for n in range(20000)))
    waiter, streams = cu.task(30e6, waits=True), [cu.made("cuStreamCreate", 1) for _ in range(2)]
    thread = threading.Timer(0.01, lambda: cu.start().launch(waiter, streams[1]))
    thread.start()
    launch = Launch()
    assert launch.send(cu, function, streams[0]) == 0
    thread.join()
    cu.stand_in_release(waiter)
    return launch.seen()["count"]


def after_a_wait(call):
    cu = Cuda().start()
    getattr(cu, call)(0, 0, 0, 0)
    return outcome(run(cu, from_text(cu)))


def one_row(shared):
    cu = Cuda().start()
    function = from_text(cu)
    return [outcome(run(cu, function, grid=(32, 1, 1), threads=24, nanoseconds=1000000, shared=int(shared)))
            for _ in range(2)]


def threads_run(launch):
    """For each block: how many of its threads ran, and how many at a time."""
    return sorted({(visit[0] * visit[6], visit[6]) for visit in launch.visits})


def wide_blocks():
    cu, seen = Cuda().start(), []
    for name, threads, shared in (("plain", 1024, 0), ("plain", 768, 0), ("plain", 1000, 0), ("plain", 1024, 8),
                                  ("variables", 1024, 0)):
        launch = Launch(threads=threads, shared=shared)
        assert launch.send(cu, from_text(cu, name)) == 0
        seen.append(threads_run(launch))
    return seen


def parts_that_cost(cost):
    cu, launch = Cuda().start(), Launch(threads=1024)
    cu.stand_in_set(b"parts_take_room", c_double(cost == "room"))
    hidden = b"{ .reg .b32 %tid; } mov.u32 %r1, %tid.x; ret;" if cost == "name" else b"ret;"
    assert launch.send(cu, from_text(cu, text=PTX.replace(b"ret;", hidden))) == 0
    return [outcome(launch.seen()), cu.take("twins")]


def long_blocks(row_us, frame_us):
    """The last of some launches of 40 ms, in which a block on each of the 8 SMs takes `row_us`."""
    cu = Cuda().start()
    function = from_text(cu)
    for _ in range(5):
        launch = Launch(grid=(8 * 40000 // int(row_us), 1, 1), threads=1024, nanoseconds=int(row_us) * 125)
        cu.library.stand_in_frame(int(frame_us))
        assert launch.send(cu, function) == 0
        cu.cuCtxSynchronize()
    return threads_run(launch)


def sized_by_sms():
    """Launches of 12 ms with three blocks for each SM that the card reports."""
    cu = Cuda().start()
    function, blocks = from_text(cu), 3 * cu.made("cuDeviceGetAttribute", 16, 0)
    launches = [run(cu, function, grid=(blocks, 1, 1), nanoseconds=12000000 // blocks) for _ in range(3)]
    return launches[-1]


def long_launches(own_work="0", launches="12", frame_us="0"):
    """Launches of 40 ms, and `own_work` seconds of the host's before each is waited for."""
    cu = Cuda().start()
    function, launch, seen = from_text(cu), Launch(grid=(2000, 1, 1), nanoseconds=20000), []
    for index in range(int(launches)):
        if index == 1:
            cu.take("deepest"), cu.take("busy0")
            began = time.monotonic()
        cu.library.stand_in_frame(int(frame_us))
        assert launch.send(cu, function) == 0
        seen.append(launch.visits[0][1])
        time.sleep(float(own_work))
        cu.cuCtxSynchronize()
    return {"share": cu.take("busy0") / 1e6 / (time.monotonic() - began), "deepest": cu.take("deepest"),
            "by_twin": seen, "seen": launch.seen(), "sms": cu.made("cuDeviceGetAttribute", 16, 0)}


if __name__ == "__main__":
    threading.excepthook = lambda failure: (sys.excepthook(*failure[:3]), os._exit(1))
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
