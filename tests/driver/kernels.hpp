#pragma once

namespace clsplit::test {

inline constexpr const char* shared_kernels = R"(
// Its result tells the order in which launches ran.
kernel void fold(global uint* data, uint by) {
    size_t i = get_global_id(0);
    data[i] = data[i] * 31u + by;
}

kernel void churn(global uint* sink, uint rounds) {
    uint x = get_global_id(0);
    for (uint i = 0; i < rounds; ++i) x = (x * 1664525u + 1013904223u) ^ (x >> 13);
    if (x == rounds) sink[0] = x;
}

kernel void store(global ulong* out, ulong value) { out[0] = value; }

kernel void is_null(global uint* out, global uint* maybe) { out[0] = maybe == 0; }

kernel void mirror(global uint* data, local uint* scratch) {
    size_t i = get_local_id(0);
    scratch[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}

// PoCL 7.1 cannot run a kernel that asks for a dimension in a variable.
#define VISIT(d)                                                                  \
    place = place * get_global_size(d) + get_global_id(d) - get_global_offset(d); \
    mark = ((mark * 131u + get_global_id(d)) * 131u + get_group_id(d)) * 131u + get_num_groups(d)

kernel void locate(global uint* out) {
    size_t place = 0;
    uint mark = get_work_dim();
    VISIT(0);
    VISIT(1);
    VISIT(2);
    out[place] = mark;
}

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void in_fours(global uint* data) {
    data[get_global_id(0)] = get_local_size(0);
}
)";

}  // namespace clsplit::test
