#include "config/last_good.hpp"

#include "config/toml.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace clsplit::config {
namespace {

std::filesystem::path copy_of(const File& file) {
    return os::cache_folder() / "last-good" / (os::short_hash(file.name()) + ".toml");
}

// A copy cut short by a power failure could be valid TOML that lacks a limit, so it is sealed.
std::string seal_of(std::string_view text) {
    return "# " + os::short_hash(text) + '\n';
}

std::optional<std::string> remembered_text(const File& file) {
    const auto copy = os::read_file_if_any(copy_of(file), 2 << 20);
    if (!copy) return std::nullopt;
    std::string text = copy->substr(copy->find('\n') + 1);
    if (!copy->starts_with(seal_of(text))) return std::nullopt;
    return text;
}

}  // namespace

void remember_as_good(const File& file, const std::optional<std::string>& text) {
    try {
        // An empty file holds no limit to keep, and may be one that an editor is about to write.
        if (!text) {
            std::filesystem::remove(copy_of(file));
        } else if (!text->empty() && text != remembered_text(file)) {
            os::replace_file(copy_of(file), seal_of(*text) + *text, std::filesystem::perms{0600});
        }
    } catch (const std::system_error&) {
        return;
    }
}

std::optional<std::vector<Rule>> last_good_rules(const File& file) {
    try {
        if (const auto text = remembered_text(file)) return parse_rules(*text, file.name());
    } catch (const Error&) {
        return std::nullopt;  // another version of clsplit accepted it
    }
    return std::nullopt;
}

}  // namespace clsplit::config
