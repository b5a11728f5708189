// BOINC's wrapper can start a task with none of the service's variables. So in the service's own
// view of the file system, clsplit's drivers are mounted over the real ones, which are mounted
// elsewhere for clsplit to find.
#pragma once

#include <optional>

#include "registry/icd_files.hpp"
#include "registry/posix/edits.hpp"

namespace clsplit::registry {

// Empty outside the service. It is as deep as the system's folder, so relative links still lead on.
inline constexpr const char* moved_vendors = "/etc/clsplit/boinc-real-vendors";

// Plans what the mounts need, and returns the drop-in's lines. `cuda_driver` is given if CUDA is
// held.
std::string plan_mounts(const Target& target, const std::filesystem::path& library,
                        const std::optional<std::filesystem::path>& cuda_driver, Edits& edits);

// Not while the service runs: removing a mount point undoes its mount.
void withdraw_mount_points(const Target& target, Edits& edits);

// Whether root is refused a view of its own, as in some containers. The service would not start.
bool mounts_are_refused();

// Whether this /proc/PID is the service, and lacks a mount that its drop-in has now. It may have
// started before that was written, or a driver may have been replaced under it.
bool has_lost_mounts(const std::filesystem::path& process, std::string_view drop_in);

// What drivers_in() would give without the mounts, if this process has them.
Drivers drivers_uncovered(const std::filesystem::path& place);

// Whether the process with these /proc/PID/maps has clsplit's libcuda in the driver's place.
bool maps_moved_driver(std::string_view maps);

}  // namespace clsplit::registry
