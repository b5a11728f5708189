// clsplit's entries in the registry, as they stand.
#pragma once

#include "registry/windows/loader.hpp"

namespace clsplit::registry {

// Both views' programs read these two in the 64-bit one.
inline constexpr const char* own_key = R"(SOFTWARE\clsplit)";
inline constexpr const char* machine_variables_key =
    R"(SYSTEM\CurrentControlSet\Control\Session Manager\Environment)";

// In own_key, and 1 once `boinc enable` has run.
inline constexpr const char* boinc_value = "ConfineBoinc";

// The copies of clsplit in vendors_key or layers_key.
std::vector<Key::Number> own_entries(const char* key, View view);

bool is_registered_as_driver();
bool is_registered_as_layer();
bool confines_boinc();

// The machine's OCL_ICD_FILENAMES, which new processes get.
std::optional<std::string> machines_first_drivers();

}  // namespace clsplit::registry
