// The program that this process runs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace clsplit::os {

// For main(): readies the terminal for UTF-8, and gives the arguments after the program's name.
std::vector<std::string> begin_command(int argc, char** argv);

// What to tell a user whose command was refused for lack of rights.
std::string advice_on_rights();

// `command` as an administrator types it.
std::string as_administrator(const std::string& command);

// With links resolved. Empty when the system does not tell.
std::filesystem::path program_path();

// As it was typed, which may be a link's name.
std::string program_invocation();

std::uint32_t process_id();

// The name of another process's program. Empty when the system does not tell.
std::string process_name(std::uint32_t id);

// The file that become() would run for `name`, with links resolved. Empty when there is none.
std::filesystem::path find_program(const std::string& name);

// Runs `body` where the drivers that it loads can leave no variable, open file or signal setting
// behind. Nothing when it crashes. For a process with one thread.
std::optional<int> run_apart(const std::function<int()>& body);

// Becomes `command`, found on PATH, with this process's environment. Throws std::system_error.
[[noreturn]] void become(std::span<const std::string> command);

}  // namespace clsplit::os
