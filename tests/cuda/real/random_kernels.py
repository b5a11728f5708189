"""Kernels of random arithmetic. The assembler may fuse a product into a sum, and a twin gives the
original's bits only if it chooses the same. `random_kernels.py PTX` prints a digest for each kernel."""

import ctypes
import hashlib
import random
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from driver_api import Driver, words
from jobs import SECONDS

NAMES = [f"k{number}" for number in range(400)]
GRID, BLOCK = (17, 5, 3), (512, 1, 1)
THREADS = 17 * 5 * 3 * 512

HEAD = """
__constant__ float table[8] = {1.37f, -0.61f, 0.93f, 1.71f, -1.13f, 0.29f, 0.77f, -1.49f};
__device__ float lent[8] = {0.31f, 1.19f, -0.87f, 1.53f, 0.67f, -1.07f, 1.83f, 0.43f};
template <class T> __device__ __noinline__ T apart(T x, T y) { return x * y - T(0.3) * blockIdx.y * x; }
"""
KERNEL = """
extern "C" __global__ void {name}(const float* in, double* out, float a, float b, int n) {{
    using T = {type};
    __shared__ T tile[512];
    const unsigned t = threadIdx.x;
    const unsigned at = (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)) * blockDim.x + t;
    T v0 = in[at], v1 = in[at + 1], v2 = in[at + 2], v3 = in[at + 3];
    {body}
    out[at] = double(v0) + v1 + v2 + v3;
}}
"""
# The twin has its block's place and its variables' addresses from elsewhere than the original.
LEAVES = ["v0", "v1", "v2", "v3"] * 4 + [
    "T(a)", "T(b)", "T(0.37)", "T(-1.21)", "table[n & 7]", "table[3]", "lent[t & 7]", "lent[2]", "in[blockIdx.x]",
    "(T(0.013) * blockIdx.x)", "(T(0.3) * blockIdx.y)", "(T(0.7) * gridDim.z)", "(T(0.011) * gridDim.x)", "(T(0.002) * t)"]
FORMS = ["({} * {})", "({} + {})", "({} - {})", "({} * {} - {} * {})", "({} * {} + {} * {})", "({} - {} * {})"] * 3 + [
    "({} / (2 + fabs({})))", "sqrt(fabs({}))", "T(__sinf({}))", "fmin(T({}), T({}))", "apart<T>({}, {})",
    "({} < {} ? {} : {})"]
CONDITIONS = ["blockIdx.x & 1", "blockIdx.z == 0", "blockIdx.y + 1 < gridDim.y", "t < 70", "n > 2", "v0 < v1"]
BOUNDS = ["n", "3", "blockIdx.y", "gridDim.z", "(t & 3)"]


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(LEAVES)
    form = chance.choice(FORMS)
    return form.format(*(expression(chance, depth - 1) for _ in range(form.count("{}"))))


def statements(chance, count, depth=0):
    def one():
        kind, value = chance.random(), f"v{chance.randrange(4)}"
        if kind < 0.15 and depth < 2:
            return (f"if ({chance.choice(CONDITIONS)}) {{ {statements(chance, 1, depth + 1)} }} "
                    f"else {{ {statements(chance, chance.randrange(2), depth + 1)} }}")
        if kind < 0.3 and depth < 2:
            return f"for (int i = 0; i < {chance.choice(BOUNDS)}; ++i) {{ {statements(chance, 2, depth + 1)} }}"
        if kind < 0.4 and depth == 0:
            return f"__syncthreads(); tile[t] = {value}; __syncthreads(); {value} = tile[511 - t];"
        # An infinity would hide every difference before it.
        return f"{value} = {expression(chance, 2)}; {value} = fabs({value}) > 4 ? 1 / {value} : {value};"

    return "\n    ".join(one() for _ in range(count))


def source(seed=1):
    chance = random.Random(seed)
    return HEAD + "".join(KERNEL.format(name=name, type=chance.choice(["float", "float", "double"]),
                                        body=statements(chance, chance.randrange(2, 9))) for name in NAMES)


def digests(ptx):
    cu, chance = Driver().start(), random.Random(1)
    module = cu.made("cuModuleLoad", ptx.encode())
    given = (ctypes.c_float * (THREADS + 3))(*(chance.uniform(-2, 2) for _ in range(THREADS + 3)))
    result = (ctypes.c_double * THREADS)()
    inputs, outputs = (cu.made("cuMemAlloc_v2", ctypes.sizeof(each)) for each in (given, result))
    cu.must("cuMemcpyHtoD_v2", inputs, given, ctypes.sizeof(given))
    values = [ctypes.c_uint64(inputs), ctypes.c_uint64(outputs), ctypes.c_float(0.83), ctypes.c_float(-1.27), ctypes.c_int(5)]
    for name in NAMES:
        cu.must("cuLaunchKernel", cu.made("cuModuleGetFunction", module, name.encode()), *GRID, *BLOCK, 0, 0,
                words(*map(ctypes.addressof, values)), 0)
        cu.must("cuMemcpyDtoH_v2", result, outputs, ctypes.sizeof(result))
        yield f"{name}:{hashlib.sha256(result).hexdigest()[:8]}"


if __name__ == "__main__":
    print("ANSWER", *digests(sys.argv[1]))
    time.sleep(SECONDS)
