// Where loaders look for .icd files.
#pragma once

#include <filesystem>
#include <string>

#include "registry/icd_files.hpp"

namespace clsplit::registry {

inline constexpr const char* system_vendors = "/etc/OpenCL/vendors";
inline constexpr const char* registered_icd = "/etc/OpenCL/vendors/clsplit.icd";

// Where the loader looks when OCL_ICD_VENDORS is unset, and what it opens for a value of it.
std::filesystem::path loader_folder();
Drivers drivers_named(const std::string& name);

bool is_clsplit(const std::filesystem::path& driver);
bool only_clsplit(const Drivers& drivers);

}  // namespace clsplit::registry
