#include "os/shared_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace clsplit::os {
namespace {

// A forked child would keep its parent's locks alive, and write in its name.
struct ClosedInChildren {
    static ClosedInChildren& all() {
        static auto* const instance = [] {
            pthread_atfork([] { all().mutex.lock(); }, [] { all().mutex.unlock(); },
                           [] {
                               for (auto* handle : all().handles) {
                                   close(static_cast<int>(std::exchange(*handle, -1)));
                               }
                               all().mutex.unlock();
                           });
            return new ClosedInChildren;
        }();
        return *instance;
    }

    std::mutex mutex;
    std::set<std::intptr_t*> handles;
};

constexpr int wary_open_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;

int open_for_everyone(const std::filesystem::path& path) {
    constexpr mode_t everyone = 0666;
    for (int attempt = 0;; ++attempt) {
        // With fs.protected_regular, O_CREAT is refused on another user's file in a sticky folder.
        int descriptor = open(path.c_str(), O_RDWR | wary_open_flags);
        if (descriptor < 0 && errno == ENOENT) {
            descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | wary_open_flags, everyone);
            if (descriptor >= 0) fchmod(descriptor, everyone);  // whatever the umask
        }
        // Another process may be between those two steps.
        const bool raced = descriptor < 0 && (errno == EEXIST || errno == EACCES);
        if (!raced || attempt == 3) return descriptor;
        std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    }
}

struct flock write_lock_on(ByteRange range) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(range.first);
    lock.l_len = static_cast<off_t>(range.count);
    return lock;
}

}  // namespace

std::filesystem::path state_folder() {
    return path_from(variable("CLSPLIT_STATE_DIR").value_or("/dev/shm"));
}

SharedFile::SharedFile(const std::filesystem::path& path, Access access) : path_(path) {
    const auto refusal = [&](int code) {
        return std::system_error(code, std::generic_category(), text_of(path));
    };
    // A write past `ulimit -f` would kill the program.
    constexpr rlim_t room_needed = rlim_t{1} << 20;
    if (rlimit size{}; access != Access::inspect && getrlimit(RLIMIT_FSIZE, &size) == 0 &&
                       size.rlim_cur < room_needed) {
        throw refusal(EFBIG);
    }

    auto& open_files = ClosedInChildren::all();
    const std::lock_guard lock(open_files.mutex);
    const int descriptor = access == Access::inspect
                               ? open(path.c_str(), O_RDONLY | wary_open_flags)
                               : open_for_everyone(path);
    if (descriptor < 0) throw refusal(errno);
    struct stat facts {};
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_nlink > 1) {
        close(descriptor);
        throw refusal(S_ISREG(facts.st_mode) ? EMLINK : EINVAL);
    }
    handle_ = descriptor;
    open_files.handles.insert(&handle_);
}

SharedFile::~SharedFile() {
    auto& open_files = ClosedInChildren::all();
    const std::lock_guard lock(open_files.mutex);
    open_files.handles.erase(&handle_);
    close(static_cast<int>(handle_));
}

std::span<std::byte> SharedFile::read(std::uint64_t offset, std::span<std::byte> buffer) const {
    const auto count =
        pread(static_cast<int>(handle_), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    return buffer.first(count < 0 ? 0 : static_cast<std::size_t>(count));
}

bool SharedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    const auto count =
        pwrite(static_cast<int>(handle_), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    return std::cmp_equal(count, bytes.size());
}

bool SharedFile::try_lock(ByteRange range) const {
    auto lock = write_lock_on(range);
    return fcntl(static_cast<int>(handle_), F_OFD_SETLK, &lock) == 0;
}

bool SharedFile::locked_by_another(ByteRange range) const {
    auto lock = write_lock_on(range);
    return fcntl(static_cast<int>(handle_), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Only the classic kind of lock has an owner, which the kernel translates between PID namespaces.
void SharedFile::sign(std::uint64_t byte) const {
    auto lock = write_lock_on({byte});
    fcntl(static_cast<int>(handle_), F_SETLK, &lock);
}

std::optional<std::uint32_t> SharedFile::signer(std::uint64_t byte) const {
    auto lock = write_lock_on({byte});
    if (fcntl(static_cast<int>(handle_), F_GETLK, &lock) != 0 || lock.l_pid <= 0) return {};
    return static_cast<std::uint32_t>(lock.l_pid);
}

bool SharedFile::still_named() const {
    struct stat held {};
    struct stat named {};
    return fstat(static_cast<int>(handle_), &held) == 0 && lstat(path_.c_str(), &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace clsplit::os
