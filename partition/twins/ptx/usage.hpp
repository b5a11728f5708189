// What each function of a PTX module does, together with all that it calls.
#pragma once

#include <bitset>
#include <map>
#include <set>

#include "partition/twins/ptx/rewrite.hpp"
#include "partition/twins/ptx/waiting.hpp"

namespace clsplit::partition::ptx {

// A piece changes six values: the group's number along x, y and z, then the number of groups. One
// with groups in parts also changes the item's number along x, and the number of items.
inline constexpr std::size_t grid_value_count = 8;
using GridValues = std::bitset<grid_value_count>;

// One read of such a value.
struct GridRead {
    std::size_t value;
    Tokens tokens;
};

struct Call {
    const Instruction* instruction;
    std::string_view callee;
    Tokens arguments;  // with their brackets; empty when they are left out
};

struct Usage {
    std::vector<GridRead> reads;  // in this function alone
    std::vector<Call> calls;      // likewise

    GridValues values;
    KernelFacts facts{false, false, false};
    SharedAccess access;
    std::set<std::string_view> shared_variables;
    // An instruction, register or call whose meaning in a piece is unknown, or a variable.
    std::string obstacle;
};

// The obstacle that `name` makes.
std::string unknown_use(std::string_view name);

// The program-scope variables, which a twin would duplicate, and the constants that point to them.
std::set<std::string_view> program_variables(const Module& module);

// By the name of each function with a body. Throws NoTwin.
std::map<std::string_view, Usage> find_usage(const Module& module, Groups groups);

}  // namespace clsplit::partition::ptx
