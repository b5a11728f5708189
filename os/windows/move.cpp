#include "os/files.hpp"
#include "os/windows/win32.hpp"

namespace clsplit::os {

// An open file cannot be replaced, and running programs and virus scanners keep looking in.
void move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
    for (int attempt = 0; !MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING);
         ++attempt) {
        const DWORD code = GetLastError();
        const bool in_use = code == ERROR_ACCESS_DENIED || code == ERROR_SHARING_VIOLATION;
        if (!in_use || attempt == 20) throw failure(code, text_of(to));
        Sleep(10);
    }
}

}  // namespace clsplit::os
