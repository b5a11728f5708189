"""Programs that know nothing of clsplit. `programs.py NAME` runs one, and prints its answer as JSON."""

import ctypes
import json
import os
import re
import select
import signal
import sys
import threading
import time
from ctypes import byref, c_double, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

from driver_api import LaunchParams
from stand_in import MIB, Cuda

API = (Path(__file__).resolve().parents[2] / "partition/cuda/api.hpp")


def calls_in(table):
    """The parameters of each call in one of the header's tables."""
    rows = API.read_text().split(f"#define CLSPLIT_CUDA_{table}")[1].split("\n\n")[0]
    forms = {"X": [""], "CLSPLIT_BOTH_STREAMS": ["", "_ptsz"], "CLSPLIT_BOTH_DEFAULTS": ["", "_ptds"]}
    return {name + form: [each.strip(" \\\n") for each in parameters.split(",")]
            for macro, name, parameters in re.findall(r"(\w+)\((?:X, )?(cu\w+),([^)]*)\)", rows) for form in forms[macro]}


def presence():
    library = Cuda("libcuda.so").library
    return {name: hasattr(library, name) for name in [*calls_in("HELD"), *calls_in("ORDERED"), *calls_in("WAITING"),
                                                      *calls_in("LOADING"), "cuFromTheFuture", "cuNothing"]}


def every_call():
    """Each call that clsplit holds, those for loading aside: its result, and what reached the driver."""
    cu = Cuda().start()
    scratch = [(c_uint64 * 64)(*[1] * 64) for _ in range(2)]
    out, block = map(ctypes.addressof, scratch)
    task, stream = cu.task(10), cu.made("cuStreamCreate", 0)
    params = LaunchParams(task, (2, 3, 4, 5, 6, 7, 8), stream)
    several, config = ctypes.addressof(params), ctypes.addressof(params) + 8
    labels = {out: "out", block: "block", task: "task", stream: "stream", several: "several", config: "config"}
    good = {"cuLaunchKernel": (task, 2, 3, 4, 5, 6, 7, 8, stream, 9, 10), "cuLaunchKernelEx": (config, task, 2, 3),
            "cuLaunchCooperativeKernel": (task, 2, 3, 4, 5, 6, 7, 8, stream, 9), "cuGraphLaunch": (task, stream),
            "cuLaunchCooperativeKernelMultiDevice": (several, 1, 3), "cuLaunch": (task,), "cuLaunchGrid": (task, 2, 3),
            "cuLaunchGridAsync": (task, 2, 3, stream), "cuStreamSynchronize": (stream,),
            "cuDeviceTotalMem": (out, 1), "cuMemGetInfo": (out, block), "cuDeviceGetAttribute": (out, 75, 1),
            "cuMemAllocAsync": (out, 3, stream), "cuMemAllocFromPoolAsync": (out, 3, 4, stream),
            "cuMemCreate": (out, 3, block, 4), "cuMemAllocManaged": (out, 3, 4), "cuMemAlloc": (out, 3),
            "cuGraphAddMemAllocNode": (2, 3, 4, 5, block), "cuGraphAddNode": (2, 3, 4, 5, block, block)}
    seen = []
    ordered = calls_in("ORDERED") | calls_in("WAITING")
    for name in [*calls_in("HELD"), *ordered]:
        if "Proc" in name or name.split("_")[0] == "cuStreamBeginCapture":
            continue
        arguments = good.get(name.split("_")[0], (out, block, 3, 4, 5))
        if name in ordered:
            arguments = [stream if kind == "CUstream" else place for place, kind in enumerate(ordered[name], 3)]
        if "PrimaryCtx" in name:
            arguments = (1,)
        elif "Ctx" in name:
            arguments = (cu.made("cuCtxCreate", 0, 0),)
            labels[arguments[0]] = "context"
            cu.start()
        for given in (arguments, [0] * 11) if "PrimaryCtx" not in name else (arguments,):
            scratch[1][:] = [1] * 64
            result = getattr(cu, name)(*given)
            reached = cu.library.stand_in_last_call().decode().split()
            if reached[0] not in {"cuDeviceTotalMem_v2", "cuDeviceGetAttribute"} - {name}:  # clsplit asks those once itself
                seen.append([name, result, reached[0], *(labels.get(int(word), "?" if len(word) > 6 else word)
                                                         for word in reached[1:])])
            cu.cuMemAlloc_v2(out, 1)
    return seen


def shares(route):
    """The share of the card that each kind of launch gets."""
    cu = Cuda(flags={"dlsym": None, "runtime": 0, "per_thread": 2}[route]).start()
    task, stream = cu.task(1000), cu.made("cuStreamCreate", 0)
    params = LaunchParams(task, (64, 1, 1, 32, 1, 1, 0), 0)
    kinds = {"plain": lambda: cu.launch(task),
             "ex": lambda: cu.cuLaunchKernelEx(byref(params, 8), task, 0, 0),
             "cooperative": lambda: cu.cuLaunchCooperativeKernel(task, 64, 1, 1, 32, 1, 1, 0, 0, 0),
             "graph": lambda: cu.cuGraphLaunch(task, 0)}
    if route == "dlsym":
        kinds.update({"several": lambda: cu.cuLaunchCooperativeKernelMultiDevice(byref(params), 1, 0),
                      "legacy": lambda: cu.cuLaunch(task), "grid": lambda: cu.cuLaunchGrid(task, 8, 8),
                      "async": lambda: cu.cuLaunchGridAsync(task, 8, 8, stream)})
    return {kind: cu.share_of(step, 0.1) for kind, step in kinds.items()}


def short_kernels():
    """Runs of launches too short to time each, whose ends no later launch shows."""
    cu = Cuda().start()
    task, streams = cu.task(40), [cu.made("cuStreamCreate", 0) for _ in range(2)]

    def run_and_pause():
        for _ in range(90):
            cu.launch(task)
        cu.cuCtxSynchronize()
        time.sleep(0.002)

    def in_two_streams():
        for stream in streams:
            for _ in range(40):
                cu.launch(task, stream)

    def in_a_passing_stream():
        stream = cu.made("cuStreamCreate", 0)
        for _ in range(20):
            cu.launch(task, stream)
        cu.cuStreamDestroy_v2(stream)

    return {step.__name__: cu.share_of(step) for step in (run_and_pause, in_two_streams, in_a_passing_stream)}


def growing_kernel():
    cu = Cuda().start()
    first, last = cu.task(10), cu.task(10)

    def step():
        cu.launch(first)
        cu.launch(last)
        cu.cuCtxSynchronize()

    cu.share_of(step, 0.05)
    cu.stand_in_resize(last, c_double(30000))
    return cu.share_of(step, 1)


def own_work():
    """The deepest queue of a program that does its own work behind each run of launches."""
    cu = Cuda().start()
    task, depths = cu.task(400), []
    for _ in range(30):
        for _ in range(60):
            cu.launch(task)
        time.sleep(0.02)
        cu.cuCtxSynchronize()
        depths.append(cu.take("deepest"))
    return max(depths[3:])


def waits_for_its_stream():
    """The part of its kernels' time that it spins in the driver, and whether they had ended when it returned."""
    cu = Cuda().start()
    task, stream = cu.task(20000), cu.made("cuStreamCreate", 0)
    ended = []
    for _ in range(12):
        cu.launch(task, stream)
        ended.append(cu.cuStreamSynchronize(stream) == cu.cuStreamQuery(stream) == 0)
    return {"spun": cu.take("spun") / 240000, "ended": all(ended)}


def deepest_queue():
    cu = Cuda().start()
    task = cu.task(50)
    for _ in range(3000):
        cu.launch(task)
    return {figure: cu.take(figure) for figure in ("deepest", "events", "records", "launches")}


def captures():
    """Captures begin while clsplit watches work in the same stream, and in another thread's."""
    cu = Cuda().start()
    stream, other, short, long = cu.made("cuStreamCreate", 1), cu.made("cuStreamCreate", 1), cu.task(30), cu.task(2000)
    graph = c_uint64()
    for _ in range(10):
        for _ in range(12):
            cu.launch(short, stream)
        cu.cuStreamBeginCapture_v2(stream, 0)
        for _ in range(5):
            cu.launch(long, stream)
            cu.launch(short, other)
            time.sleep(0.001)
        cu.cuStreamEndCapture(stream, byref(graph))
    cu.cuCtxSynchronize()
    before = cu.take("busy0")
    cu.cuGraphLaunch(graph.value, stream)
    return [before, cu.take("busy0")]


def threads_and_contexts():
    """Threads launch into contexts that come and go, while others release and retain the primary one."""
    cu = Cuda(flags=2).start()
    task = cu.task(200)

    def with_own_contexts():
        for _ in range(10):
            context = cu.made("cuCtxCreate", 0, 0)
            for _ in range(10):
                cu.launch(task)
            assert cu.cuCtxDestroy_v2(context) == 0

    def in_the_primary():
        for _ in range(10):
            cu.start()
            for _ in range(10):
                cu.launch(task)
            assert cu.cuDevicePrimaryCtxRelease_v2(0) == 0

    threads = [threading.Thread(target=body) for body in (with_own_contexts, in_the_primary) * 2]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    launches = cu.take("launches")
    cu.launch(task)
    cu.cuDevicePrimaryCtxReset_v2(0)
    cu.start()
    return {"launches": launches, "share": cu.share_of(lambda: cu.launch(task))}


def unseen_end(then):
    """The primary context ends by a call that clsplit has never heard of, and starts again under its old handle."""
    cu = Cuda().start()
    task = cu.task(1000)
    cu.launch(task)
    while not cu.take("measured"):
        time.sleep(0.001)
    cu.cuCtxDestroy_v3(cu.made("cuCtxGetCurrent"))
    cu.start()
    if then == "release":
        assert cu.cuDevicePrimaryCtxRelease_v2(0) == 0
    return cu.share_of(lambda: cu.launch(task), 0.1)


def cleaning_up(cu, task, address):
    return [cu.cuGraphLaunch(task, 0), cu.cuMemAlloc_v2(byref(c_uint64()), MIB), cu.cuMemFree_v2(address),
            cu.cuDevicePrimaryCtxReset_v2(0), cu.cuDevicePrimaryCtxRelease_v2(0)]


def after_a_fault():
    """A kernel has used an illegal address, while its burst is in flight."""
    cu = Cuda().start()
    task, address = cu.task(30e6), cu.made("cuMemAlloc_v2", MIB)
    cu.launch(task)
    cu.stand_in_fail(700)
    return cleaning_up(cu, task, address)


def after_a_fork():
    """The child prints the answer. Its parent has a burst in flight, and a thread that waits to launch."""
    cu = Cuda().start()
    task, address = cu.task(30e6), cu.made("cuMemAlloc_v2", MIB)
    cu.launch(task)
    threading.Thread(target=lambda: cu.start().launch(task), daemon=True).start()
    time.sleep(0.02)
    if os.fork() != 0:
        os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
    return cleaning_up(cu, task, address)


def asked_by_full_name():
    cu, found = Cuda().start(), c_void_p()
    assert cu.cuGetProcAddress_v2(b"cuMemAlloc_v2", byref(found), 13000, 0, 0) == 0
    return ctypes.CFUNCTYPE(c_int)(found.value)(byref(c_uint64()), c_size_t(100 * MIB))


def stream_of_another_context():
    cu = Cuda().start(1)
    task, stream = cu.task(1000), cu.made("cuStreamCreate", 0)
    cu.start(0)
    began = time.monotonic()
    for _ in range(50):
        cu.launch(task, stream)
    return cu.take("busy1") / 1e6 / (time.monotonic() - began)


def waiting_kernels():
    """How many gave up waiting: for the host, as XLA's delay kernel does, or for a later kernel."""
    cu = Cuda().start()
    delay, timed = cu.task(900000, waits=True), cu.task(5000)
    for _ in range(3):
        cu.launch(delay, blocks=1, threads=1)
        for _ in range(3):
            cu.launch(timed)
        cu.stand_in_release(delay)
        cu.cuCtxSynchronize()
    consumer = cu.task(60e6, waits=True)
    producer, streams = cu.task(100, releases=consumer), [cu.made("cuStreamCreate", 1) for _ in range(2)]
    cu.launch(consumer, streams[0])
    cu.launch(timed, streams[0])
    cu.launch(producer, streams[1])
    cu.cuCtxSynchronize()
    return cu.take("time_outs")


def waiting_again():
    """The seconds for which a kernel that waits for the host holds up the launch behind it, each time."""
    cu = Cuda().start()
    waiter, behind, seconds = cu.task(60e6, waits=True), cu.task(5000), []
    for _ in range(3):
        cu.launch(waiter)
        began = time.monotonic()
        cu.launch(behind)
        seconds.append(time.monotonic() - began)
        cu.stand_in_release(waiter)
        cu.cuCtxSynchronize()
    return seconds


def long_queue(threads):
    """Nearly as many launches as the driver's queue holds, behind a kernel that waits until all are made."""
    cu = Cuda().start()
    waiter, step = cu.task(60e6, waits=True), cu.task(2)
    shape = {"blocks": 1, "threads": int(threads)}
    for task in [step] * 8:
        cu.launch(task, **shape)
        cu.cuCtxSynchronize()
    cu.launch(waiter, blocks=1, threads=1)
    for _ in range(800):
        cu.launch(step, **shape)
    cu.stand_in_release(waiter)
    cu.cuCtxSynchronize()
    return [cu.take("time_outs"), cu.take("launches")]


def repeats_behind_a_waiter():
    """A kernel that has always been brief waits for the host, for up to 8 s, with one kernel repeated behind it."""
    cu = Cuda().start()
    waiter, step = cu.task(10, waits=True), cu.task(300)
    for task in [waiter, step] * 5:
        cu.launch(task)
        cu.cuCtxSynchronize()
    time.sleep(0.02)
    cu.take("time_outs")
    cu.stand_in_resize(waiter, c_double(8e6))
    for task in [waiter] + [step] * 30:
        cu.launch(task)
    cu.stand_in_release(waiter)
    cu.cuCtxSynchronize()
    return cu.take("time_outs")


def very_long_kernels():
    cu = Cuda().start()
    task = cu.task(1.2e6)
    for _ in range(2):
        cu.launch(task)
    return cu.take("deepest")


def allocations():
    """For each way to get 40 MiB: what is free with it held, the result of asking again, and what is free after."""
    cu = Cuda().start()
    size, seen = 40 * MIB, {}
    on_card, on_host = (c_int * 32)(1, 0, 1, 0), (c_int * 32)(1, 0, 2, 0)
    pool, pitch = cu.made("cuMemPoolCreate", on_card), c_size_t()
    flat, solid = (c_uint64 * 3)(2560, 1024, 4 << 32 | 0x20), (c_uint64 * 5)(1024, 1024, 40, 1 << 32 | 1, 0)
    for name, arguments, free in [("cuMemAlloc_v2", (size,), "cuMemFree_v2"),
                                  ("cuMemAllocManaged", (size, 1), "cuMemFree_v2"),
                                  ("cuMemAllocPitch_v2", (byref(pitch), 1000, size // 1024, 4), "cuMemFree_v2"),
                                  ("cuMemAllocAsync", (size, 0), "cuMemFreeAsync"),
                                  ("cuMemAllocAsync_ptsz", (size, 0), "cuMemFree_v2"),
                                  ("cuMemAllocFromPoolAsync", (size, pool, 0), "cuMemFreeAsync_ptsz"),
                                  ("cuMemCreate", (size, on_card, 0), "cuMemRelease"),
                                  ("cuArrayCreate_v2", (flat,), "cuArrayDestroy"),
                                  ("cuArray3DCreate_v2", (solid,), "cuArrayDestroy"),
                                  ("cuMipmappedArrayCreate", (solid, 1), "cuMipmappedArrayDestroy")]:
        held = cu.made(name, *arguments)
        seen[name] = [cu.memory()[0], getattr(cu, name)(byref(c_uint64()), *arguments)]
        getattr(cu, free)(held, 0)
        seen[name].append(cu.memory()[0])

    node = (c_uint64 * 32)(10, 0, 1, 1, *[0] * 11, size)
    for name, add in [("node", lambda: cu.cuGraphAddMemAllocNode(0, 0, 0, 0, byref(node, 16))),
                      ("generic node", lambda: cu.cuGraphAddNode_v2(0, 0, 0, 0, 0, node))]:
        add()
        freeing = (c_uint64 * 32)(11, 0, node[16])
        seen[name] = [cu.memory()[0], add()]
        cu.cuGraphAddNode(0, 0, 0, 0, freeing)
        seen[name].append(cu.memory()[0])

    handle = cu.made("cuMemCreate", size, on_card, 0)
    cu.cuMemMap(1 << 50, size, 0, handle, 0)
    cu.cuMemRelease(handle)
    handle = cu.made("cuMemRetainAllocationHandle", (1 << 50) + MIB)
    cu.cuMemUnmap(1 << 50, size)
    seen["mapped"] = [cu.memory()[0], cu.cuMemAlloc_v2(byref(c_uint64()), size)]
    cu.cuMemRelease(handle)
    seen["mapped"].append(cu.memory()[0])

    for name, end in [("reset", lambda: cu.cuDevicePrimaryCtxReset_v2(0)),
                      ("destroyed", lambda: cu.cuCtxDestroy_v2(context))]:
        context = cu.made("cuCtxCreate", 0, 0) if name == "destroyed" else None
        cu.made("cuMemAlloc_v2", size)
        cu.made("cuDevicePrimaryCtxRetain", 0)
        cu.cuDevicePrimaryCtxRelease_v2(0)
        seen[name] = [cu.memory()[0], cu.cuMemAlloc_v2(byref(c_uint64()), size)]
        end()
        seen[name].append(cu.start().memory()[0])

    cu.made("cuMemCreate", 2 * size, on_host, 0)
    cu.made("cuMemAllocFromPoolAsync", 2 * size, cu.made("cuMemPoolCreate", on_host), 0)
    cu.cuMemFreeAsync(cu.made("cuMemAllocAsync", size, 0), 0)
    held = cu.made("cuMemAlloc_v2", size)
    stale = c_uint64(held)
    refusal = [cu.cuMemAlloc_v2(byref(stale), size), stale.value]
    cu.cuCtxSetCurrent(0)
    refused_free = cu.cuMemFree_v2(held)
    return {"ways": seen, "kept by the pool": cu.take("kept"), "refused free": [refused_free, cu.start().memory()[0]],
            "total": [cu.memory()[1], cu.made("cuDeviceTotalMem_v2", 0) // MIB, cu.made("cuDeviceTotalMem", 0) // MIB],
            "refusal": refusal, "other card": cu.start(1).memory()[0]}


def newer_forms(name):
    cu = Cuda().start()
    task, context = cu.task(100), cu.made("cuCtxCreate", 0, 0)
    cu.launch(task)
    result = getattr(Cuda(flags=0, version=99000), name)(context if name == "cuCtxDestroy" else task)
    time.sleep(0.02)
    cu.start().launch(task)
    return result


def until_told(microseconds="1000", library="libcuda.so.1"):
    """Answers each line of its input with the share that it has had since the last."""
    cu = Cuda(library).start()
    task = cu.task(float(microseconds), "long_step")
    cu.made("cuMemAlloc_v2", MIB)
    while True:
        began = time.monotonic()
        while not select.select([0], [], [], 0)[0]:
            cu.launch(task)
            cu.cuCtxSynchronize()
        if not os.read(0, 1):
            return None
        print(cu.take("busy0") / 1e6 / (time.monotonic() - began), flush=True)


def waits_and_launches_without_memory():
    cu = Cuda().start()
    task = cu.task(10)
    cu.made("cuDeviceTotalMem_v2", 0)
    for _ in range(1000):
        cu.cuCtxSynchronize()
        cu.launch(task)
    print("launched", flush=True)
    sys.stdin.read()


def until_interrupted():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
    try:
        return until_told()
    except KeyboardInterrupt:
        return "interrupted"


def boinc_task():
    cu = Cuda().start()
    task = cu.task(1000)
    share = cu.share_of(lambda: cu.launch(task))
    print(f"share={share}\nmemory={cu.memory()[1]}\nresult={'right' if share > 0 else 'wrong'}", file=sys.stderr)
    Path("boinc_finish_called").write_text("0\n")


def both_apis():
    opencl, platform, device = ctypes.CDLL("libOpenCL.so.1"), c_void_p(), c_void_p()
    opencl.clCreateContext.restype = opencl.clCreateBuffer.restype = c_void_p
    opencl.clGetPlatformIDs(1, byref(platform), None)
    opencl.clGetDeviceIDs(platform, c_uint64(4), 1, byref(device), None)
    context = c_void_p(opencl.clCreateContext(None, c_uint(1), byref(device), None, None, None))
    assert opencl.clCreateBuffer(context, c_uint64(1), c_size_t(40 * MIB), None, None)
    print(Cuda().start().memory()[0], flush=True)
    until_told()


if __name__ == "__main__":
    threading.excepthook = lambda failure: (sys.excepthook(*failure[:3]), os._exit(1))
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
