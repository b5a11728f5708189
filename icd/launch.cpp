// Commands that compute.
#include <cstring>

#include "icd/command.hpp"

namespace clsplit::icd {
namespace {

using partition::Geometry;

struct Range {
    cl_uint dimensions;
    const size_t* offset;
    const size_t* global;
    const size_t* local;

    std::optional<Geometry> geometry() const {
        if (dimensions < 1 || dimensions > 3 || global == nullptr) return std::nullopt;
        Geometry shape;
        shape.dimensions = dimensions;
        shape.has_local = local != nullptr;
        std::copy_n(global, dimensions, shape.global.begin());
        if (offset != nullptr) std::copy_n(offset, dimensions, shape.offset.begin());
        if (local != nullptr) std::copy_n(local, dimensions, shape.local.begin());
        return shape;
    }
};

// `why_own_call` is set for a launch that only the program's own call can make.
cl_int pace(Queue& queue, Kernel& kernel, const std::shared_ptr<partition::PacedKernel>& paced,
            const Geometry& geometry, const char* why_own_call, const Events& events,
            const VendorCall& call) {
    const auto why_unlistable = [&]() -> const char* {
        const bool sound = kernel.program->context.get() == queue.context.get() &&
                           events.suit(queue) && kernel.arguments_are_alive();
        return why_own_call != nullptr || sound ? why_own_call
                                                : "it names objects that may not be valid";
    };
    const partition::Launch launch{paced, geometry, kernel.arguments, std::cref(why_unlistable)};
    return through_lane(queue, events, {.bytes = 0}, call, [&](const partition::Command& command) {
        return queue.lane->launch(command, launch);
    });
}

auto range_call(const Queue& queue, const Kernel& kernel, Range range) {
    return [&queue, &kernel, range](const Events& real, bool) {
        return queue.vendor.clEnqueueNDRangeKernel(queue.real, kernel.real, range.dimensions,
                                                   range.offset, range.global, range.local,
                                                   real.count, real.waits, real.out);
    };
}

[[gnu::noinline]] cl_int pace(Queue& queue, Kernel& kernel, Range range, Events events) {
    const auto geometry = range.geometry();
    const auto call = range_call(queue, kernel, range);
    const auto& paced = kernel.paced_on(*queue.device);
    if (geometry && events.count == 0 && events.out == nullptr) {
        const auto plainly = [&] { return call(events, false); };
        if (const auto status = queue.lane->launch_briefly(*paced, *geometry, std::cref(plainly)))
            return *status;
    }
    return pace(queue, kernel, paced, geometry.value_or(Geometry()),
                geometry ? nullptr : "it has no sizes", events, std::cref(call));
}

cl_int enqueue_range(cl_command_queue queue_handle, cl_kernel kernel_handle, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                     const cl_event* waits, cl_event* out) {
    Queue& queue = object(queue_handle);
    Kernel& kernel = object(kernel_handle);
    if (&kernel.vendor != &queue.vendor) return CL_INVALID_CONTEXT;
    const Events events{count, waits, out};
    const Range range{dimensions, offset, global, local};
    if (!goes_straight(queue, events)) return pace(queue, kernel, range, events);
    return straight_to_vendor(queue, events, false, range_call(queue, kernel, range));
}

cl_int enqueue_task(cl_command_queue queue_handle, cl_kernel kernel_handle, cl_uint count,
                    const cl_event* waits, cl_event* out) {
    Queue& queue = object(queue_handle);
    Kernel& kernel = object(kernel_handle);
    if (&kernel.vendor != &queue.vendor) return CL_INVALID_CONTEXT;
    const Events events{count, waits, out};
    const auto call = [&](const Events& real, bool) {
        return queue.vendor.clEnqueueTask(queue.real, kernel.real, real.count, real.waits,
                                          real.out);
    };
    if (goes_straight(queue, events)) return straight_to_vendor(queue, events, false, call);
    return pace(queue, kernel, kernel.paced_on(*queue.device), Geometry(),
                "it is a single work-item", events, std::cref(call));
}

// The block of arguments holds the program's handles, where the vendor expects its own.
cl_int enqueue_native(cl_command_queue handle, void(CL_CALLBACK* function)(void*), void* block,
                      size_t size, cl_uint buffer_count, const cl_mem* buffers, const void** places,
                      cl_uint count, const cl_event* waits, cl_event* out) {
    Queue& queue = object(handle);
    const Unwrapped<cl_mem> real_buffers(queue.vendor, buffer_count, buffers);
    std::vector<char> copy;
    std::vector<const void*> moved;
    if (block != nullptr && size != 0 && buffer_count != 0 && buffers && places) {
        const auto* start = static_cast<const char*>(block);
        copy.assign(start, start + size);
        for (cl_uint i = 0; i < buffer_count; ++i) {
            const auto at = static_cast<size_t>(static_cast<const char*>(places[i]) - start);
            if (at >= size || size - at < sizeof(cl_mem)) return CL_INVALID_VALUE;
            std::memcpy(&copy[at], static_cast<const cl_mem*>(real_buffers) + i, sizeof(cl_mem));
            moved.push_back(&copy[at]);
        }
        block = copy.data();
        places = moved.data();
    }
    const Events events{count, waits, out};
    const auto call = [&](const Events& real, bool) {
        return queue.vendor.clEnqueueNativeKernel(queue.real, function, block, size, buffer_count,
                                                  real_buffers, places, real.count, real.waits,
                                                  real.out);
    };
    if (goes_straight(queue, events)) return straight_to_vendor(queue, events, false, call);
    return through_lane(
        queue, events, {.bytes = 0}, std::cref(call),
        [&](const partition::Command& command) { return queue.lane->launch_native(command); });
}

}  // namespace

void add_launch_calls(Table& table) {
    table.clEnqueueNDRangeKernel = hot_entry<enqueue_range>;
    table.clEnqueueTask = entry<enqueue_task>;
    table.clEnqueueNativeKernel = entry<enqueue_native>;
}

}  // namespace clsplit::icd
