#include "partition/twins/ptx/parts.hpp"

#include <algorithm>

#include "partition/twins/ptx/rows.hpp"

namespace clsplit::partition::ptx {
namespace {

constexpr std::size_t warp = 32;
// Two warps for each of an SM's four schedulers. One alone leaves it idle at every dependency.
constexpr std::size_t smallest_part = 256;

bool ties_a_block_together(const Instruction& instruction) {
    if (among("bar barrier membar fence", instruction.opcode)) return true;
    for (Tokens rest = instruction.operands; !rest.empty(); rest = rest.subspan(1)) {
        // Read as a vector, they cannot be rewritten.
        if (among("%tid %ntid", rest[0].text) &&
            (rest.size() == 1 || !among(".x .y .z", rest[1].text))) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool threads_work_alone(const Module& module) {
    // Memory indexed by an SM's or a warp's id may count on a block having its SM to itself.
    for (const char* word : {".shared", ".cta", ".reqntid", "%smid", "%warpid"}) {
        if (module.text.find(word) != std::string_view::npos) return false;
    }
    return std::ranges::none_of(module.functions, [](const Function& function) {
        return std::ranges::any_of(function.instructions, ties_a_block_together);
    });
}

// Each warp keeps its threads, so what they do together is unchanged.
unsigned parts_of_a_block(const Geometry& geometry) {
    const auto can_have = [&](std::size_t parts) {
        return geometry.local[0] % (parts * warp) == 0 &&
               geometry.local[0] / parts >= smallest_part &&
               geometry.groups() <= most_ptx_groups / parts;
    };
    unsigned parts = 1;
    while (geometry.group_size() == geometry.local[0] && can_have(2 * std::size_t{parts}))
        parts *= 2;
    return parts;
}

Geometry in_parts(Geometry geometry, unsigned parts) {
    geometry.local[0] /= parts;
    return geometry;
}

}  // namespace clsplit::partition::ptx
