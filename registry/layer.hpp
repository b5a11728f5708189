#pragma once

namespace clsplit::registry {

// Whether clsplit, loaded as a layer, is to hide the real platforms from this process.
bool layer_is_meant_for_us(bool in_boinc_task);

// Whether `boinc enable` holds this process by a mark in the system, with no variable to carry
// keep_platform_name.
bool is_marked_as_boincs(bool in_boinc_task);

}  // namespace clsplit::registry
