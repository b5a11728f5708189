// The program that this process runs.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace clsplit::os {

// With links resolved. Empty when the system does not tell.
std::filesystem::path program_path();

// As it was typed, which may be a link's name.
std::string program_invocation();

// Becomes `command`, found on PATH, with this process's environment. Throws std::system_error.
[[noreturn]] void become(std::span<const std::string> command);

}  // namespace clsplit::os
