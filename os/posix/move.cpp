#include "os/files.hpp"

namespace clsplit::os {

void move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
    std::filesystem::rename(from, to);
}

}  // namespace clsplit::os
