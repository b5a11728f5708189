#include "partition/opencl/listed_event.hpp"

#include <algorithm>
#include <cstring>

namespace clsplit::partition {

cl_int ListedEvent::status() const {
    if (!settled()) {
        program_awaits_work();
        return begun_ ? CL_RUNNING : CL_QUEUED;
    }
    if (refusal_ != CL_SUCCESS) return refusal_;
    const cl_int status = status_of(vendor_, submission_.event.get());
    return begun_ ? std::min(status, CL_RUNNING) : status;
}

cl_int ListedEvent::call_back(Callback callback) {
    {
        const InPacing mark;
        const std::lock_guard lock(mutex_);
        if (!settled() && (callback.status == CL_COMPLETE || !begun_)) {
            callbacks_.push_back(callback);
            return CL_SUCCESS;
        }
    }
    if (settled() && refusal_ != CL_SUCCESS) {
        callback.function(nullptr, refusal_, callback.data);
        return CL_SUCCESS;
    }
    const VendorEvent& event =
        begun_ && callback.status != CL_COMPLETE ? first_piece_ : submission_.event;
    return vendor_.clSetEventCallback(event.get(), callback.status, callback.function,
                                      callback.data);
}

cl_int ListedEvent::profile(cl_profiling_info moment, size_t size, void* value,
                            size_t* size_out) const {
    if (!settled() || refusal_ != CL_SUCCESS) return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_event last = submission_.event.get();
    const cl_int status = vendor_.clGetEventProfilingInfo(last, moment, size, value, size_out);
    if (status != CL_SUCCESS || !begun_ || value == nullptr) return status;

    const bool is_end =
        moment == CL_PROFILING_COMMAND_END || moment == CL_PROFILING_COMMAND_COMPLETE;
    auto stamp =
        stamp_of(vendor_, first_piece_.get(), is_end ? CL_PROFILING_COMMAND_START : moment);
    if (!stamp) return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (is_end) *stamp += earlier_.took;
    for (cl_event piece : {earlier_.in_flight[0].get(), earlier_.in_flight[1].get(), last}) {
        if (!is_end || piece == nullptr) continue;
        const auto start = stamp_of(vendor_, piece, CL_PROFILING_COMMAND_START);
        const auto end = stamp_of(vendor_, piece, moment);
        if (!start || !end) return CL_PROFILING_INFO_NOT_AVAILABLE;
        *stamp += *end - *start;
    }
    const auto answer = static_cast<cl_ulong>(stamp->count());
    std::memcpy(value, &answer, sizeof answer);
    return CL_SUCCESS;
}

void ListedEvent::began(VendorEvent first_piece) {
    first_piece_ = std::move(first_piece);
    std::vector<Callback> early;
    {
        const std::lock_guard lock(mutex_);
        const auto ends = [](const Callback& each) { return each.status == CL_COMPLETE; };
        std::ranges::remove_copy_if(callbacks_, std::back_inserter(early), ends);
        std::erase_if(callbacks_, std::not_fn(ends));
        begun_ = true;
    }
    hand_over(early, first_piece_.get());
}

void ListedEvent::submitted(Submission submission, EarlierPieces earlier) {
    submission_ = std::move(submission);
    earlier_ = std::move(earlier);
    settle();
}

void ListedEvent::refused(cl_int status) {
    refusal_ = status;
    settle();
}

void ListedEvent::settle() {
    std::vector<Callback> callbacks;
    {
        const std::lock_guard lock(mutex_);
        callbacks.swap(callbacks_);
        settled_.store(true, std::memory_order_release);
    }
    hand_over(callbacks, submission_.event.get());
}

// The program was told that they were set, so one that the vendor will not take hears the error.
void ListedEvent::hand_over(const std::vector<Callback>& callbacks, cl_event to) const {
    for (const auto& [status, function, data] : callbacks) {
        const cl_int error =
            to != nullptr ? vendor_.clSetEventCallback(to, status, function, data) : refusal_;
        if (error != CL_SUCCESS) function(nullptr, error, data);
    }
}

}  // namespace clsplit::partition
