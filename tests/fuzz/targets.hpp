// Everything that clsplit parses, as functions of any bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clsplit::fuzz {

struct Target {
    std::string_view name;
    void (*feed)(std::string_view input);  // throws when a promise is broken
    std::vector<std::string> (*own_seeds)();

    // Its own seeds, and the files in corpus/NAME.
    std::vector<std::string> seeds() const;
};

std::span<const Target> targets();

// Throws std::invalid_argument.
const Target& target_named(std::string_view name);

}  // namespace clsplit::fuzz
