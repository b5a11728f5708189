// The files that were built or installed together with this command.
#pragma once

#include <filesystem>

namespace clsplit::cli {

// clsplit's driver, as an absolute path. Throws std::runtime_error when it is missing.
std::filesystem::path library_path();

// A folder whose one .icd file names that driver. Only an installation that has been moved needs
// one made, once for each user. Throws std::runtime_error.
std::filesystem::path own_vendors_folder();

}  // namespace clsplit::cli
