// The kernels of driver_calls.py. Each case has one of its own, since the log names those it cuts.
#include <cooperative_groups.h>

__constant__ unsigned factor;
__device__ unsigned total;
__device__ __managed__ unsigned managed_total;

__device__ unsigned place() {
    return (blockIdx.x + gridDim.x * blockIdx.y) * blockDim.x + threadIdx.x;
}

__device__ void stir(unsigned* values, unsigned rounds) {
    unsigned x = values[place()] + place();
    for (unsigned i = 0; i < rounds; ++i) x = (x ^ x >> 13) * factor + i;
    values[place()] = x;
    atomicAdd(&total, x);
}

#define KERNEL(name) extern "C" __global__ void name(unsigned* values, unsigned rounds)
#define PLAIN(name) KERNEL(name) { stir(values, rounds); }

PLAIN(from_text) PLAIN(with_options) PLAIN(from_file) PLAIN(linked) PLAIN(linked_file)
PLAIN(zstd) PLAIN(lz4) PLAIN(uncompressed) PLAIN(fat_file)
PLAIN(library_kernel) PLAIN(library_function) PLAIN(library_module)
PLAIN(one_buffer) PLAIN(configured) PLAIN(in_order) PLAIN(beside_capture) PLAIN(refused)
PLAIN(machine_code) PLAIN(captured)

KERNEL(managed) {
    stir(values, rounds);
    atomicAdd(&managed_total, values[place()]);
}

extern "C" __global__ void textured(unsigned* values, unsigned rounds, cudaTextureObject_t texture) {
    values[place()] += tex1Dfetch<unsigned>(texture, place() % 1024);
    stir(values, rounds);
}

KERNEL(faulty) {
    if (blockIdx.y + 1 == gridDim.y || blockIdx.y == 0) values = nullptr;
    stir(values, rounds);
}

KERNEL(cooperative) {
    stir(values, rounds);
    cooperative_groups::this_grid().sync();
    values[place()] += total;
}

// Each block waits for the next one, which a later piece would hold.
KERNEL(waits_for_later) {
    volatile unsigned* const flags = values;
    if (threadIdx.x != 0) return;
    while (blockIdx.x + 1 < gridDim.x && flags[blockIdx.x + 1] == 0) {}
    flags[blockIdx.x] = rounds + blockIdx.x;
}

extern "C" __global__ void __cluster_dims__(2) clustered(unsigned* values, unsigned rounds) {
    stir(values, rounds + cooperative_groups::this_cluster().block_rank());
}
