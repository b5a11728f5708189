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

#ifdef OLD
PLAIN(old_target)
#else
PLAIN(from_text) PLAIN(with_options) PLAIN(from_file) PLAIN(linked) PLAIN(linked_file)
PLAIN(zstd) PLAIN(lz4) PLAIN(uncompressed) PLAIN(fat_file)
PLAIN(library_kernel) PLAIN(library_function) PLAIN(library_module)
PLAIN(one_buffer) PLAIN(configured) PLAIN(in_order) PLAIN(beside_capture) PLAIN(refused)
PLAIN(machine_code) PLAIN(captured) PLAIN(beside_waiter)

static __device__ unsigned own_total = 5;
static __constant__ unsigned own_factors[2] = {3, 7};

KERNEL(with_statics) {
    stir(values, rounds + own_factors[place() & 1]);
    atomicAdd(&own_total, values[place()]);
}

__device__ __noinline__ unsigned all_ids() {
    return threadIdx.x + 1031 * (blockDim.x + 1033 * (blockIdx.x + 1039 * (blockIdx.y + 1049 * gridDim.x)));
}

KERNEL(wide) {
    const unsigned at = place() * blockDim.y + threadIdx.y;
    values[at] = values[at] * rounds + all_ids() + 3 * __shfl_xor_sync(__activemask(), at, 5);
    atomicAdd(&total, values[at]);
}

KERNEL(read_statics) { values[place()] = own_total; }

KERNEL(much_shared) {
    extern __shared__ unsigned tile[];
    tile[25000 - threadIdx.x] = place();
    __syncthreads();
    values[place()] += tile[25000 - (threadIdx.x ^ 33)];
    stir(values, rounds);
}

// It gives up after some seconds, and says so.
extern "C" __global__ void waits_for_host(volatile unsigned* flags) {
    for (const long long began = clock64(); flags[0] == 0 && flags[1] == 0;)
        flags[1] = clock64() - began > 1e10;
}

KERNEL(managed) {
    stir(values, rounds);
    atomicAdd(&managed_total, values[place()]);
}

extern "C" __global__ void textured(unsigned* values, unsigned rounds, cudaTextureObject_t texture) {
    values[place()] += tex1Dfetch<unsigned>(texture, place() % 1024);
    stir(values, rounds);
}

KERNEL(faulty) {
    if (place() == 0) __trap();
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
#endif
