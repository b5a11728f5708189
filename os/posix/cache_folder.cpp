#include <pwd.h>
#include <unistd.h>

#include <array>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace clsplit::os {

std::filesystem::path cache_folder() {
    if (const auto cache = variable("XDG_CACHE_HOME")) return path_from(*cache) / "clsplit";
    if (const auto home = variable("HOME")) return path_from(*home) / ".cache/clsplit";

    passwd account{};
    passwd* found = nullptr;
    std::array<char, 4096> strings;
    getpwuid_r(geteuid(), &account, strings.data(), strings.size(), &found);
    return path_from(found != nullptr ? found->pw_dir : "/nonexistent") / ".cache/clsplit";
}

}  // namespace clsplit::os
