#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <system_error>

#include "os/windows/system.hpp"

namespace clsplit::os {

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// CreateFile alone marks failure with something other than null.
inline Handle file_handle(HANDLE made) {
    return Handle(made == INVALID_HANDLE_VALUE ? nullptr : made);
}

inline std::system_error failure(DWORD code, const std::string& subject) {
    return {static_cast<int>(code), std::system_category(), subject};
}

// For the many calls that fill a buffer and return its length, or at least its size when it is too
// small. Empty when the call fails.
template <class Fill>
std::wstring filled_by(const Fill& fill) {
    for (std::wstring text(MAX_PATH, L'\0');; text.resize(text.size() * 2)) {
        const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
        if (length < text.size()) return text.substr(0, length);
    }
}

}  // namespace clsplit::os
