#pragma once

#include <atomic>
#include <memory>

#include "config/limits.hpp"

namespace clsplit::partition {

// What this process has allocated on one slice. Safe on any thread.
class MemoryAccount {
public:
    // One account for a slice of a physical device, under however many drivers it appears.
    static std::shared_ptr<MemoryAccount> of(const std::string& device_key, std::size_t slice);

    bool reserve(config::Bytes size, std::optional<config::Bytes> limit);
    void release(config::Bytes size) { used_ -= size.count; }
    config::Bytes used() const { return {used_}; }

private:
    std::atomic<std::uint64_t> used_{0};
};

}  // namespace clsplit::partition
