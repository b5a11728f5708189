#include "partition/twins/source/prelude.hpp"

#include "os/text.hpp"
#include "partition/twins/common/rules.hpp"
#include "partition/twins/common/text.hpp"

namespace clsplit::partition::source {
namespace {

// The three offsets hold 32 bits each.
//   x: the first group's number (28 bits), whether the rest is packed (1), and the dimensions (2)
//   packed:     y holds the group counts and z the offsets, in 32, 16 or 10 bits each
//   not packed: there are no offsets; y is the count along x, z those along y (20) and z (12)
// The dimensions come last because LLVM narrows them to a 2-bit integer, and Oclgrind 21.10 keeps
// whatever bits lay above.
// Every name here has the prefix, because the build's options may define any other as a macro.
// An overload with enable_if wins over the driver's function, which the code before it still calls.
// A name may have only one function that is not marked as an overload. The prelude declares that
// one where the driver does not, as NVIDIA's does, so that a program with a work-item function of
// its own fails to compile. Before OpenCL C 2.0 it may have a get_global_linear_id, and only a call
// that could mean the driver's fails.
constexpr std::string_view prelude = R"(
#if defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ >= 120 || defined(__OPENCL_CPP_VERSION__)
#define CLSPLIT_FUNCTION static inline __attribute__((__always_inline__, __unused__))
#else
#define CLSPLIT_FUNCTION inline __attribute__((__always_inline__))
#endif
#define CLSPLIT_WORD(clsplit_d) ((unsigned)get_global_offset(clsplit_d))

CLSPLIT_FUNCTION unsigned clsplit_get_work_dim(void) { return CLSPLIT_WORD(0) >> 29 & 3; }

CLSPLIT_FUNCTION unsigned clsplit_field(unsigned clsplit_word, unsigned clsplit_d) {
    unsigned clsplit_n = clsplit_get_work_dim();
    unsigned clsplit_bits = clsplit_n == 1 ? 32 : clsplit_n == 2 ? 16 : 10;
    return clsplit_word >> (clsplit_d * clsplit_bits) & 0xffffffffu >> (32 - clsplit_bits);
}

CLSPLIT_FUNCTION size_t clsplit_get_num_groups(unsigned clsplit_d) {
    if (clsplit_d >= clsplit_get_work_dim()) return clsplit_d < 3 ? 1 : get_num_groups(clsplit_d);
    if (CLSPLIT_WORD(0) & 1u << 28) return clsplit_field(CLSPLIT_WORD(1), clsplit_d);
    return clsplit_d == 0 ? CLSPLIT_WORD(1)
         : clsplit_d == 1 ? CLSPLIT_WORD(2) & 0xfffff : CLSPLIT_WORD(2) >> 20;
}

CLSPLIT_FUNCTION size_t clsplit_get_global_offset(unsigned clsplit_d) {
    if (clsplit_d >= 3) return get_global_offset(clsplit_d);
    if (clsplit_d >= clsplit_get_work_dim() || !(CLSPLIT_WORD(0) & 1u << 28)) return 0;
    return clsplit_field(CLSPLIT_WORD(2), clsplit_d);
}

CLSPLIT_FUNCTION size_t clsplit_get_group_id(unsigned clsplit_d) {
    unsigned clsplit_n = (CLSPLIT_WORD(0) & 0xfffffff) + (unsigned)get_group_id(0);
    if (clsplit_d >= 3) return get_group_id(clsplit_d);
    if (clsplit_get_work_dim() == 1) return clsplit_d == 0 ? clsplit_n : 0;
    if (clsplit_d == 0) return clsplit_n % (unsigned)clsplit_get_num_groups(0);
    clsplit_n /= (unsigned)clsplit_get_num_groups(0);
    if (clsplit_get_work_dim() == 2) return clsplit_d == 1 ? clsplit_n : 0;
    return clsplit_d == 1 ? clsplit_n % (unsigned)clsplit_get_num_groups(1)
                          : clsplit_n / (unsigned)clsplit_get_num_groups(1);
}

CLSPLIT_FUNCTION size_t clsplit_get_global_size(unsigned clsplit_d) {
    if (clsplit_d >= 3) return get_global_size(clsplit_d);
    return (unsigned)clsplit_get_num_groups(clsplit_d) * (unsigned)get_local_size(clsplit_d);
}

CLSPLIT_FUNCTION unsigned clsplit_index(unsigned clsplit_d) {
    return (unsigned)clsplit_get_group_id(clsplit_d) * (unsigned)get_local_size(clsplit_d) +
           (unsigned)get_local_id(clsplit_d);
}

CLSPLIT_FUNCTION size_t clsplit_get_global_id(unsigned clsplit_d) {
    if (clsplit_d >= 3) return get_global_id(clsplit_d);
    return clsplit_index(clsplit_d) + (unsigned)clsplit_get_global_offset(clsplit_d);
}

#define CLSPLIT_OVERLOAD __attribute__((__overloadable__, __enable_if__(1, "")))
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_global_id(unsigned clsplit_d) { return clsplit_get_global_id(clsplit_d); }
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_global_size(unsigned clsplit_d) { return clsplit_get_global_size(clsplit_d); }
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_global_offset(unsigned clsplit_d) { return clsplit_get_global_offset(clsplit_d); }
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_group_id(unsigned clsplit_d) { return clsplit_get_group_id(clsplit_d); }
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_num_groups(unsigned clsplit_d) { return clsplit_get_num_groups(clsplit_d); }
CLSPLIT_FUNCTION unsigned CLSPLIT_OVERLOAD get_work_dim(void) { return clsplit_get_work_dim(); }
#ifndef __NV_CL_C_VERSION
void get_global_id(float, float), get_global_size(float, float), get_global_offset(float, float),
     get_group_id(float, float), get_num_groups(float, float), get_work_dim(float, float);
#endif

#if defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)
CLSPLIT_FUNCTION size_t CLSPLIT_OVERLOAD get_global_linear_id(void) {
    return (clsplit_index(2) * clsplit_get_global_size(1) + clsplit_index(1)) *
           clsplit_get_global_size(0) + clsplit_index(0);
}
#ifndef __NV_CL_C_VERSION
void get_global_linear_id(float, float);
#endif
#else
size_t CLSPLIT_OVERLOAD __attribute__((__unavailable__)) get_global_linear_id(void);
#endif

#undef CLSPLIT_FUNCTION
#undef CLSPLIT_WORD
#undef CLSPLIT_OVERLOAD
)";

constexpr std::string_view allows_variables =
    "#if defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ == 200 || "
    "defined(__OPENCL_CPP_VERSION__) || defined(__opencl_c_program_scope_global_variables)\n";

// Compilers' own ways to a group's place, which the prelude cannot stand in for. A scan would miss
// a name that is pasted together, so the compiler is told to refuse them.
constexpr std::string_view forbidden_builtins =
    "__builtin_amdgcn_workgroup_id_x __builtin_amdgcn_workgroup_id_y "
    "__builtin_amdgcn_workgroup_id_z __builtin_amdgcn_grid_size_x __builtin_amdgcn_grid_size_y "
    "__builtin_amdgcn_grid_size_z __builtin_amdgcn_dispatch_ptr __builtin_amdgcn_implicitarg_ptr "
    "__ockl_get_global_id __ockl_get_global_size __ockl_get_global_offset "
    "__ockl_get_global_linear_id __ockl_get_group_id __ockl_get_num_groups __ockl_get_work_dim "
    "__builtin_IB_get_group_id __builtin_IB_get_num_groups __builtin_IB_get_global_size "
    "__builtin_IB_get_global_offset __builtin_IB_get_work_dim __spirv_BuiltInGlobalInvocationId "
    "__spirv_BuiltInGlobalSize __spirv_BuiltInGlobalOffset __spirv_BuiltInGlobalLinearId "
    "__spirv_BuiltInWorkgroupId __spirv_BuiltInNumWorkgroups __spirv_BuiltInWorkDim "
    "_Z13get_global_idj _Z15get_global_sizej _Z17get_global_offsetj _Z20get_global_linear_idv "
    "_Z12get_group_idj _Z14get_num_groupsj _Z12get_work_dimv enqueue_kernel";

std::string error_line(std::string_view reason) {
    return "#error \"" + std::string(reason_mark) + std::string(reason) + "\"\n";
}

}  // namespace

std::string with_prelude(std::string_view source, Variables variables) {
    std::string before(prelude);
    if (variables == Variables::forbidden) {
        before += std::string(allows_variables) +
                  error_line("the driver does not say whether it has program-scope variables") +
                  "#endif\n";
    }
    // Oclgrind 21.10 prints how many warnings there were, even with -w.
    before += "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n";
    for (const std::string_view name : os::split(clock_macros, ' ')) {
        before.append("#undef ").append(name) += '\n';
    }
    before.append("#pragma clang diagnostic pop\n#pragma GCC poison ").append(clock_macros) += ' ';
    before.append(forbidden_builtins) += '\n';

    // A byte-order mark is allowed only at the start, and a driver may stop at a NUL.
    if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
    source = source.substr(0, source.find_last_not_of('\0') + 1);
    return before + "#line 1\n" + std::string(source) + '\n';
}

std::optional<std::array<std::size_t, 3>> encode(const Geometry& geometry, std::uint64_t first) {
    const unsigned dimensions = geometry.dimensions;
    const auto counts = group_counts(geometry);
    if (geometry.groups() > 1U << 28) return std::nullopt;

    const unsigned bits = 32 / dimensions;
    std::uint64_t y = 0;
    std::uint64_t z = 0;
    bool packed = true;
    for (unsigned d = 0; d < dimensions; ++d) {
        if (geometry.global[d] > 0xffff'ffff || !ids_below(geometry, d, 1ULL << 32)) {
            return std::nullopt;
        }
        const std::uint64_t offset = geometry.offset[d];
        packed = packed && (counts[d] | offset) >> bits == 0;
        y |= counts[d] << (d * bits);
        z |= offset << (d * bits);
    }
    if (!packed) {
        const bool shifted = geometry.offset != std::array<std::size_t, 3>{};
        if (shifted || counts[1] >> 20 != 0 || counts[2] >> 12 != 0) return std::nullopt;
        y = counts[0];
        z = counts[1] | counts[2] << 20;
    }
    const std::uint64_t x = first | (packed ? 1U << 28 : 0) | dimensions << 29;
    return std::array{static_cast<std::size_t>(x), static_cast<std::size_t>(y),
                      static_cast<std::size_t>(z)};
}

}  // namespace clsplit::partition::source
