// A copy of each file as it last was when it had no mistake, kept in the user's cache folder.
#pragma once

#include "config/sources.hpp"

namespace clsplit::config {

// No text forgets the copy. A cache that cannot be written is no error.
void remember_as_good(const File& file, const std::optional<std::string>& text);

// Nothing when there is no copy, or it is damaged.
std::optional<std::vector<Rule>> last_good_rules(const File& file);

}  // namespace clsplit::config
