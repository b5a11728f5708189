#include "registry/boinc_guard.hpp"

#include <algorithm>

#include "os/environment.hpp"
#include "os/log.hpp"
#include "registry/posix/processes.hpp"
#include "registry/posix/vendors.hpp"

namespace clsplit::registry {

bool would_double_boinc_gpus(bool in_task) {
    if (!in_task && !is_boinc_client("/proc/self")) return false;
    // OCL_ICD_FILENAMES is left out. ocl-icd ignores it, and BOINC would be left with no GPU.
    const auto named = os::variable("OCL_ICD_VENDORS");
    const Drivers listed = named ? drivers_named(*named) : drivers_in(loader_folder());
    if (std::ranges::all_of(listed, is_clsplit)) return false;
    os::log("showing BOINC no platform beside the real ones; run clsplit boinc enable");
    return true;
}

}  // namespace clsplit::registry
