#include "registry/windows/key.hpp"

namespace clsplit::registry {
namespace {

void must_succeed(LSTATUS status, const std::string& subject) {
    if (status != ERROR_SUCCESS) throw os::failure(static_cast<DWORD>(status), subject);
}

}  // namespace

Key Key::to_read(const std::string& path, View view) {
    HKEY opened = nullptr;
    const LSTATUS status = RegOpenKeyExW(HKEY_LOCAL_MACHINE, os::wide(path).c_str(), 0,
                                         KEY_QUERY_VALUE | static_cast<REGSAM>(view), &opened);
    return Key(status == ERROR_SUCCESS ? opened : nullptr);
}

Key Key::to_write(const std::string& path, View view) {
    HKEY opened = nullptr;
    must_succeed(RegCreateKeyExW(HKEY_LOCAL_MACHINE, os::wide(path).c_str(), 0, nullptr, 0,
                                 KEY_QUERY_VALUE | KEY_SET_VALUE | static_cast<REGSAM>(view),
                                 nullptr, &opened, nullptr),
                 "HKLM\\" + path);
    return Key(opened);
}

std::optional<std::string> Key::text(const std::string& name) const {
    constexpr DWORD kinds =
        RRF_RT_REG_SZ | RRF_RT_REG_EXPAND_SZ | RRF_RT_REG_MULTI_SZ | RRF_NOEXPAND;
    std::wstring value(1 << 15, L'\0');  // as long as a path or a variable can be
    auto size = static_cast<DWORD>(value.size() * sizeof(wchar_t));
    if (!handle_ || RegGetValueW(handle_.get(), nullptr, os::wide(name).c_str(), kinds, nullptr,
                                 value.data(), &size) != ERROR_SUCCESS) {
        return std::nullopt;
    }
    return os::narrow(value.c_str());
}

std::optional<DWORD> Key::number(const std::string& name) const {
    DWORD value = 0;
    DWORD size = sizeof value;
    if (!handle_ || RegGetValueW(handle_.get(), nullptr, os::wide(name).c_str(), RRF_RT_REG_DWORD,
                                 nullptr, &value, &size) != ERROR_SUCCESS) {
        return std::nullopt;
    }
    return value;
}

std::vector<Key::Number> Key::numbers() const {
    std::vector<Number> found;
    std::wstring name(1 << 14, L'\0');  // the registry's limit
    for (DWORD index = 0; handle_; ++index) {
        auto length = static_cast<DWORD>(name.size());
        if (RegEnumValueW(handle_.get(), index, name.data(), &length, nullptr, nullptr, nullptr,
                          nullptr) != ERROR_SUCCESS) {
            break;
        }
        const std::string text = os::narrow(name.c_str());
        if (const auto value = number(text)) found.push_back({text, *value});
    }
    return found;
}

void Key::set(const std::string& name, DWORD value) const {
    must_succeed(RegSetValueExW(handle_.get(), os::wide(name).c_str(), 0, REG_DWORD,
                                reinterpret_cast<const BYTE*>(&value), sizeof value),
                 name);
}

// A value that is there keeps its type, so that %NAMES% in it go on being expanded.
void Key::set(const std::string& name, const std::string& value) const {
    DWORD type = REG_SZ;
    RegQueryValueExW(handle_.get(), os::wide(name).c_str(), nullptr, &type, nullptr, nullptr);
    const std::wstring text = os::wide(value);
    must_succeed(RegSetValueExW(handle_.get(), os::wide(name).c_str(), 0,
                                type == REG_EXPAND_SZ ? type : REG_SZ,
                                reinterpret_cast<const BYTE*>(text.c_str()),
                                static_cast<DWORD>((text.size() + 1) * sizeof(wchar_t))),
                 name);
}

void Key::erase(const std::string& name) const {
    must_succeed(RegDeleteValueW(handle_.get(), os::wide(name).c_str()), name);
}

}  // namespace clsplit::registry
