// What OpenCL C 2.0 adds.
__attribute__((noinline)) void store(int* anywhere) { *anywhere = get_global_linear_id(); }
kernel void linear(global int* x) { store(x + get_local_linear_id() + get_enqueued_local_size(0)); }
