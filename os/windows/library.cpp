#include "os/library.hpp"

#include "os/windows/win32.hpp"

namespace clsplit::os {

Library::Library(const std::filesystem::path& path) {
    stay_loaded();  // what is loaded here is never unloaded, so it cannot be started afresh

    // A driver's other DLLs lie beside it. A broken one must not open a dialogue in a BOINC task.
    const DWORD search = path.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0;
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    handle_ = LoadLibraryExW(std::filesystem::path(path).make_preferred().c_str(), nullptr, search);
    const auto code = static_cast<int>(GetLastError());
    SetThreadErrorMode(mode, nullptr);
    if (handle_ == nullptr) throw std::runtime_error(std::system_category().message(code));
}

void* Library::address(const char* name) const {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace clsplit::os
