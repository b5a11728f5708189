// Small steps on a vendor's events.
#pragma once

#include <optional>

#include "dispatch/owned.hpp"
#include "dispatch/query.hpp"
#include "os/clock.hpp"

namespace clsplit::partition {

using VendorEvent = dispatch::Owned<cl_event>;
using VendorQueue = dispatch::Owned<cl_command_queue>;

// A driver that cannot answer has lost the device, so that counts as the command's failure.
inline cl_int status_of(const dispatch::Vendor& vendor, cl_event event) {
    return dispatch::query<cl_int>(vendor.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
        .value_or(CL_OUT_OF_RESOURCES);
}

// A time on the device's own clock.
inline std::optional<Duration> stamp_of(const dispatch::Vendor& vendor, cl_event event,
                                        cl_profiling_info moment) {
    const auto stamp = dispatch::query<cl_ulong>(vendor.clGetEventProfilingInfo, event, moment);
    if (!stamp) return std::nullopt;
    return Duration(static_cast<Duration::rep>(*stamp));
}

// An event for all that the queue holds so far.
inline cl_int mark_queue(const dispatch::Vendor& vendor, cl_command_queue queue,
                         VendorEvent& marker) {
    cl_event event = nullptr;
    const cl_int status = dispatch::present(vendor.clEnqueueMarkerWithWaitList)
                              ? vendor.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event)
                              : vendor.clEnqueueMarker(queue, &event);
    if (status == CL_SUCCESS) marker = {vendor, event};
    return status;
}

// For calls that must not fail on a passing shortage in the driver, nor hang on a lost device.
inline constexpr int most_tries = 8;

// Sets one of clsplit's own user events. After a refusal, commands would wait for ever.
inline void open_gate(const dispatch::Vendor& vendor, cl_event gate, cl_int status) {
    for (int tries = 0; tries < most_tries; ++tries) {
        if (vendor.clSetUserEventStatus(gate, status) == CL_SUCCESS) return;
    }
}

// The wait of a blocking command. Once it returns, the program may free the command's memory.
inline cl_int wait_out(const dispatch::Vendor& vendor, cl_event event) {
    cl_int status = CL_SUCCESS;
    for (int tries = 0; tries < most_tries; ++tries) {
        status = vendor.clWaitForEvents(1, &event);
        if (status == CL_SUCCESS || status_of(vendor, event) < 0) break;
    }
    return status;
}

// As clFinish, for a queue that the pacer may flush before and meanwhile.
inline cl_int finish_queue(const dispatch::Vendor& vendor, cl_command_queue queue) {
    if (!vendor.quirks.finish_skips_flushed && !vendor.quirks.finish_locks_queue) {
        return vendor.clFinish(queue);
    }
    VendorEvent marker;
    const cl_int status = mark_queue(vendor, queue, marker);
    return status != CL_SUCCESS ? status : wait_out(vendor, marker.get());
}

}  // namespace clsplit::partition
