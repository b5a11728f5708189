#pragma once

#include <filesystem>

namespace clsplit::os {

// A shared library. It is never unloaded, because drivers leave threads running in theirs.
class Library {
public:
    // Throws std::runtime_error with the system's explanation.
    explicit Library(const std::filesystem::path& path);

    template <class Function>
    Function* find(const char* name) const {
        return reinterpret_cast<Function*>(address(name));
    }

    bool operator==(const Library&) const = default;

private:
    void* address(const char* name) const;

    void* handle_;
};

}  // namespace clsplit::os
