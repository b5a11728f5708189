// Turns a program's PTX into its twin's.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "partition/twins/common/rules.hpp"

namespace clsplit::partition::ptx {

enum class Form { cut, pinned };
// How a piece may hold groups; see parts.hpp.
enum class Groups { whole, in_parts };

// Divides any n below 2^31: the high half of 2n * factor, shifted right, is the quotient.
struct Divisor {
    std::uint32_t factor = 0;
    std::uint32_t shift = 0;
};

// The argument that follows a twin kernel's own. A piece is launched as a row of groups along x,
// with the program's dimensions, offsets and local size.
struct Piece {
    std::uint32_t first = 0;
    std::array<std::uint32_t, 3> groups{};

    // For pinned twins, which take a PinBoard as one more argument.
    std::uint32_t count = 0;  // the launch has more groups than this
    std::uint32_t lowest_sm = 0;
    std::uint32_t highest_sm = 0;
    std::uint32_t tickets_index = 0;
    std::uint32_t quota = 0;   // the groups that each SM should run; 0 leaves it to a race
    std::uint32_t serial = 0;  // higher for each piece

    std::array<Divisor, 2> by_groups{};  // along x and y
    std::uint32_t part_bits = 0;  // the low bits of a number along x, which name a group's part
};

// What the groups of a pinned twin share. It starts as zeros.
struct PinBoard {
    // A piece leaves these zero again.
    struct Tickets {
        std::uint32_t drawn;
        std::uint32_t open_to_all;
    };

    // By SM: a piece's serial in the high half, and the groups that have come in the low.
    std::array<std::uint64_t, 256> arrivals;
    std::array<Tickets, 32> tickets;  // by queue
};

struct TwinKernel {
    unsigned own_arguments = 0;
    KernelFacts facts;
    std::string obstacle;  // why this twin must not be run, if there is a reason
};

struct TwinModule {
    std::string text;
    std::map<std::string, TwinKernel> kernels;
};

class Module;
bool can_pin(const Module& module);

// Throws NoTwin.
TwinModule rewrite(std::string_view binary, Form form, Groups groups = Groups::whole);

}  // namespace clsplit::partition::ptx
