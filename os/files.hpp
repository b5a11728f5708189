#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clsplit::os {

// Text is UTF-8 everywhere in clsplit; paths are not on Windows.
inline std::filesystem::path path_from(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

inline std::string text_of(const std::filesystem::path& path) {
    const auto text = path.u8string();
    return {text.begin(), text.end()};
}

// A file's bytes. Throws std::system_error; errc::file_too_large when there are more than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

// The same, for callers to whom an unreadable file is no file.
std::optional<std::string> read_file_if_any(const std::filesystem::path& path, std::size_t limit);

// Makes the folders, then swaps the whole content in at once. A file that was there keeps its
// permissions; a new one gets `permissions`. Throws std::system_error.
void replace_file(const std::filesystem::path& path, std::string_view content,
                  std::filesystem::perms permissions = std::filesystem::perms{0644});

// Renames `from`, replacing `to` in one step. Throws std::system_error.
void move_over(const std::filesystem::path& from, const std::filesystem::path& to);

// A folder of this user's for what clsplit can work out again. It may not exist yet, or be
// writable.
std::filesystem::path cache_folder();

}  // namespace clsplit::os
