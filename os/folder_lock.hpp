#pragma once

#include <cstdint>
#include <filesystem>

namespace clsplit::os {

// Makes commands that read, change and replace a file in a folder take turns. It leaves nothing in
// the folder, and does nothing where the folder cannot be locked.
class FolderLock {
public:
    explicit FolderLock(const std::filesystem::path& folder);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

private:
    std::intptr_t handle_;
};

}  // namespace clsplit::os
