#pragma once

#include <filesystem>

#include "partition/sensors/sensors.hpp"

namespace clsplit::partition {

// Sensors from Linux's sys/ and proc/ under `root`. Null when the device has no hwmon folder.
std::unique_ptr<Sensors> hwmon_sensors(const std::filesystem::path& root,
                                       const PciAddress& address);

}  // namespace clsplit::partition
