#include "registry/drivers.hpp"

#include <algorithm>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "registry/posix/loader.hpp"
#include "registry/posix/mounts.hpp"
#include "registry/posix/vendors.hpp"

namespace clsplit::registry {
namespace {

namespace fs = std::filesystem;

// What OCL_ICD_VENDORS and OCL_ICD_FILENAMES led to before `clsplit run` took them over. They are
// kept apart because each descendant has a loader of its own, which may read only the first, and
// without it has its own folder.
constexpr const char* hidden_vendors_variable = "CLSPLIT_DRIVERS";
constexpr const char* hidden_filenames_variable = "CLSPLIT_FIRST_DRIVERS";

Drivers drivers_listed(const char* variable, char separator) {
    Drivers drivers;
    const std::string list = os::variable(variable).value_or("");
    for (const std::string_view name : os::split(list, separator)) add_driver(drivers, name);
    return drivers;
}

// One driver a line, each line ended, so that no drivers at all is still a value.
void list_drivers_in(const char* variable, const std::optional<Drivers>& drivers) {
    if (!drivers) return os::unset_variable(variable);
    std::string lines = "\n";
    for (const fs::path& driver : *drivers) lines += os::text_of(driver) + '\n';
    os::set_variable(variable, lines);
}

// The drivers that the user's variables name.
struct NamedDrivers {
    Drivers first;
    std::optional<Drivers> in_place_of_folder;
};

NamedDrivers drivers_from_variables() {
    NamedDrivers named{drivers_listed("OCL_ICD_FILENAMES", ':'), std::nullopt};
    const auto vendors = os::variable("OCL_ICD_VENDORS");
    if (!vendors) return named;
    if (Drivers drivers = drivers_named(*vendors); !only_clsplit(drivers)) {
        named.in_place_of_folder = std::move(drivers);
        return named;
    }
    std::ranges::move(drivers_listed(hidden_filenames_variable, '\n'),
                      std::back_inserter(named.first));
    if (os::variable(hidden_vendors_variable))
        named.in_place_of_folder = drivers_listed(hidden_vendors_variable, '\n');
    return named;
}

Drivers drivers_as_spelt() {
    if (const auto folder = os::variable("CLSPLIT_VENDORS"))
        return drivers_uncovered(os::path_from(*folder));
    const NamedDrivers named = drivers_from_variables();
    Drivers drivers = the_loader().reads_filenames ? named.first : Drivers();
    std::ranges::copy(
        named.in_place_of_folder ? *named.in_place_of_folder : drivers_uncovered(loader_folder()),
        std::back_inserter(drivers));
    return drivers;
}

}  // namespace

Drivers find_drivers() {
    Drivers drivers;
    for (const fs::path& name : drivers_as_spelt()) {
        fs::path driver = the_loader().locate(name);
        if (std::ranges::count(drivers, driver) == 0) drivers.push_back(std::move(driver));
    }
    return drivers;
}

bool loader_opens_real_drivers() {
    const auto named = os::variable("OCL_ICD_VENDORS");
    if (!only_clsplit(named ? drivers_named(*named) : drivers_in(loader_folder()))) return true;
    return the_loader().reads_filenames &&
           !std::ranges::all_of(drivers_listed("OCL_ICD_FILENAMES", ':'), is_clsplit);
}

void hand_down_drivers(const Drivers& drivers) {
    const NamedDrivers named =
        os::variable("CLSPLIT_VENDORS") ? NamedDrivers{{}, drivers} : drivers_from_variables();
    list_drivers_in(hidden_filenames_variable,
                    named.first.empty() ? std::nullopt : std::optional(named.first));
    list_drivers_in(hidden_vendors_variable, named.in_place_of_folder);
}

}  // namespace clsplit::registry
