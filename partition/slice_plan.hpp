#pragma once

#include <string>
#include <vector>

#include "config/limits.hpp"
#include "partition/geometry.hpp"
#include "partition/real_device.hpp"

namespace clsplit::partition {

// What is fixed about a slice when a program starts.
struct SlicePlan {
    UnitRange units;  // `count` is what the slice reports
    // How `units` is enforced; never `automatic`. A slice of the whole device has `pace`.
    config::Method method = config::Method::pace;
    // The part of the device that the slice is due: units.count of the device's units, or less
    // where one unit is more than was asked, and time makes up the difference.
    config::Share due;
    std::optional<config::Bytes> memory;
};

struct DevicePlan {
    std::vector<SlicePlan> slices;  // at least one, even when there are errors
    std::vector<std::string> notices;
    // What stops `run` and `check`. Inside a program `slices` holds the nearest safe thing.
    // Each starts with the key at fault, and ends with "; " and a suggestion.
    std::vector<std::string> errors;
};

DevicePlan plan_slices(const RealDevice& device, const config::Limits& limits);

// The whole units that `size` comes to on a device of `total`: the nearest, and at least one.
unsigned whole_units(const config::Units& size, unsigned total);

}  // namespace clsplit::partition
