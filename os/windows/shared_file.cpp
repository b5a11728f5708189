#include "os/shared_file.hpp"

#include <algorithm>
#include <vector>

#include "os/files.hpp"
#include "os/windows/win32.hpp"
// After <windows.h>.
#include <sddl.h>

namespace clsplit::os {
namespace {

// Unlocking a range that this handle has locked twice frees the exclusive lock first, so its own
// ranges must never be probed.
struct OpenFile {
    Handle handle;
    std::vector<ByteRange> locked;

    static OpenFile& of(std::intptr_t pointer) { return *reinterpret_cast<OpenFile*>(pointer); }

    bool holds(ByteRange range) const {
        return std::ranges::any_of(locked, [range](ByteRange own) {
            return own.first <= range.first && range.first + range.count <= own.first + own.count;
        });
    }
};

// The file itself, and never what a link leads to.
Handle open_unfollowed(const std::filesystem::path& path, DWORD access,
                       SECURITY_ATTRIBUTES* if_new = nullptr) {
    return file_handle(
        CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    if_new, if_new != nullptr ? OPEN_ALWAYS : OPEN_EXISTING,
                    FILE_FLAG_OPEN_REPARSE_POINT | FILE_ATTRIBUTE_TEMPORARY, nullptr));
}

SECURITY_ATTRIBUTES* for_everyone() {
    static SECURITY_ATTRIBUTES attributes = [] {
        SECURITY_ATTRIBUTES made{sizeof made, nullptr, FALSE};
        ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:(A;;FA;;;WD)", SDDL_REVISION_1,
                                                             &made.lpSecurityDescriptor, nullptr);
        return made;
    }();
    return &attributes;
}

OVERLAPPED position_at(std::uint64_t offset) {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset);
    position.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return position;
}

bool lock_range(const OpenFile& file, ByteRange range, DWORD kind) {
    auto position = position_at(range.first);
    return LockFileEx(file.handle.get(), kind | LOCKFILE_FAIL_IMMEDIATELY, 0,
                      static_cast<DWORD>(range.count), 0, &position);
}

}  // namespace

SharedFile::SharedFile(const std::filesystem::path& path, Access access) : path_(path) {
    Handle handle = access == Access::inspect
                        ? open_unfollowed(path, GENERIC_READ)
                        : open_unfollowed(path, GENERIC_READ | GENERIC_WRITE, for_everyone());
    BY_HANDLE_FILE_INFORMATION facts{};
    if (!handle || !GetFileInformationByHandle(handle.get(), &facts)) {
        const DWORD code = GetLastError();
        throw failure(code, text_of(path));
    }
    if ((facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 || facts.nNumberOfLinks > 1)
        throw std::system_error(EMLINK, std::generic_category(), text_of(path));
    handle_ = reinterpret_cast<std::intptr_t>(new OpenFile{std::move(handle), {}});
}

SharedFile::~SharedFile() {
    delete &OpenFile::of(handle_);
}

std::span<std::byte> SharedFile::read(std::uint64_t offset, std::span<std::byte> buffer) const {
    auto position = position_at(offset);
    DWORD count = 0;
    ReadFile(OpenFile::of(handle_).handle.get(), buffer.data(), static_cast<DWORD>(buffer.size()),
             &count, &position);
    return buffer.first(count);
}

bool SharedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    auto position = position_at(offset);
    DWORD count = 0;
    WriteFile(OpenFile::of(handle_).handle.get(), bytes.data(), static_cast<DWORD>(bytes.size()),
              &count, &position);
    return count == bytes.size();
}

bool SharedFile::try_lock(ByteRange range) const {
    OpenFile& file = OpenFile::of(handle_);
    if (file.holds(range)) return true;
    if (!lock_range(file, range, LOCKFILE_EXCLUSIVE_LOCK)) return false;
    file.locked.push_back(range);
    return true;
}

// A lock can be seen only by trying for it.
bool SharedFile::locked_by_another(ByteRange range) const {
    const OpenFile& file = OpenFile::of(handle_);
    if (file.holds(range)) return false;
    if (!lock_range(file, range, 0)) return true;
    auto position = position_at(range.first);
    UnlockFileEx(file.handle.get(), 0, static_cast<DWORD>(range.count), 0, &position);
    return false;
}

// A process has the same id for all who can see it, so there is nothing to translate.
void SharedFile::sign(std::uint64_t) const {}

std::optional<std::uint32_t> SharedFile::signer(std::uint64_t) const {
    return std::nullopt;
}

bool SharedFile::still_named() const {
    const Handle other = open_unfollowed(path_, FILE_READ_ATTRIBUTES);
    BY_HANDLE_FILE_INFORMATION held{};
    BY_HANDLE_FILE_INFORMATION named{};
    return other && GetFileInformationByHandle(other.get(), &named) &&
           GetFileInformationByHandle(OpenFile::of(handle_).handle.get(), &held) &&
           held.dwVolumeSerialNumber == named.dwVolumeSerialNumber &&
           held.nFileIndexHigh == named.nFileIndexHigh && held.nFileIndexLow == named.nFileIndexLow;
}

}  // namespace clsplit::os
