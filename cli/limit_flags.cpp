#include "cli/limit_flags.hpp"

#include "config/values.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace clsplit::cli {

std::vector<Parameter> limit_flags() {
    std::vector<Parameter> flags;
    for (const config::Option& option : config::options()) {
        if (option.kind != config::Option::Kind::global)
            flags.push_back({option.flag(), std::string(option.help), "VALUE"});
    }
    flags.push_back(config_flag);
    return flags;
}

void export_limit_flags(const Arguments& arguments) {
    std::vector<config::Assignment> flags;
    for (const config::Option& option : config::options()) {
        if (const auto value = arguments.value(option.flag()))
            flags.emplace_back(option, *value, config::Position{option.flag()});
    }
    config::export_flags(flags);

    const auto file = arguments.has("--config") ? arguments.value("--config")
                                                : os::variable(config::config_variable);
    if (file && file->empty()) throw config::Error("the file's name is empty", "name a file");
    if (file) os::set_variable(config::config_variable, config::File(os::path_from(*file)).name());
}

std::vector<config::Error> placed_errors(const partition::SurveyedDevice& device,
                                         const config::Settings& settings,
                                         const config::ProgramFacts& program) {
    std::vector<config::Error> errors;
    for (const std::string& line : device.plan.errors) {
        const config::Option& option = *config::find_option(line.substr(0, line.find(' ')));
        const config::Rule& rule = *settings.winner(option, facts_of(device.real), program);
        const auto advice = line.rfind("; ");
        errors.emplace_back(
            "on " + label_of(device.real) + ", " + line.substr(0, advice), line.substr(advice + 2),
            rule.kind == config::Rule::Kind::flags ? config::Position{option.flag()}
                                                   : rule.assignment_of(option)->position);
    }
    return errors;
}

std::string label_of(const partition::RealDevice& device) {
    return device.pci ? device.name + " at " + device.pci->text() : device.name;
}

std::string summary_of(const partition::SlicePlan& slice, const partition::RealDevice& device) {
    std::string text = std::to_string(slice.units.count) + " of " + std::to_string(device.units) +
                       (device.units == 1 ? " unit" : " units");
    if (slice.due.fraction == 1) return text;
    text += " by " + config::to_text(slice.method);
    const config::Share of_its_units{slice.due.fraction * device.units / slice.units.count};
    if (of_its_units.fraction < 0.9999)
        text += ", used " + config::to_text(of_its_units) + " of the time";
    return text;
}

}  // namespace clsplit::cli
