// The configuration file's syntax.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/rule.hpp"

namespace clsplit::config {

// A file's rules in rising rank: its top level, then [[device]], then [[app]]. Throws Error.
std::vector<Rule> parse_rules(std::string_view text, const std::string& file_name);

// `text` with one top-level key set, and every other byte as it was. Throws Error when `text` is
// not TOML.
std::string with_assignment(std::string_view text, const std::string& file_name,
                            const Assignment& assignment);

}  // namespace clsplit::config
