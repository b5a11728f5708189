// The parts of a burst that are clsplit's doing, not the program's work. Left in, they would give a
// program up to a twelfth less than its share. Measured on NVIDIA, and used only there.
#pragma once

#include <algorithm>
#include <cstdint>

#include "os/clock.hpp"

namespace clsplit::partition {

// A burst's start is stamped before its enqueue has ended, and the device can run dry between short
// launches. So up to `host_delay` of an overrun is waiting for the host. An eighth stays, for a
// real rise in cost to be learned from.
constexpr Duration computing_time(Duration span, Duration expected, Duration host_delay) {
    return span - std::clamp(span - expected, Duration::zero(), host_delay) * 7 / 8;
}

// As a piece ends the device empties, which loses about a row's time that the whole launch would
// not have lost.
constexpr double useful_part_of_piece(std::uint64_t rows) {
    return std::max(0.96, static_cast<double>(rows) / static_cast<double>(rows + 1));
}

}  // namespace clsplit::partition
