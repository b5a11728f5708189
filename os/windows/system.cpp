#include "os/windows/system.hpp"

#include <array>

#include "os/windows/win32.hpp"

namespace clsplit::os {

std::wstring wide(std::string_view text) {
    const auto size = static_cast<int>(text.size());
    std::wstring result(text.size(), L'\0');
    result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
    return result;
}

std::string narrow(std::wstring_view text) {
    const auto size = static_cast<int>(text.size());
    std::string result(text.size() * 3, '\0');
    result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), size * 3,
                                      nullptr, nullptr));
    return result;
}

std::filesystem::path system_folder() {
    return filled_by(GetSystemDirectoryW);
}

std::filesystem::path system_folder_32() {
    return system_folder().parent_path() / "SysWOW64";
}

bool is_32_bit_program(const std::filesystem::path& file) {
    DWORD type = 0;
    return GetBinaryTypeW(file.c_str(), &type) && type == SCS_32BIT_BINARY;
}

bool is_elevated() {
    HANDLE opened = nullptr;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened)) return false;
    const Handle token(opened);
    struct {
        TOKEN_MANDATORY_LABEL label;
        std::array<BYTE, SECURITY_MAX_SID_SIZE> room_for_its_sid;
    } answer{};
    DWORD size = 0;
    if (!GetTokenInformation(token.get(), TokenIntegrityLevel, &answer, sizeof answer, &size))
        return false;
    // An integrity SID is S-1-16-LEVEL.
    return *GetSidSubAuthority(answer.label.Label.Sid, 0) > SECURITY_MANDATORY_MEDIUM_RID;
}

void stay_loaded() {
    static const wchar_t in_this_module = 0;
    HMODULE ignored = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       &in_this_module, &ignored);
}

}  // namespace clsplit::os
