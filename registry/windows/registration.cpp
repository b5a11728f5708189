#include "registry/windows/registration.hpp"

#include <algorithm>

namespace clsplit::registry {

std::vector<Key::Number> own_entries(const char* key, View view) {
    auto entries = Key::to_read(key, view).numbers();
    std::erase_if(entries, [](const Key::Number& entry) { return !names_clsplit(entry.name); });
    return entries;
}

bool is_registered_as_driver() {
    return std::ranges::count(own_entries(vendors_key, View::own), 0UL, &Key::Number::value) > 0;
}

bool is_registered_as_layer() {
    return !own_entries(layers_key, View::own).empty();
}

bool confines_boinc() {
    return Key::to_read(own_key, View::bits64).number(boinc_value) == 1UL;
}

std::optional<std::string> machines_first_drivers() {
    return Key::to_read(machine_variables_key, View::bits64).text(first_drivers_variable);
}

}  // namespace clsplit::registry
