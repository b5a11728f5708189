"""Short jobs in real CUDA libraries. `jobs.py NAME` runs one, and prints its numbers after ANSWER."""

import os
import sys
import time
from pathlib import Path

GIB = 1 << 30
# Long enough for clsplit to learn the kernels, and to be seen by `clsplit status`.
SECONDS = 1.5


def torch_model():
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch
    from torch import nn
    torch.manual_seed(1)
    torch.use_deterministic_algorithms(True)
    net = nn.Sequential(nn.Conv2d(3, 64, 3), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 64, 3), nn.GELU(),
                        nn.Flatten(2), nn.Linear(3600, 512), nn.Softmax(-1)).cuda()
    return torch, net, torch.randn(64, 3, 64, 64, device="cuda")


def gradients(net, forward, given):
    net.zero_grad()
    loss = forward(given).square().sum()
    loss.backward()
    return [loss.item(), *(each.grad.double().norm().item() for each in net.parameters() if each.dim() > 1)]


def torch_eager():
    """cuDNN and cuBLAS, forward and back."""
    _, net, given = torch_model()
    return lambda: gradients(net, net, given)


def torch_compile():
    torch, net, given = torch_model()
    compiled = torch.compile(net)
    return lambda: gradients(net, compiled, given)


def torch_graph():
    """It captures afresh each time, while earlier work may still be watched."""
    torch, net, given = torch_model()
    torch.set_grad_enabled(False)

    def work():
        net(given)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            output = net(given).square().sum()
        for _ in range(10):
            graph.replay()
        return [output.item()]

    return work


def torch_memory(allocator=""):
    """Whether it sees 2 GiB, gets 1.5 GiB, is refused 1 GiB more, and gets that once there is room."""
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = allocator
    import torch

    def take(size):
        try:
            return torch.ones(size, dtype=torch.uint8, device="cuda")
        except torch.cuda.OutOfMemoryError:
            return None

    def work():
        totals = {torch.cuda.mem_get_info()[1], torch.cuda.get_device_properties(0).total_memory}
        first = take(3 * GIB // 2)
        facts = [totals == {2 * GIB}, first is not None, take(GIB) is None]
        del first
        return [*map(int, facts), int(take(GIB) is not None)]

    return work


def jax():
    """Compiling it tunes the products behind XLA's delay kernel."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp
    assert jax.default_backend() == "gpu"
    # Small whole numbers, so that every algorithm that the tuning may choose gives the same.
    x = (jnp.arange(2048 * 2048) % 5 - 2).reshape(2048, 2048).astype(jnp.bfloat16)

    @jax.jit
    def products(x):
        def step(_, y):
            return (jnp.dot(y, x, preferred_element_type=jnp.float32) % 3 - 1).astype(x.dtype)
        return jnp.sort(jax.lax.fori_loop(0, 20, step, x).astype(jnp.int32).sum(0))[::256]

    return lambda: products(x).tolist()


def cupy():
    import cupy
    x = cupy.arange(1 << 22, dtype=cupy.float64) % 97
    twist = cupy.ElementwiseKernel("float64 x", "float64 y", "y = sin(x) * x", "twist")

    def work():
        cupy.get_default_memory_pool().free_all_blocks()  # it keeps each stream's blocks apart
        with cupy.cuda.Stream():
            square = twist(x).reshape(2048, 2048)
            return [float(abs(cupy.fft.fft(x)).max()), float((square @ square).trace()), float(cupy.sort(x)[12345])]

    cupy.cuda.Device().synchronize()
    return work


def numba():
    import numpy
    numpy.row_stack = numpy.vstack  # numba-cuda needs it, and numpy 2.5 has dropped it
    from numba import cuda

    @cuda.jit
    def collatz(steps):
        place = cuda.grid(1)
        n, count = place + 1, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            count += 1
        steps[place] = count

    def work():
        steps = cuda.device_array(1 << 22, numpy.int64)
        collatz[1 << 14, 256](steps)
        return [int(steps.copy_to_host().sum())]

    return work


def triton():
    global tl  # Triton looks for a kernel's names among its module's
    import torch
    import triton
    import triton.language as tl

    @triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 1024)], key=[])
    @triton.jit
    def cube(given, result, BLOCK: tl.constexpr):
        places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(given + places)
        tl.store(result + places, x * x * x % 1009)

    given = torch.arange(1 << 24, device="cuda") % 1000
    result = torch.empty_like(given)

    def work():
        cube[lambda chosen: (given.numel() // chosen["BLOCK"],)](given, result)
        return [result.sum().item()]

    return work


def openmm():
    sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
    import openmm
    import openmm_load
    integrator = openmm.VerletIntegrator(0.0005)
    context = openmm.Context(openmm_load.water_system(16), integrator, openmm.Platform.getPlatformByName("CUDA"),
                             {"Precision": "double", "DeterministicForces": "true"})
    positions = openmm_load.water_positions(16)

    def work():
        context.setPositions(positions)
        context.setVelocities(0 * positions)
        integrator.step(20)
        return openmm_load.energies(context)

    return work


if __name__ == "__main__":
    job = globals()[sys.argv[1]](*sys.argv[2:])
    first = last = job()
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        last = job()
    print("ANSWER", *first, *last)
