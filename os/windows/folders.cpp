#include "os/folders.hpp"

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/shared_file.hpp"
#include "os/windows/win32.hpp"
// After <windows.h>.
#include <shlobj.h>

namespace clsplit::os {
namespace {

// A program may have been started with next to no variables.
std::filesystem::path known_folder(const char* name, int id) {
    if (const auto named = variable(name)) return path_from(*named);
    wchar_t path[MAX_PATH] = {};
    SHGetFolderPathW(nullptr, id, nullptr, SHGFP_TYPE_CURRENT, path);
    return path[0] != 0 ? std::filesystem::path(path) : system_folder();
}

std::filesystem::path program_data() {
    return known_folder("ProgramData", CSIDL_COMMON_APPDATA);
}

}  // namespace

std::filesystem::path cache_folder() {
    return known_folder("LOCALAPPDATA", CSIDL_LOCAL_APPDATA) / "clsplit";
}

std::filesystem::path system_config_folder() {
    return program_data() / "clsplit";
}

std::filesystem::path user_config_folder() {
    return known_folder("APPDATA", CSIDL_APPDATA) / "clsplit";
}

// Whoever makes a folder in ProgramData owns it, so this is not under the machine's settings.
std::filesystem::path state_folder() {
    const auto named = variable("CLSPLIT_STATE_DIR");
    return named ? path_from(*named) : program_data() / "clsplit-state";
}

// Each user has a temporary folder of their own.
std::filesystem::path private_temporary_folder() {
    auto folder = std::filesystem::temp_directory_path() / "clsplit";
    std::filesystem::create_directories(folder);
    return folder;
}

}  // namespace clsplit::os
