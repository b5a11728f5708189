// Commands that run no kernel: transfers, maps, markers and barriers.
#include "icd/command.hpp"

namespace clsplit::icd {
namespace {

constexpr partition::Traits marker_traits{.marks = true};
constexpr partition::Traits barrier_traits{.marks = true, .fences = true};

cl_int enqueue_marker(cl_command_queue handle, cl_event* out) {
    Queue& queue = object(handle);
    if (out == nullptr) return queue.vendor.clEnqueueMarker(queue.real, nullptr);
    return submit(queue, {0, nullptr, out}, marker_traits, [&](const Events& events, bool) {
        return queue.vendor.clEnqueueMarker(queue.real, events.out);
    });
}

// OpenCL 1.1's barriers give no event, and the lane needs one.
cl_int then_mark(const Queue& queue, cl_int status, cl_event* out) {
    if (status != CL_SUCCESS) return status;
    partition::VendorEvent marker;
    status = partition::mark_queue(queue.vendor, queue.real, marker);
    *out = marker.release();
    return status;
}

cl_int enqueue_barrier(cl_command_queue handle) {
    Queue& queue = object(handle);
    return through_lane(queue, {}, barrier_traits, [&](const Events& events, bool) {
        return then_mark(queue, queue.vendor.clEnqueueBarrier(queue.real), events.out);
    });
}

cl_int enqueue_wait(cl_command_queue handle, cl_uint count, const cl_event* waits) {
    Queue& queue = object(handle);
    const auto call = queue.vendor.clEnqueueWaitForEvents;
    if (count == 0 || waits == nullptr) return call(queue.real, count, nullptr);
    for (cl_event each : std::span(waits, count)) object(each);
    return through_lane(queue, {count, waits}, barrier_traits, [&](const Events& events, bool) {
        const cl_int status =
            events.count != 0 ? call(queue.real, events.count, events.waits) : CL_SUCCESS;
        return then_mark(queue, status, events.out);
    });
}

}  // namespace

void add_transfer_calls(Table& table) {
    constexpr Roles blocks{.blocking = 1};
    constexpr Roles image{.image = true};
    constexpr Roles image_blocks{.blocking = 1, .image = true};
    constexpr Roles sized{.blocking = 1, .bytes = 3};
    table.clEnqueueReadBuffer = enqueue<&Table::clEnqueueReadBuffer, sized>;
    table.clEnqueueWriteBuffer = enqueue<&Table::clEnqueueWriteBuffer, sized>;
    table.clEnqueueCopyBuffer = enqueue<&Table::clEnqueueCopyBuffer, Roles{.bytes = 4}>;
    table.clEnqueueFillBuffer = enqueue<&Table::clEnqueueFillBuffer, Roles{.bytes = 4}>;
    table.clEnqueueReadBufferRect = enqueue<&Table::clEnqueueReadBufferRect, blocks>;
    table.clEnqueueWriteBufferRect = enqueue<&Table::clEnqueueWriteBufferRect, blocks>;
    table.clEnqueueCopyBufferRect = enqueue<&Table::clEnqueueCopyBufferRect>;
    table.clEnqueueReadImage = enqueue<&Table::clEnqueueReadImage, image_blocks>;
    table.clEnqueueWriteImage = enqueue<&Table::clEnqueueWriteImage, image_blocks>;
    table.clEnqueueCopyImage = enqueue<&Table::clEnqueueCopyImage, image>;
    table.clEnqueueFillImage = enqueue<&Table::clEnqueueFillImage, image>;
    table.clEnqueueCopyImageToBuffer = enqueue<&Table::clEnqueueCopyImageToBuffer, image>;
    table.clEnqueueCopyBufferToImage = enqueue<&Table::clEnqueueCopyBufferToImage, image>;
    table.clEnqueueMapBuffer = enqueue<&Table::clEnqueueMapBuffer, blocks>;
    table.clEnqueueMapImage = enqueue<&Table::clEnqueueMapImage, image_blocks>;
    table.clEnqueueUnmapMemObject = enqueue<&Table::clEnqueueUnmapMemObject>;
    table.clEnqueueMigrateMemObjects = enqueue<&Table::clEnqueueMigrateMemObjects>;

    table.clEnqueueMarkerWithWaitList =
        enqueue<&Table::clEnqueueMarkerWithWaitList, Roles{.marks = true}>;
    table.clEnqueueBarrierWithWaitList =
        enqueue<&Table::clEnqueueBarrierWithWaitList, Roles{.marks = true, .fences = true}>;
    table.clEnqueueMarker = entry<enqueue_marker>;
    table.clEnqueueBarrier = entry<enqueue_barrier>;
    table.clEnqueueWaitForEvents = entry<enqueue_wait>;
}

}  // namespace clsplit::icd
