// What all wrapped handles have in common.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "dispatch/owned.hpp"
#include "icd/entry.hpp"
#include "icd/table.hpp"

namespace clsplit::icd {

using dispatch::Vendor;

enum class Kind : std::uint32_t {
    gone,
    platform,
    device,
    context,
    queue,
    memory,
    sampler,
    program,
    kernel,
    event
};

struct Header {
    Header(Kind kind_of_object, const Vendor& owner) : kind(kind_of_object), vendor(owner) {}
    ~Header() { kind.store(Kind::gone, std::memory_order_relaxed); }

    const Table* table = &own_table;
    std::atomic<Kind> kind;
    // The program's references, each mirrored to the vendor, and those of other wrappers.
    std::atomic<std::uint32_t> holders{1};
    const Vendor& vendor;
};

template <class HandleType, Kind kind_of_object>
struct Object : Header {
    using Handle = HandleType;
    static constexpr Kind own_kind = kind_of_object;

    Object(const Vendor& owner, Handle vendors_handle)
        : Header(kind_of_object, owner), real(vendors_handle) {}

    Handle handle() { return reinterpret_cast<Handle>(static_cast<Header*>(this)); }

    Handle real;
};

template <class Wrapper>
void hold(Wrapper& wrapper) {
    wrapper.holders.fetch_add(1, std::memory_order_relaxed);
}

template <class Wrapper>
void let_go(Wrapper& wrapper) {
    const bool alone = wrapper.holders.load(std::memory_order_acquire) == 1;
    if (alone || wrapper.holders.fetch_sub(1, std::memory_order_acq_rel) == 1) delete &wrapper;
}

// Keeps a wrapper, and so the meaning of its handle, alive. The vendor keeps its own object.
template <class Wrapper>
class Ref {
public:
    Ref() = default;
    Ref(Wrapper* wrapper) : wrapper_(wrapper) {
        if (wrapper_ != nullptr) hold(*wrapper_);
    }
    Ref(const Ref& other) : Ref(other.wrapper_) {}
    Ref(Ref&& other) noexcept : wrapper_(std::exchange(other.wrapper_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(wrapper_, other.wrapper_);
        return *this;
    }
    ~Ref() {
        if (wrapper_ != nullptr) let_go(*wrapper_);
    }

    Wrapper* get() const { return wrapper_; }
    Wrapper* operator->() const { return wrapper_; }
    Wrapper& operator*() const { return *wrapper_; }
    explicit operator bool() const { return wrapper_ != nullptr; }
    auto handle() const { return wrapper_ != nullptr ? wrapper_->handle() : nullptr; }

private:
    Wrapper* wrapper_ = nullptr;
};

}  // namespace clsplit::icd
