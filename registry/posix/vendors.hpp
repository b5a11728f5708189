// Folders of .icd files, as loaders read them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clsplit::registry {

using Drivers = std::vector<std::filesystem::path>;

inline constexpr const char* system_vendors = "/etc/OpenCL/vendors";
inline constexpr const char* registered_icd = "/etc/OpenCL/vendors/clsplit.icd";

// A bare name is for the dynamic linker to find. A relative path must outlast a change of
// directory.
void add_driver(Drivers& drivers, std::string_view name);

// `place` is a folder of .icd files, or one of them.
std::vector<std::filesystem::path> icd_files_in(const std::filesystem::path& place);
Drivers drivers_in(const std::filesystem::path& place);

// Where the loader looks when OCL_ICD_VENDORS is unset, and what it opens for a value of it.
std::filesystem::path loader_folder();
Drivers drivers_named(const std::string& name);

bool is_clsplit(const std::filesystem::path& driver);
bool only_clsplit(const Drivers& drivers);

}  // namespace clsplit::registry
