#include "partition/opencl/queue_stream.hpp"

namespace clsplit::partition {
namespace {

cl_event event_of(Fence fence) {
    return static_cast<cl_event>(fence.handle);
}

}  // namespace

Fence QueueStream::fence_at(VendorEvent launch) {
    if (!fences_with_events()) return mark();
    if (quirks_.first_look_is_stale) status_of(vendor_, launch.get());
    return {launch.release()};
}

void QueueStream::flush() {
    if (const auto queue = queue_.lock()) apart([&] { return vendor_.clFlush(queue->get()); });
}

Fence QueueStream::mark() {
    VendorEvent marker;
    if (const auto queue = queue_.lock())
        apart([&] { return mark_queue(vendor_, queue->get(), marker); });
    return {marker.release()};
}

bool QueueStream::has_ended(Fence fence) {
    if (quirks_.flush_skips_waiting) flush();
    return status_of(vendor_, event_of(fence)) <= CL_COMPLETE;
}

std::optional<DeviceSpan> QueueStream::span_of(Fence fence) {
    if (!fences_with_events()) return std::nullopt;
    const auto start = stamp_of(vendor_, event_of(fence), CL_PROFILING_COMMAND_START);
    const auto end = stamp_of(vendor_, event_of(fence), CL_PROFILING_COMMAND_END);
    if (!start || !end || *end < *start || *end == Duration::zero()) return std::nullopt;
    return DeviceSpan{*start, *end};
}

// A command can fail before those ahead of it end, and each will still visit its event. So where
// that would crash, a failed one is kept for good.
void QueueStream::release(Fence fence) {
    if (quirks_.failure_needs_event && status_of(vendor_, event_of(fence)) < 0) return;
    vendor_.clReleaseEvent(event_of(fence));
}

}  // namespace clsplit::partition
