#pragma once

#include <optional>
#include <span>

#include "os/windows/win32.hpp"

namespace clsplit::os {

// A child process. It and its descendants end with this object, even when this process is killed.
class Process {
public:
    // `output` takes the place of stdout and stderr. Throws std::system_error.
    explicit Process(std::span<const std::string> command, HANDLE output = nullptr);

    // Its exit status, or nothing if it is still running.
    std::optional<DWORD> wait(DWORD milliseconds) const;

    void set_free() const;

private:
    Handle job_;
    Handle process_;
};

}  // namespace clsplit::os
