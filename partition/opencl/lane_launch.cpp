// The way of a launch through a lane.
#include "os/cancellation.hpp"
#include "partition/opencl/lane.hpp"
#include "partition/opencl/listed_launch.hpp"

namespace clsplit::partition {

bool Lane::thread_feeds_several() const {
    thread_local const Slice* first = &slice_;
    thread_local bool several = false;
    return several = several || first != &slice_;
}

std::optional<cl_int> Lane::launch_briefly(PacedKernel& kernel, const Geometry& geometry,
                                           const std::function<cl_int()>& call) {
    if (cut_off() || quirks_.single_threaded || unset_user_events != 0 || !kept_queue_ ||
        !stream_->in_order() || slice_.always_uses_twins()) {
        return std::nullopt;
    }
    const os::NoCancellation holds_turn;
    const Visit visit(*this);
    if (!visit) return std::nullopt;
    const Time now = pacer_.host().now();
    const auto pass =
        pacer_.admit_briefly({*stream_, *kernel.model(), geometry.items(),
                              slice_.weight(geometry.groups(), false), delayed_until_},
                             now);
    if (!pass) return std::nullopt;
    head_start_.returns(now);
    head_start_.launched({}, slice_.real().profile.worth_listing, pass->soonest_end);
    soonest_end_.store(pass->soonest_end, std::memory_order_relaxed);
    flushed_.store(true, std::memory_order_relaxed);
    const bool flushes = pass->ran_dry && now >= next_flush_.load();
    if (flushes) next_flush_ = now + times::between_flushes;
    return stream_->apart([&] {
        const cl_int status = call();
        const InPacing mark;
        if (flushes) vendor_.clFlush(queue_);
        return status;
    });
}

Enqueued Lane::launch(const Command& command, const Launch& launch) {
    if (cut_off()) return bypass(command);
    const os::NoCancellation holds_turn;
    PacedKernel& kernel = *launch.kernel;
    const auto runs_whole = [&](std::string_view reason) {
        slice_.governor().note_whole_launch(kernel.name(), reason);
    };
    if (quirks_.single_threaded && unset_user_events != 0) {
        runs_whole("this driver cannot be paced while a user event is unset");
        return forward(command);
    }

    if (!kept_queue_) {
        runs_whole("a queue cannot be paced once the program has released it");
        return forward(command);
    }

    const bool always_twin = slice_.always_uses_twins();
    const std::string* const no_twin = kernel.why_no_twin();
    const bool few_groups = launch.geometry.groups() <= slice_.cores_in_use(false);
    const bool stays_whole = no_twin != nullptr || (few_groups && !always_twin);
    Work work = work_of(kernel.model(), launch.geometry);
    work.may_cut = !stays_whole;
    work.delayed_until = delayed_until(command.waits);

    bool too_long = always_twin;
    if (stays_whole || !always_twin) {
        if (auto enqueued = launch_directly(command, work, too_long)) {
            if (too_long && enqueued->status == CL_SUCCESS)
                runs_whole(no_twin != nullptr ? std::string_view(*no_twin) : too_few_groups);
            return std::move(*enqueued);
        }
    }

    const char* doubt = launch.why_unlistable();
    using Prospect = PacedKernel::Prospect;
    const Prospect prospect =
        doubt == nullptr ? kernel.prospect(launch.geometry, launch.arguments) : Prospect::doubtful;
    if (prospect != Prospect::doubtful) {
        Enqueued enqueued = list(std::make_shared<ListedLaunch>(*this, command, launch));
        if (prospect == Prospect::sure) return enqueued;
        if (const cl_int status = await_answer(*enqueued.listed); status != CL_SUCCESS)
            return Enqueued::refused(status);
        kernel.accepted(launch.geometry, launch.arguments);
        return enqueued;
    }
    work.may_cut = false;
    Enqueued enqueued = launch_in_order(command, work, too_long);
    if (enqueued.status != CL_SUCCESS) return enqueued;
    if (doubt == nullptr) kernel.accepted(launch.geometry, launch.arguments);
    if (too_long) {
        runs_whole(doubt != nullptr
                       ? doubt
                       : "only the driver could say whether its sizes and arguments are valid");
    }
    return enqueued;
}

// The vendor's answer to a listed launch, or to its first piece.
cl_int Lane::await_answer(const ListedEvent& event) {
    while (!event.settled() && !event.begun()) {
        list_->await(event.ticket, WorkList::IfStalled::hurry,
                     pacer_.host().now() + times::longest_poll);
    }
    if (!event.settled() || event.refusal() == CL_SUCCESS) return CL_SUCCESS;
    take_failure();
    return event.refusal();
}

Enqueued Lane::launch_native(const Command& command) {
    if (cut_off() || (quirks_.single_threaded && unset_user_events != 0)) return forward(command);
    const os::NoCancellation holds_turn;
    const Work work = work_of(native_kernels_, {});
    bool too_long = false;
    auto enqueued = launch_directly(command, work, too_long);
    return enqueued ? std::move(*enqueued) : launch_in_order(command, work, too_long);
}

Work Lane::work_of(const std::shared_ptr<KernelModel>& model, const Geometry& geometry) const {
    return {.stream = stream_,
            .turns = slice_.governor(),
            .model = model,
            .items = geometry.items(),
            .weight = slice_.weight(geometry.groups(), false),
            .huge = geometry.items() > huge_per_core * slice_.cores_in_use(false),
            .delayed_until = delayed_until_};
}

// Nothing, if the launch is to be cut or its thread should not wait.
std::optional<Enqueued> Lane::launch_directly(const Command& command, const Work& work,
                                              bool& too_long) {
    const Time began = pacer_.host().now();
    head_start_.returns(began);
    const bool hasty = !quirks_.single_threaded && (thread_feeds_several() || InCallback::here() ||
                                                    head_start_.is_needed(began));
    if (!list_->empty() || !all_submitted(command.waits) || is_gated(command.waits))
        return std::nullopt;

    Time deadline = never;
    bool held = false;
    const auto patience = [&](Pacer::Obstacle obstacle, Time now) {
        held = !hasty;
        deadline = obstacle == Pacer::Obstacle::turn
                       ? never
                       : std::min(deadline, now + times::callers_patience);
        return !hasty && obstacle != Pacer::Obstacle::straggler && now < deadline;
    };
    Pacer::Pass pass = pacer_.admit(work, std::cref(patience));
    if (pass.verdict != Pacer::Pass::Verdict::go) return std::nullopt;
    head_start_.launched(held ? pacer_.host().now() - began : Duration::zero(),
                         slice_.real().profile.worth_listing, pass.soonest_end);
    const Visit visit(*this);
    if (!visit) return std::nullopt;
    too_long = too_long || pass.too_long;
    return submit(command, pass);
}

// For a launch that only the program's own call can make.
Enqueued Lane::launch_in_order(const Command& command, const Work& work, bool& too_long) {
    head_start_.forget();
    await_submission(command.waits, WorkList::IfStalled::hurry);
    Enqueued enqueued;
    const auto in_turn = [&](const WorkList::Front& front) {
        const bool gated = is_gated(command.waits);
        if (gated) note_gated();
        Pacer::Pass pass = admit(work, front, gated || InCallback::here(), false);
        too_long = too_long || pass.too_long;
        enqueued = submit(command, pass);
        enqueued.gated = gated;
    };
    list_->run_in_order(in_turn, WorkList::IfStalled::hurry);
    return enqueued;
}

// For the thread at the list's front. One that is not `patient` does not wait behind overdue work.
Pacer::Pass Lane::admit(const Work& work, const WorkList::Front& front, bool at_once,
                        bool patient) {
    const auto patience = [&](Pacer::Obstacle obstacle, Time) {
        const bool stalled = obstacle == Pacer::Obstacle::straggler;
        front.set_stalled(stalled);
        at_once = stalled && !patient;
        return !at_once && !front.hurried() && !front.must_rest();
    };
    while (!at_once && !front.hurried()) {
        Pacer::Pass pass = pacer_.admit(work, std::cref(patience));
        if (pass.verdict != Pacer::Pass::Verdict::gave_up) {
            front.set_stalled(false);
            return pass;
        }
        front.sit_out_exit();
    }
    if (slice_.may_cut()) {
        slice_.governor().warn(
            "launches were not kept to bursts, because the program needed the driver to have them "
            "at once");
    }
    return pacer_.admit_loose(work);
}

Enqueued Lane::submit(const Command& command, Pacer::Pass& pass) {
    const bool fenced_by_event = pass.wants_fence() && stream_->fences_with_events();
    Enqueued enqueued = call_vendor(command, command.wants_event || fenced_by_event, false);
    if (enqueued.status != CL_SUCCESS) return enqueued;
    enqueued.soonest_end = pass.soonest_end;
    hand_in(pass, command.wants_event ? enqueued.event : std::move(enqueued.event));
    return enqueued;
}

void Lane::hand_in(Pacer::Pass& pass, VendorEvent launch) {
    soonest_end_.store(pass.soonest_end, std::memory_order_relaxed);
    flushed_.store(true, std::memory_order_relaxed);
    pass.submitted(pass.wants_fence() ? stream_->fence_at(std::move(launch)) : Fence());
    // Nobody else may call such a driver to see the launch end.
    if (quirks_.single_threaded) pacer_.wait_for_burst(never);
}

}  // namespace clsplit::partition
