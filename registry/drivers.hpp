#pragma once

#include <filesystem>
#include <vector>

namespace clsplit::registry {

// The driver libraries that a loader would have opened had clsplit not hidden them, in its order.
// Copies of clsplit may be among them.
std::vector<std::filesystem::path> find_drivers();

}  // namespace clsplit::registry
