#include "config/facts.hpp"

#include <cmath>

#include "os/files.hpp"
#include "os/program.hpp"
#include "os/xml.hpp"

namespace clsplit::config {

using os::element_number;
using os::element_text;

void add_boinc_facts(ProgramFacts& program, std::string init_data) {
    // Projects name the elements of their preferences freely.
    const auto preferences = init_data.find("<project_preferences>");
    const auto after = init_data.rfind("</project_preferences>");
    if (preferences < after && after != std::string::npos)
        init_data.erase(preferences, after - preferences);

    std::string_view folder = element_text(init_data, "project_dir");
    while (folder.ends_with('/') || folder.ends_with('\\')) folder.remove_suffix(1);
    program.boinc_project = folder.substr(folder.find_last_of("/\\") + 1);
    program.boinc_app = element_text(init_data, "app_name");

    const double estimate = element_number(init_data, "rsc_fpops_est");
    const double bound = element_number(init_data, "rsc_fpops_bound");
    if (estimate > 0 && bound > 0 && std::isfinite(bound / estimate))
        program.boinc_bearable_slowdown = bound / estimate;
}

ProgramFacts this_program() {
    ProgramFacts program;
    program.executable = os::text_of(os::program_path());
    program.invocation = os::program_invocation();

    // BOINC starts a task in its slot folder.
    const std::filesystem::path file = "init_data.xml";
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
        if (auto text = os::read_file_if_any(file, 1 << 20))
            add_boinc_facts(program, std::move(*text));
    }
    return program;
}

}  // namespace clsplit::config
