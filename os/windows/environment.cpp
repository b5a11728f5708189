#include "os/environment.hpp"

#include "os/windows/win32.hpp"

namespace clsplit::os {

// The process's own block, since each C runtime in it keeps a copy that the others do not see.
std::optional<std::string> variable(const char* name) {
    const std::wstring value = filled_by([name = wide(name)](wchar_t* text, DWORD room) {
        return GetEnvironmentVariableW(name.c_str(), text, room);
    });
    return value.empty() ? std::nullopt : std::optional(narrow(value));
}

void set_variable(const char* name, const std::string& value) {
    SetEnvironmentVariableW(wide(name).c_str(), wide(value).c_str());
}

void unset_variable(const char* name) {
    SetEnvironmentVariableW(wide(name).c_str(), nullptr);
}

}  // namespace clsplit::os
