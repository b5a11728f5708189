#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "icd/object.hpp"

namespace clsplit::icd {

// The address range that holds every wrapper which can be a kernel argument. It lets
// clSetKernelArg tell a handle from a scalar of the same size without following it as a pointer.
class Arena {
public:
    static constexpr std::size_t slot_size = 64;

    static void* take();
    static void give_back(void* slot);

    // The live wrapper at exactly this address, or null.
    static Header* find(std::uintptr_t address) {
        const std::size_t size = size_.load(std::memory_order_acquire);
        const std::uintptr_t offset = address - start_.load(std::memory_order_relaxed);
        if (offset >= size || offset % slot_size != 0) return nullptr;
        auto* header = reinterpret_cast<Header*>(address);
        return header->kind.load(std::memory_order_relaxed) == Kind::gone ? nullptr : header;
    }

    // Different each time that a slot is used.
    static std::uint64_t next_serial() { return serial_.fetch_add(1, std::memory_order_relaxed); }

private:
    static inline std::atomic<std::uintptr_t> start_{0};
    static inline std::atomic<std::size_t> size_{0};  // of the part that has memory behind it
    static inline std::atomic<std::uint64_t> serial_{1};
};

template <class Handle, Kind kind_of_object>
struct ArenaObject : Object<Handle, kind_of_object> {
    using Object<Handle, kind_of_object>::Object;

    static void* operator new(std::size_t) { return Arena::take(); }
    static void operator delete(void* slot) { Arena::give_back(slot); }

    std::uint64_t serial = Arena::next_serial();
};

}  // namespace clsplit::icd
