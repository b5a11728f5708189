// Commands that compute. A launch is held when the vendor is sure to accept it; any other goes to
// the vendor for its verdict, and is parked there until its turn.
#include <cstring>

#include "icd/command.hpp"
#include "partition/pacing/process_state.hpp"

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

bool all_in_one_context(const Queue& queue, const Kernel& kernel, const Events& events) {
    const Context* context = queue.context.get();
    return !events.malformed() && kernel.program->context.get() == context &&
           std::ranges::all_of(events.list(), [context](cl_event each) {
               return &object(each, CL_INVALID_EVENT_WAIT_LIST).context() == context;
           });
}

partition::Traits parked(std::uint64_t groups) {
    return {.parked_groups = groups};
}

[[gnu::noinline]] cl_int pace(Queue& queue, Kernel& kernel, const Range& range,
                              const Events& events, const VendorCall& call) {
    const auto geometry = range.geometry();
    if (!geometry || !all_in_one_context(queue, kernel, events)) {
        return through_lane(queue, events, parked(1), call);
    }
    const auto& paced = kernel.paced_on(*queue.device);
    const bool can_pace = queue.lane->can_pace();
    using Prospect = partition::PacedKernel::Prospect;
    const Prospect prospect = can_pace && kernel.arguments_are_alive()
                                  ? paced->prospect(*geometry, kernel.arguments)
                                  : Prospect::doubtful;
    const bool needs_verdict = prospect == Prospect::likely && partition::may_block();
    if (prospect == Prospect::certain || needs_verdict) {
        const bool profiled = queue.profiled && events.out != nullptr;
        auto held = queue.lane->hold(paced, *geometry, kernel.arguments, awaited(queue, events),
                                     profiled, needs_verdict);
        const cl_int progress = held.launch ? held.launch->status() : CL_QUEUED;
        if (needs_verdict && (progress == CL_RUNNING || progress == CL_COMPLETE))
            paced->accepted(*geometry, kernel.arguments);
        return give_event(queue, std::move(held), events.out);
    }

    const std::uint64_t groups = geometry->group_size() != 0 ? geometry->groups() : 0;
    check(through_lane(queue, events, parked(groups), call));
    paced->accepted(*geometry, kernel.arguments);
    queue.device->slice.governor().note_whole_launch(
        paced->name(), can_pace
                           ? "only the driver could say whether its sizes and arguments are valid"
                           : "this driver cannot be paced while a user event is unset");
    return CL_SUCCESS;
}

cl_int enqueue_range(cl_command_queue queue_handle, cl_kernel kernel_handle, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                     const cl_event* waits, cl_event* out) {
    Queue& queue = object(queue_handle);
    Kernel& kernel = object(kernel_handle);
    if (&kernel.vendor != &queue.vendor) return CL_INVALID_CONTEXT;
    const Events events{count, waits, out};
    const auto call = [&](const Events& real, bool) {
        return queue.vendor.clEnqueueNDRangeKernel(queue.real, kernel.real, dimensions, offset,
                                                   global, local, real.count, real.waits, real.out);
    };
    if (queue.lane->bypass() && !events.involve_held_launch()) {
        return straight_to_vendor(queue, events, false, call);
    }
    return pace(queue, kernel, {dimensions, offset, global, local}, events, std::cref(call));
}

// For commands that are one piece of work by nature.
cl_int run_whole(Queue& queue, const Events& events, const std::function<std::string()>& name,
                 const VendorCall& call) {
    check(submit(queue, events, parked(1), call));
    partition::Slice& slice = queue.device->slice;
    if (slice.may_cut() || slice.method() == config::Method::pin) {
        slice.governor().note_whole_launch(name(), "it is a single work-item");
    }
    return CL_SUCCESS;
}

cl_int enqueue_task(cl_command_queue handle, cl_kernel kernel, cl_uint count, const cl_event* waits,
                    cl_event* out) {
    Queue& queue = object(handle);
    const auto name = [&] { return object(kernel).name(); };
    return run_whole(queue, {count, waits, out}, name, [&](const Events& real, bool) {
        return queue.vendor.clEnqueueTask(queue.real, unwrap(queue.vendor, kernel), real.count,
                                          real.waits, real.out);
    });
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
    const auto name = [] { return "a native kernel"; };
    return run_whole(queue, {count, waits, out}, name, [&](const Events& real, bool) {
        return queue.vendor.clEnqueueNativeKernel(queue.real, function, block, size, buffer_count,
                                                  real_buffers, places, real.count, real.waits,
                                                  real.out);
    });
}

}  // namespace

void add_launch_calls(Table& table) {
    table.clEnqueueNDRangeKernel = hot_entry<enqueue_range>;
    table.clEnqueueTask = entry<enqueue_task>;
    table.clEnqueueNativeKernel = entry<enqueue_native>;
}

}  // namespace clsplit::icd
