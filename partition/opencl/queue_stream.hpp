#pragma once

#include <memory>

#include "partition/core/stream.hpp"
#include "partition/core/turnstile.hpp"
#include "partition/device/real_device.hpp"
#include "partition/opencl/events.hpp"

namespace clsplit::partition {

// One of the program's vendor queues, as the pacer sees it. Its fences are events.
class QueueStream final : public Stream {
public:
    // The queue has profiling on.
    QueueStream(const RealDevice& device, Turnstile& turnstile,
                std::weak_ptr<const VendorQueue> queue, bool in_order)
        : vendor_(*device.vendor),
          quirks_(device.profile.quirks),
          turnstile_(turnstile),
          queue_(std::move(queue)),
          in_order_(in_order) {}

    // Null once the program has released it, and nothing is listed.
    std::shared_ptr<const VendorQueue> queue() const { return queue_.lock(); }
    void set_in_order(bool in_order) { in_order_ = in_order; }
    // Whether fence_at() needs the launch's own event.
    bool fences_with_events() const { return !quirks_.callbacks_lock_event; }
    Fence fence_at(VendorEvent launch);
    // Makes a call to the vendor that enqueues, flushes or waits, apart from other threads'.
    template <class Call>
    cl_int apart(const Call& call, bool blocks = false) const {
        if (!quirks_.calls_must_not_meet) return call();
        const Turnstile::Hold hold(turnstile_,
                                   blocks ? Turnstile::Call::blocking : Turnstile::Call::brief);
        return call();
    }

    bool in_order() const override { return in_order_.load(std::memory_order_relaxed); }
    void flush() override;
    Fence mark() override;
    bool has_ended(Fence fence) override;
    std::optional<DeviceSpan> span_of(Fence fence) override;
    void release(Fence fence) override;

private:
    const dispatch::Vendor& vendor_;
    const dispatch::Quirks quirks_;
    Turnstile& turnstile_;
    std::weak_ptr<const VendorQueue> queue_;  // releasing a queue flushes it
    std::atomic<bool> in_order_;
};

}  // namespace clsplit::partition
