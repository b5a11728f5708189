#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/installation.hpp"
#include "cli/setup_report.hpp"

namespace clsplit::cli {
namespace {

int report_registration(const Arguments& arguments, const registry::Target& target,
                        const registry::Outcome& outcome, const char* now) {
    if (arguments.has("--json")) {
        print_json(outcome_as_json(target, outcome));
    } else {
        print_outcome(target, outcome);
        if (!target.dry_run) std::cout << now << '\n';
    }
    return 0;
}

int add_platform(const Arguments& arguments) {
    const registry::Target target = target_from(arguments, library_path());
    return report_registration(
        arguments, target, registry::register_driver(target),
        "Programs now find a \"(clsplit)\" platform beside each real one, and are confined if\n"
        "they choose it. BOINC is not affected: for that, run clsplit boinc enable.");
}

int remove_platform(const Arguments& arguments) {
    const registry::Target target = target_from(arguments);
    return report_registration(arguments, target, registry::unregister_driver(target),
                               "clsplit is not among the machine's OpenCL drivers.");
}

}  // namespace

Command register_command() {
    return {"register",
            "Add clsplit's platforms to the machine's OpenCL drivers",
            {root_flag, dry_run_flag, json_flag},
            add_platform,
            "Neither clsplit run nor clsplit boinc enable needs this."};
}

Command unregister_command() {
    return {
        "unregister", "Take them out again", {root_flag, dry_run_flag, json_flag}, remove_platform};
}

}  // namespace clsplit::cli
