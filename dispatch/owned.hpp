#pragma once

#include <utility>

#include "dispatch/vendor.hpp"

namespace clsplit::dispatch {

// The slots that count references to each kind of handle, and the error for a bad one.
template <class Handle>
struct Counting;

#define CLSPLIT_COUNTING(Handle, Noun, error)                    \
    template <>                                                  \
    struct Counting<Handle> {                                    \
        static constexpr auto retain = &Table::clRetain##Noun;   \
        static constexpr auto release = &Table::clRelease##Noun; \
        static constexpr cl_int invalid = error;                 \
    }
CLSPLIT_COUNTING(cl_device_id, Device, CL_INVALID_DEVICE);
CLSPLIT_COUNTING(cl_context, Context, CL_INVALID_CONTEXT);
CLSPLIT_COUNTING(cl_command_queue, CommandQueue, CL_INVALID_COMMAND_QUEUE);
CLSPLIT_COUNTING(cl_mem, MemObject, CL_INVALID_MEM_OBJECT);
CLSPLIT_COUNTING(cl_sampler, Sampler, CL_INVALID_SAMPLER);
CLSPLIT_COUNTING(cl_program, Program, CL_INVALID_PROGRAM);
CLSPLIT_COUNTING(cl_kernel, Kernel, CL_INVALID_KERNEL);
CLSPLIT_COUNTING(cl_event, Event, CL_INVALID_EVENT);
#undef CLSPLIT_COUNTING

// One reference to a vendor's object, or to nothing.
template <class Handle>
class Owned {
public:
    Owned() = default;
    // Takes over the reference that a clCreate* or clEnqueue* call gave.
    Owned(const Vendor& vendor, Handle handle) : vendor_(&vendor), handle_(handle) {}
    Owned(const Owned& other) : vendor_(other.vendor_), handle_(other.handle_) { retain(); }
    Owned(Owned&& other) noexcept
        : vendor_(other.vendor_), handle_(std::exchange(other.handle_, nullptr)) {}
    Owned& operator=(Owned other) noexcept {
        std::swap(vendor_, other.vendor_);
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owned() {
        if (handle_ != nullptr) (vendor_->*Counting<Handle>::release)(handle_);
    }

    // Adds a reference to an object that someone else holds.
    static Owned retained(const Vendor& vendor, Handle handle) {
        Owned owned(vendor, handle);
        owned.retain();
        return owned;
    }

    Handle get() const { return handle_; }
    // Hands the reference to the caller.
    Handle release() { return std::exchange(handle_, nullptr); }
    explicit operator bool() const { return handle_ != nullptr; }

private:
    void retain() {
        if (handle_ != nullptr) (vendor_->*Counting<Handle>::retain)(handle_);
    }

    const Vendor* vendor_ = nullptr;
    Handle handle_ = nullptr;
};

}  // namespace clsplit::dispatch
