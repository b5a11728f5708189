// What the commands that change the system's set-up have in common.
#pragma once

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "registry/setup.hpp"

namespace clsplit::cli {

// From --root; empty without it. Throws config::Error.
std::filesystem::path root_from(const Arguments& arguments);

// From --root and --dry-run.
registry::Target target_from(const Arguments& arguments, std::filesystem::path library = {});

// Changes go to stdout, with the files' content in a dry run, and warnings to stderr.
void print_outcome(const registry::Target& target, const registry::Outcome& outcome);
Json outcome_as_json(const registry::Target& target, const registry::Outcome& outcome);

}  // namespace clsplit::cli
