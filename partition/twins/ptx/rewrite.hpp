// Turns a program's PTX into its twin's.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "partition/twins/rules.hpp"

namespace clsplit::partition::ptx {

enum class Form { cut, pinned };

// The argument that follows a twin kernel's own. A piece is launched as a row of groups along x,
// with the program's dimensions, offsets and local size.
struct Piece {
    std::uint32_t first = 0;
    std::array<std::uint32_t, 3> groups{};

    // For pinned twins, which take a buffer of Tickets as one more argument.
    std::uint32_t count = 0;  // the launch has more groups than this
    std::uint32_t lowest_sm = 0;
    std::uint32_t highest_sm = 0;
    std::uint32_t tickets_index = 0;
    std::uint32_t stagger = 0;  // clock cycles by which each group's draw follows the one before
};

// Zero before a piece, which leaves it zero again.
struct Tickets {
    std::uint32_t drawn = 0;
    std::uint32_t open_to_all = 0;
};

struct TwinKernel {
    unsigned own_arguments = 0;
    KernelFacts facts;
};

struct TwinModule {
    std::string text;
    std::map<std::string, TwinKernel> kernels;
};

// Throws NoTwin.
TwinModule rewrite(std::string_view binary, Form form);

}  // namespace clsplit::partition::ptx
