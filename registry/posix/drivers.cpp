#include "registry/drivers.hpp"

#include <algorithm>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace clsplit::registry {
namespace {

namespace fs = std::filesystem;
using Drivers = std::vector<fs::path>;

// One driver a line, each line ended, so that no drivers at all is still a value.
constexpr const char* handed_down_variable = "CLSPLIT_DRIVERS";

// A bare name is for the dynamic linker to find. A relative path must outlast a change of
// directory.
void add_driver(Drivers& drivers, std::string_view name) {
    if (name.empty()) return;
    std::error_code ignored;
    const fs::path path = os::path_from(name);
    drivers.push_back(path.has_parent_path() ? fs::absolute(path, ignored) : path);
}

Drivers drivers_listed(const char* variable, char separator) {
    Drivers drivers;
    const std::string list = os::variable(variable).value_or("");
    for (const std::string_view name : os::split(list, separator)) add_driver(drivers, name);
    return drivers;
}

// `place` is a folder of .icd files, or one of them.
Drivers drivers_in(const fs::path& place) {
    std::error_code ignored;
    std::vector<fs::path> files{place};
    for (const auto& entry : fs::directory_iterator(place, ignored)) {
        if (entry.path().extension() == ".icd") files.push_back(entry.path());
    }
    std::ranges::sort(files);

    Drivers drivers;
    for (const fs::path& file : files) {
        if (!fs::is_regular_file(file, ignored)) continue;
        const std::string text = os::read_file_if_any(file, 1 << 16).value_or("");
        add_driver(drivers, os::trimmed(os::split(text, '\n').front()));
    }
    return drivers;
}

fs::path loader_folder() {
    return os::path_from(os::variable("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors"));
}

// Khronos's loader takes a folder. ocl-icd also takes an .icd file, which it first looks for in its
// own folder when the name is bare, or a library.
Drivers drivers_named(const std::string& name) {
    std::error_code ignored;
    const fs::path path = os::path_from(name);
    if (fs::is_directory(path, ignored)) return drivers_in(path);
    if (path.extension() == ".icd") {
        const bool registered =
            !path.has_parent_path() && fs::exists(loader_folder() / path, ignored);
        return drivers_in(registered ? loader_folder() / path : path);
    }
    Drivers library;
    add_driver(library, name);
    return library;
}

bool only_clsplit(const Drivers& drivers) {
    return !drivers.empty() && std::ranges::all_of(drivers, [](const fs::path& driver) {
        return os::text_of(driver.filename()).starts_with("libclsplit.");
    });
}

Drivers vendors_drivers() {
    if (const auto named = os::variable("OCL_ICD_VENDORS")) {
        Drivers drivers = drivers_named(*named);
        if (!only_clsplit(drivers)) return drivers;
        if (os::variable(handed_down_variable)) return drivers_listed(handed_down_variable, '\n');
    }
    return drivers_in(loader_folder());
}

}  // namespace

Drivers find_drivers() {
    if (const auto folder = os::variable("CLSPLIT_VENDORS"))
        return drivers_in(os::path_from(*folder));
    Drivers drivers = drivers_listed("OCL_ICD_FILENAMES", ':');
    for (fs::path& driver : vendors_drivers()) {
        if (std::ranges::count(drivers, driver) == 0) drivers.push_back(std::move(driver));
    }
    return drivers;
}

void hand_down_drivers(const Drivers& drivers) {
    std::string lines = "\n";
    for (const fs::path& driver : drivers) lines += os::text_of(driver) + '\n';
    os::set_variable(handed_down_variable, lines);
}

}  // namespace clsplit::registry
