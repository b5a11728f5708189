#include "cli/setup_report.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "config/error.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/text.hpp"

namespace clsplit::cli {

std::filesystem::path root_from(const Arguments& arguments) {
    const auto named = arguments.value("--root");
    if (!named) return {};
    if (named->empty()) throw config::Error("--root is empty", "name a folder");
    auto root = std::filesystem::weakly_canonical(std::filesystem::absolute(os::path_from(*named)));
    return root.has_relative_path() ? root : std::filesystem::path();
}

registry::Target target_from(const Arguments& arguments, std::filesystem::path library) {
    return {root_from(arguments), std::move(library), arguments.has("--dry-run")};
}

void print_outcome(const registry::Target& target, const registry::Outcome& outcome) {
    if (outcome.changes.empty()) std::cout << "Nothing to change.\n";
    for (const registry::Change& change : outcome.changes) {
        std::cout << (target.dry_run ? "would " : "") << change.action << ' ' << change.place
                  << '\n';
        if (!target.dry_run || change.content.empty()) continue;
        for (const std::string_view line : os::split(os::trimmed(change.content), '\n'))
            std::cout << "    " << line << '\n';
    }
    std::cout.flush();
    for (const std::string& warning : outcome.warnings) os::complain("warning: " + warning);
}

Json outcome_as_json(const registry::Target& target, const registry::Outcome& outcome) {
    Json changes = Json::array();
    for (const registry::Change& change : outcome.changes) {
        changes.push_back({{"action", change.action}, {"place", change.place}});
        if (!change.content.empty()) changes.back()["content"] = change.content;
    }
    return {{"dry_run", target.dry_run}, {"changes", changes}, {"warnings", outcome.warnings}};
}

}  // namespace clsplit::cli
