// A kernel that writes what every work-item function says, and random launches for it.
#pragma once

#include "tests/twins/trial.hpp"

namespace clsplit::test {

inline constexpr size_t id_words = 3 * 32 + 1;  // for each work-item

// The kernel `ids` asks directly, from a helper with a dimension that the compiler cannot know,
// and, with -DFROM_KERNEL, from another kernel. -DFOURTH_DIMENSION asks of one that no launch has.
inline constexpr const char* ids_source = R"(
#define BOTH_HALVES(value) ((uint)(value) + 77u * (uint)((ulong)(value) >> 32))
#define WRITE_IDS(out, d) { \
    (out)[8 * (d) + 0] = BOTH_HALVES(get_global_id(d)); \
    (out)[8 * (d) + 1] = BOTH_HALVES(get_global_size(d)); \
    (out)[8 * (d) + 2] = BOTH_HALVES(get_global_offset(d)); \
    (out)[8 * (d) + 3] = BOTH_HALVES(get_group_id(d)); \
    (out)[8 * (d) + 4] = BOTH_HALVES(get_num_groups(d)); \
    (out)[8 * (d) + 5] = BOTH_HALVES(get_local_id(d)); \
    (out)[8 * (d) + 6] = BOTH_HALVES(get_local_size(d)); }

__attribute__((noinline)) uint place(void) {
    uint at = 0;
    for (int d = 2; d >= 0; --d) {
        at = (at * get_num_groups(d) + get_group_id(d)) * get_local_size(d) + get_local_id(d);
    }
    return at;
}

__attribute__((noinline)) void helper(__global uint* out) {
    out += place() * 97;
    for (uint d = 0; d < get_work_dim(); ++d) WRITE_IDS(out + 32, d)
#if __OPENCL_C_VERSION__ >= 200
    out[7] = get_global_linear_id();
    out[15] = get_local_linear_id();
    out[23] = get_enqueued_local_size(1);
#endif
}

__kernel void called(__global uint* out) { WRITE_IDS(out + 64, 0) WRITE_IDS(out + 64, 2) }

__kernel void ids(__global uint* all) {
    __global uint* out = all + place() * 97;
    WRITE_IDS(out, 0) WRITE_IDS(out, 1) WRITE_IDS(out, 2)
#ifdef FOURTH_DIMENSION
    WRITE_IDS(out, 3)
#endif
#ifdef FROM_KERNEL
    called(out);
#endif
    helper(all);
    out[96] += get_work_dim();
}
)";

// At least eight groups, with offsets as large as every kind of twin can carry.
inline Range random_range(std::mt19937& random) {
    const size_t dimensions = 1 + random() % 3;
    const size_t offset_limit = dimensions == 1 ? 2'000'000'000 : dimensions == 2 ? 65'536 : 1024;
    const size_t offset_kind = random() % 3;
    Range range;
    size_t groups = 1;
    for (size_t d = 0; d < dimensions; ++d) {
        size_t count = 1 + random() % 5;
        if (d + 1 == dimensions) count += 7 / groups;
        groups *= count;
        range.local.push_back(1 + random() % (dimensions == 1 ? 32 : 3));
        range.global.push_back(count * range.local.back());
        if (offset_kind != 0)
            range.offset.push_back(random() % (offset_kind == 1 ? 9 : offset_limit));
    }
    return range;
}

}  // namespace clsplit::test
