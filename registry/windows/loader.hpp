// What Khronos's loader reads on Windows, and how it wants a library named there.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "registry/windows/key.hpp"

namespace clsplit::registry {

inline constexpr const char* vendors_key = R"(SOFTWARE\Khronos\OpenCL\Vendors)";
inline constexpr const char* layers_key = R"(SOFTWARE\Khronos\OpenCL\Layers)";
inline constexpr const char* first_drivers_variable = "OCL_ICD_FILENAMES";
inline constexpr const char* layers_variable = "OPENCL_LAYERS";

bool names_clsplit(std::string_view library);

// The entries of a list with semicolons between them.
std::vector<std::string> entries_of(const std::optional<std::string>& list);
bool lists_clsplit(const std::optional<std::string>& list);

// clsplit.dll for programs of one width.
struct Build {
    View view;
    std::string name;  // its path, in letters that a loader can read
};

// `library`, and the 32-bit DLL if that is installed with it. Throws std::runtime_error.
std::vector<Build> builds_of(const std::filesystem::path& library);

// `list` with `builds` in front, and no other copy of clsplit. A loader skips the wrong width.
std::string led_by(const std::vector<Build>& builds, const std::optional<std::string>& list);

// Graphics drivers each install their own build of the loader, and none says what it can do. The
// names that it would look for are in its file, or are not.
struct Loader {
    explicit Loader(std::filesystem::path file);

    // The one that a program of this width in `folder` loads.
    static Loader for_programs_in(const std::filesystem::path& folder, View width);
    // The system's own that exist: for 64 bits, and for 32.
    static std::vector<Loader> of_this_system();

    std::filesystem::path path;
    bool exists = false;
    bool has_layers = false;
    bool takes_first_drivers = false;
};

}  // namespace clsplit::registry
