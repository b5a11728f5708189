#pragma once

#include "os/fork.hpp"
#include "partition/core/head_start.hpp"
#include "partition/opencl/command.hpp"
#include "partition/opencl/queue_stream.hpp"

namespace clsplit::partition {

class ListedCommand;

// If so, the thread must poll rather than block in the driver.
bool wait_would_stall_lists(const RealDevice& device, cl_event event);

// One of the program's queues. A command takes one of two routes to the vendor's queue.
//
// Direct: the program's thread makes the vendor's call, a launch once the pacer has let it in.
// Listed: the command joins the lane's list, whose thread makes the call later. That is for a
// launch that is cut, or whose thread should not wait, and for whatever follows until the list is
// empty.
class Lane : public std::enable_shared_from_this<Lane> {
public:
    // Takes over the reference to `queue`, which has profiling on.
    Lane(Pacer& pacer, Slice& slice, cl_device_id device, cl_command_queue queue, bool in_order);

    Slice& slice() const { return slice_; }
    bool paced() const { return slice_.paced(); }
    // True if no limit is in force and nothing is listed. The caller then makes the vendor's call.
    bool lets_pass() {
        if (paced() || !list_->empty()) return false;
        if (!let_pass_.load(std::memory_order_relaxed)) let_pass_ = true;
        return true;
    }

    // For a launch with no events. Unset if it must go to launch() after all.
    std::optional<cl_int> launch_briefly(PacedKernel& kernel, const Geometry& geometry,
                                         const std::function<cl_int()>& call);
    Enqueued launch(const Command& command, const Launch& launch);
    // For a function of the host's that the driver runs.
    Enqueued launch_native(const Command& command);
    // For any command that does not compute.
    Enqueued forward(const Command& command);

    // As clFlush, clFinish, clRetainCommandQueue and clReleaseCommandQueue.
    cl_int flush();
    cl_int finish();
    cl_int retain();
    cl_int release();

    // Gives the vendor all that is listed, at once if `now`, and else as soon as it stalls.
    void submit_list(bool now = false);
    void set_in_order(bool in_order) { stream_->set_in_order(in_order); }
    // The program has set a user event.
    void take_news();

    // As QueueStream's, while this thread may wait for others.
    template <class Call>
    cl_int apart(const Call& call, bool blocks = false) const {
        return cut_off() ? call() : stream_->apart(call, blocks);
    }

    // The three steps of a wait for one of its commands; the vendor's own comes before the last.
    // False if the command will never run.
    bool await_submission(const ListedEvent& event);
    Time begin_wait(cl_event event, Time soonest_end);
    void end_wait(Time began);
    // The error of a command that was refused after its enqueue, once.
    cl_int take_failure() { return failure_.exchange(CL_SUCCESS); }
    // The same, left for a call that blocks.
    cl_int failure() const { return failure_; }

private:
    friend class ListedCommand;
    friend class ListedLaunch;
    friend class ListedTransfer;

    // A direct call to the vendor's queue, which must not land between a launch's pieces. It holds
    // if the list is empty.
    class Visit {
    public:
        explicit Visit(Lane& lane) : lane_(lane) { ++lane.visits_; }
        Visit(const Visit&) = delete;
        Visit& operator=(const Visit&) = delete;
        ~Visit() { --lane_.visits_; }
        explicit operator bool() const { return lane_.list_->empty(); }

    private:
        Lane& lane_;
    };

    // Its locks may be held by a thread that will never let go: in a forked child, or in an exit
    // from a signal handler that has interrupted pacing.
    bool cut_off() const {
        return os::generation() != generation_ || (exiting() && InPacing::here());
    }
    Enqueued bypass(const Command& command);
    // Its events may have completed on stale data, which this lane's own calls would not tell.
    bool is_other_that_failed(const Lane* lane) const {
        return lane != nullptr && lane != this && lane->failure() != CL_SUCCESS;
    }
    bool is_gated(std::span<const Awaited> waits);
    void note_gated();
    Time delayed_until(std::span<const Awaited> waits) const;
    void note_forwarded(std::size_t bytes, Time waits_until, bool gated);

    // Notes that this thread uses this slice. Waiting for one of several would starve the others.
    bool thread_feeds_several() const;
    Work work_of(const std::shared_ptr<KernelModel>& model, const Geometry& geometry) const;
    std::optional<Enqueued> launch_directly(const Command& command, const Work& work,
                                            bool& too_long);
    cl_int await_answer(const ListedEvent& event);
    Enqueued launch_in_order(const Command& command, const Work& work, bool& too_long);
    Pacer::Pass admit(const Work& work, const WorkList::Front& front, bool at_once, bool patient);
    Enqueued submit(const Command& command, Pacer::Pass& pass);
    void hand_in(Pacer::Pass& pass, VendorEvent launch);

    Enqueued submit(const Command& command, bool may_block);
    Enqueued call_vendor(const Command& command, bool wants_event, bool block);
    Enqueued list(std::shared_ptr<ListedCommand> command);
    void await_list(WorkList::Ticket ticket, WorkList::IfStalled if_stalled);
    void await_submission(std::span<const Awaited> waits, WorkList::IfStalled if_stalled);
    void complete(Enqueued& command, bool wants_event);
    void outwait_visits();
    void doze(Time soonest_end);
    bool vendor_must_not_block() const;

    static inline thread_local constinit HeadStart head_start_{times::quiet};

    Slice& slice_;
    const dispatch::Vendor& vendor_;
    const dispatch::Quirks& quirks_;
    Pacer& pacer_;
    const unsigned generation_ = os::generation();
    dispatch::Owned<cl_device_id> kept_device_;  // PoCL 3.1's queues do not retain a sub-device
    cl_command_queue queue_;
    // The program's last reference, which listed commands share.
    std::shared_ptr<const VendorQueue> kept_queue_;
    const std::shared_ptr<QueueStream> stream_;
    const std::shared_ptr<WorkList> list_;
    const std::shared_ptr<KernelModel> native_kernels_ = std::make_shared<KernelModel>();

    std::atomic<unsigned> references_{1};
    std::atomic<int> visits_{0};
    std::atomic<bool> let_pass_{false};  // a call, uncounted, since the last cut
    std::atomic<cl_int> failure_{CL_SUCCESS};

    // What is known of the commands in the vendor's queue.
    std::atomic<bool> gated_{false};     // one may be waiting on a user event
    std::atomic<Time> delayed_until_{};  // transfers, or other devices, may hold launches up
    std::atomic<Time> soonest_end_{};    // of the last launch
    std::atomic<bool> flushed_{false};   // by pacing, at some time
    std::atomic<Time> next_flush_{};
    VendorEvent marker_;  // for the thread at the list's front
};

}  // namespace clsplit::partition
