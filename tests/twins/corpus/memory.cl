// Each address space and kind of argument.
typedef struct { int a; float4 b; char c[3]; } Record;
constant int table[4] = {2, 3, 5, 7};
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void fixed_size(global int* x) {
    local int tile[64];
    if (get_group_id(0) % 3 == 0) return;
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[63 - get_local_id(0)];
}

kernel void local_argument(global char* x, local char* tile, constant int* c, Record r) {
    tile[get_local_id(0)] = table[c[0] & 3] + r.c[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[0];
}

kernel void local_atomic(global int* x) {
    local int sum;
    sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, x[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = sum;
}

kernel void image(read_only image2d_t in, write_only image2d_t out, sampler_t given) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, nearest, at) + read_imagef(in, given, at + get_image_width(in)));
}

kernel void private_table(global int* x) {
    const int primes[12] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    size_t i = get_global_id(0);
    switch (x[i]) {
        case 0: x[i] = 9; break;
        case 1: x[i + 1] = 4; break;
        case 2: x[i + 2] = 1; break;
        default: x[i] = primes[x[i] % 12];
    }
}

kernel void print(global int* x) { printf("%s { %d; %%ctaid.x\n", "item", (int)get_global_id(0)); }

kernel void copy(global int* x, local int* tile) {
    event_t done = async_work_group_copy(tile, x + get_group_id(0) * 8, 8, 0);
    wait_group_events(1, &done);
    x[get_global_id(0)] = tile[0];
}
