#pragma once

#include <span>

#include "cli/command.hpp"

namespace clsplit::cli {

struct Request {
    const Command* command;
    Arguments arguments;
};

// `words` are those after the program's name. Nothing when they ask for help or the version, which
// it has then printed. Throws config::Error.
std::optional<Request> read_command_line(const Command& root, std::span<const std::string> words);

}  // namespace clsplit::cli
