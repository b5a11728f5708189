// What is registered is loaded into every OpenCL program. This decides what each is shown.
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/program.hpp"
#include "os/text.hpp"
#include "registry/boinc_guard.hpp"
#include "registry/layer.hpp"
#include "registry/windows/registration.hpp"

namespace clsplit::registry {
namespace {

bool program_is(const char* name) {
    return os::lowered(os::text_of(os::program_path().filename())) == name;
}

// The loader ignores this variable in an elevated process, but the registered layer can read it.
bool is_under_run() {
    return lists_clsplit(os::variable(layers_variable));
}

}  // namespace

bool layer_is_meant_for_us(bool in_boinc_task) {
    return is_under_run() || is_marked_as_boincs(in_boinc_task);
}

bool is_marked_as_boincs(bool in_boinc_task) {
    return (in_boinc_task || program_is("boinc.exe")) && confines_boinc();
}

// Here a loader always has the real drivers too, unless the layer hides them. Without the layer the
// client counts the real ones, and a task takes the first platform that has its kind of GPU.
bool would_double_boinc_gpus(bool in_task) {
    if (program_is("boinc.exe")) return true;
    const bool comes_first = lists_clsplit(os::variable(first_drivers_variable));
    if (in_task) return !comes_first;
    // The machine's variable reaches every program, but is there for tasks alone.
    return comes_first && lists_clsplit(machines_first_drivers()) && !is_under_run() &&
           !is_registered_as_driver() && !program_is("clsplit.exe");
}

}  // namespace clsplit::registry
