#pragma once

#include <filesystem>

#include "partition/sensors/sensors.hpp"

namespace clsplit::partition {

// Sensors through AMD's display library. Null when it is missing or has no GPU at `address`.
std::unique_ptr<Sensors> adl_sensors(const std::filesystem::path& library, PciAddress address);

}  // namespace clsplit::partition
