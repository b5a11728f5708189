#include "os/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>

namespace clsplit::os {

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes;
    std::array<char, 16384> block;
    while (file.read(block.data(), block.size()).gcount() > 0) {
        bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
        if (bytes.size() > limit) {
            throw std::system_error(std::make_error_code(std::errc::file_too_large), text_of(path));
        }
    }
    if (!file.eof()) throw std::system_error(errno, std::generic_category(), text_of(path));
    return bytes;
}

std::optional<std::string> read_file_if_any(const std::filesystem::path& path, std::size_t limit) {
    try {
        return read_file(path, limit);
    } catch (const std::system_error&) {
        return std::nullopt;
    }
}

void replace_file(const std::filesystem::path& path, std::string_view content,
                  std::filesystem::perms permissions) {
    namespace fs = std::filesystem;
    if (path.has_parent_path()) fs::create_directories(path.parent_path());
    if (const auto old = fs::status(path); fs::is_regular_file(old))
        permissions = old.permissions();

    fs::path draft = path;
    draft += ".new" + std::to_string(std::random_device()());
    try {
        std::ofstream file(draft, std::ios::binary);
        if (file) fs::permissions(draft, permissions);
        file << content;
        file.close();
        if (!file) throw std::system_error(errno, std::generic_category(), text_of(path));
        move_over(draft, path);
    } catch (...) {
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw;
    }
}

}  // namespace clsplit::os
