#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "partition/core/work_list.hpp"
#include "partition/opencl/events.hpp"

namespace clsplit::partition {

// The event of a listed command, which exists before the vendor has heard of the command. Once the
// vendor has, its own event answers for it and runs its callbacks. Safe on any thread.
class ListedEvent : public std::enable_shared_from_this<ListedEvent> {
public:
    // As clSetEventCallback takes it. The event that it is called with means nothing.
    struct Callback {
        cl_int status;
        void(CL_CALLBACK* function)(cl_event, cl_int, void*);
        void* data;
    };

    // What the vendor has been given.
    struct Submission {
        VendorEvent event;   // of the last piece
        bool gated = false;  // it may be waiting on a user event
        Time soonest_end{};
    };

    // The pieces ahead of the last: what they took, and those still in flight, the latest first.
    struct EarlierPieces {
        Duration took;
        std::array<VendorEvent, 2> in_flight;
    };

    ListedEvent(const dispatch::Vendor& vendor, std::shared_ptr<WorkList> list,
                cl_command_type type)
        : type(type), list(std::move(list)), vendor_(vendor) {}

    // Whether it has been submitted or refused.
    bool settled() const { return settled_.load(std::memory_order_acquire); }
    bool begun() const { return begun_; }  // its first piece of several has been submitted
    // These two need it settled. A refused command has no event.
    const Submission& submission() const { return submission_; }
    cl_int refusal() const { return refusal_; }

    cl_int status() const;
    cl_int call_back(Callback callback);
    // As clGetEventProfilingInfo. A cut launch ends its pieces' summed time after its start.
    cl_int profile(cl_profiling_info moment, size_t size, void* value, size_t* size_out) const;

    // For the thread that submits it.
    void began(VendorEvent first_piece);
    void submitted(Submission submission, EarlierPieces earlier = {});
    void refused(cl_int status);

    const cl_command_type type;
    const std::shared_ptr<WorkList> list;
    WorkList::Ticket ticket = 0;  // set before the program has the event

private:
    void hand_over(const std::vector<Callback>& callbacks, cl_event to) const;
    void settle();

    const dispatch::Vendor& vendor_;
    std::atomic<bool> begun_{false};
    std::atomic<bool> settled_{false};
    Submission submission_;
    VendorEvent first_piece_;
    EarlierPieces earlier_{};
    cl_int refusal_ = CL_SUCCESS;

    std::mutex mutex_;
    std::vector<Callback> callbacks_;
};

}  // namespace clsplit::partition
