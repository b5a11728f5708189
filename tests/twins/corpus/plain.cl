// Kernels whose results cannot depend on the local size, and near misses.
kernel void scale(global float* x, float a) { x[get_global_id(0)] *= a; }

kernel void stride(global int* x, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i] += i;
}

kernel void volume(global ushort* x) {
    size_t i = get_global_id(0) - get_global_offset(0), j = get_global_id(1), k = get_global_id(2);
    x[(k * get_global_size(1) + j) * get_global_size(0) + i] = (ushort)(i + j);
}

kernel void trigonometry(global double* x, global float* y) {
    size_t i = get_global_id(0);
    x[i] = sin(x[i]) + tgamma(x[i]);
    y[i] = cos(y[i]);
}

kernel void by_group(global int* x) { x[get_global_id(0)] = get_group_id(0); }

kernel void by_lane(global int* x) { x[get_global_id(0)] = get_local_id(0); }

kernel void by_count(global int* x) { x[get_global_id(0)] = get_num_groups(0); }
