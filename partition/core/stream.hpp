#pragma once

#include <optional>

#include "os/clock.hpp"

namespace clsplit::partition {

// A point in a stream's work, such as an event. Its holder gives it back to the stream.
struct Fence {
    void* handle = nullptr;
    explicit operator bool() const { return handle != nullptr; }
};

// When a command ran, on the device's own clock.
struct DeviceSpan {
    Duration start;
    Duration end;
};

// The seam between pacing and an API: one of the program's queues. A driver may block in any call,
// or run the program's callbacks, so none of these is made under a lock.
class Stream {
public:
    virtual bool in_order() const = 0;
    virtual void flush() = 0;
    // A fence behind all that has been submitted; none if the driver refuses.
    virtual Fence mark() = 0;
    // A fence that waits for other programs' work and nothing else, if there can be one now.
    virtual Fence mark_others() { return {}; }
    // Work that has failed has ended too.
    virtual bool has_ended(Fence fence) = 0;
    // Unset where the driver gives no usable times.
    virtual std::optional<DeviceSpan> span_of(Fence fence) = 0;
    virtual void release(Fence fence) = 0;

protected:
    ~Stream() = default;
};

}  // namespace clsplit::partition
