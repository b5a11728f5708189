// Where settings come from: files, and the flags that `run` leaves in the environment.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/settings.hpp"

namespace clsplit::config {

inline constexpr const char* config_variable = "CLSPLIT_CONFIG";

// Holds "key=value;key=value". Each "run=NAME" among them starts a rule with a budget of its own.
inline constexpr const char* flags_variable = "CLSPLIT_FLAGS";

struct File {
    // Made absolute at once, because programs change directory.
    explicit File(const std::filesystem::path& path, bool required = false);

    // The name in messages and budgets.
    std::string name() const;

    // Nothing when it does not exist and need not. Throws Error.
    std::optional<std::string> read() const;

    std::filesystem::path path;
    bool required;
};

File system_file();
File user_file();

// The one that CLSPLIT_CONFIG names, or else the system's and then the user's.
std::vector<File> files_in_force();

// Throws Error.
std::vector<Rule> parse_flags(std::string_view text);

// Adds one `run`'s flags to the environment, over those of any `run` around it.
void export_flags(std::span<const Assignment> flags);

// The files, then the flags in the environment. Throws Error for the first mistake.
Settings load_settings(std::span<const File> files = files_in_force());

}  // namespace clsplit::config
