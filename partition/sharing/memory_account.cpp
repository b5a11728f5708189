#include "partition/sharing/memory_account.hpp"

#include <map>
#include <mutex>

namespace clsplit::partition {

std::shared_ptr<MemoryAccount> MemoryAccount::of(const std::string& device_key, std::size_t slice) {
    struct Accounts {
        std::mutex mutex;
        std::map<std::pair<std::string, std::size_t>, std::weak_ptr<MemoryAccount>> by_slice;
    };
    static auto* const accounts = new Accounts;

    const std::lock_guard lock(accounts->mutex);
    auto& known = accounts->by_slice[{device_key, slice}];
    auto account = known.lock();
    if (!account) known = account = std::make_shared<MemoryAccount>();
    return account;
}

bool MemoryAccount::reserve(config::Bytes size, std::optional<config::Bytes> limit) {
    std::uint64_t used = used_;
    do {
        if (limit && (used > limit->count || size.count > limit->count - used)) return false;
    } while (!used_.compare_exchange_weak(used, used + size.count));
    return true;
}

}  // namespace clsplit::partition
