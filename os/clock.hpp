#pragma once

#include <chrono>

namespace clsplit {

// Monotonic, and the same in every process on the machine.
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;
using Time = std::chrono::time_point<Clock, Duration>;

inline constexpr Time never = Time::max();

constexpr Duration scaled(Duration span, double factor) {
    return Duration(static_cast<Duration::rep>(static_cast<double>(span.count()) * factor));
}

constexpr double ratio(Duration part, Duration whole) {
    return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

}  // namespace clsplit
