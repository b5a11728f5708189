#pragma once

#include <algorithm>
#include <span>

#include "config/limits.hpp"

namespace clsplit::partition {

// One program's part of `whole` beside others that want `demands`: an even part, plus an even part
// of what the modest leave. Whatever they claim, it is between an even part and the whole.
inline config::Share fair_part(config::Share whole, std::span<double> demands) {
    std::sort(demands.begin(), demands.end());
    double left = whole.fraction;
    auto takers = static_cast<double>(demands.size() + 1);
    for (const double demand : demands) {
        if (demand >= left / takers) break;
        left -= demand;
        takers -= 1;
    }
    return {left / takers};
}

}  // namespace clsplit::partition
