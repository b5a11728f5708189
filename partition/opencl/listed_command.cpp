#include "partition/opencl/listed_command.hpp"

#include <algorithm>

namespace clsplit::partition {

ListedCommand::ListedCommand(Lane& lane, const Command& command, cl_command_type type)
    : lane_(lane.shared_from_this()),
      queue_(lane.kept_queue_),
      event_(std::make_shared<ListedEvent>(lane.vendor_, lane.list_, type)),
      delayed_until_(lane.delayed_until(command.waits)) {
    for (const Awaited& each : command.waits) {
        dependencies_.push_back({VendorEvent::retained(lane.vendor_, each.event),
                                 each.listed != nullptr ? each.listed->shared_from_this() : nullptr,
                                 each.lane != nullptr ? each.lane->shared_from_this() : nullptr,
                                 each.gated});
    }
    waits_.reserve(dependencies_.size());
}

void ListedCommand::submit(const Front& front) {
    cl_int status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    try {
        if (await_submission(front)) status = run(front);
    } catch (const std::bad_alloc&) {
        status = CL_OUT_OF_HOST_MEMORY;
    } catch (const std::exception&) {
        status = CL_OUT_OF_RESOURCES;
    }
    if (status == CL_SUCCESS || event_->settled()) return;
    lane_->failure_ = status;
    event_->refused(status);
}

// False if one of the commands that it waits for was refused, or may have followed one that was.
bool ListedCommand::await_submission(const Front& front) {
    Host& host = lane_->pacer_.host();
    for (Dependency& each : dependencies_) {
        if (each.listed) {
            WorkList& other = *each.listed->list;
            for (Time since = host.now(); !each.listed->settled(); front.sit_out_exit()) {
                if (front.hurried()) other.hurry(each.listed->ticket);
                if (!other.stalled()) since = host.now();
                note_stall(front, other.stalled(), since, false);
                other.await(each.listed->ticket, WorkList::IfStalled::wait,
                            host.now() + times::overdue_poll);
            }
            if (each.listed->refusal() != CL_SUCCESS) return false;
            each.event = each.listed->submission().event;
            each.gated = each.listed->submission().gated;
        }
        if (lane_->is_other_that_failed(each.lane.get())) return false;
        waits_.push_back(each.event.get());
    }
    front.set_stalled(false);
    return true;
}

// An out-of-order queue lets later commands pass a stalled one, and the program may count on that.
void ListedCommand::note_stall(const Front& front, bool stalled, Time since,
                               bool holds_up_itself) const {
    front.set_stalled(stalled);
    if (stalled && !lane_->stream_->in_order() && (holds_up_itself || front.has_followers()) &&
        lane_->pacer_.host().now() > since + times::out_of_order_patience) {
        lane_->list_->hurry(lane_->list_->last());
    }
}

// Returns the event's status, which is above CL_COMPLETE if the command was hurried.
cl_int ListedCommand::outwait(const Front& front, cl_event event, bool gated,
                              bool holds_up_itself) const {
    Host& host = lane_->pacer_.host();
    const Time since = host.now();
    Time freed = since;
    cl_int status = CL_QUEUED;
    while (!front.hurried() && (status = status_of(lane_->vendor_, event)) > CL_COMPLETE) {
        const Time now = host.now();
        const bool on_program = gated && unset_user_events != 0;
        note_stall(front, on_program || now > freed + times::overdue, since, holds_up_itself);
        front.sleep_until(Cadence::next_poll(now, on_program ? since : freed));
        if (on_program) freed = host.now();
    }
    front.set_stalled(false);
    return status;
}

bool ListedCommand::outwait_dependencies(const Front& front, bool only_gated) {
    for (Dependency& each : dependencies_) {
        const bool implied = each.lane == lane_ && lane_->stream_->in_order();
        if (only_gated ? !each.gated : implied) continue;
        if (each.lane && !each.listed) each.lane->stream_->flush();
        if (outwait(front, each.event.get(), each.gated) != CL_COMPLETE) return false;
        each.gated = false;
    }
    return true;
}

// The marker is kept until it has ended, since PoCL may crash on one that fails unheld.
bool ListedCommand::outwait_queue(const Front& front, bool gated) {
    VendorEvent& marker = lane_->marker_;
    const auto passes = [&] {
        lane_->stream_->flush();
        if (outwait(front, marker.get(), gated, true) > CL_COMPLETE) return false;
        lane_->stream_->release({marker.release()});
        return true;
    };
    if (front.hurried() || (marker && !passes())) return false;
    return lane_->apart([&] { return mark_queue(lane_->vendor_, queue_->get(), marker); }) ==
               CL_SUCCESS &&
           passes();
}

bool ListedCommand::outwait_gated(const Front& front) {
    if (unset_user_events != 0 && lane_->gated_.exchange(false) && !outwait_queue(front, true)) {
        lane_->gated_ = true;
        return false;
    }
    return unset_user_events == 0 || outwait_dependencies(front, true);
}

bool ListedCommand::outwait_all(const Front& front) {
    // A piece that waited for a transfer would keep the device from other queues' pieces.
    const bool behind_transfer =
        lane_->stream_->in_order() && lane_->delayed_until_.load() > lane_->pacer_.host().now();
    if (behind_transfer) {
        if (!outwait_queue(front, false)) return false;
        lane_->delayed_until_ = Time();
    }
    if (!outwait_dependencies(front, false)) return false;
    delayed_until_ = {};
    return true;
}

bool ListedCommand::is_gated() const {
    return unset_user_events != 0 &&
           (lane_->gated_ || std::ranges::any_of(dependencies_, &Dependency::gated));
}

cl_int ListedTransfer::run(const Front&) {
    const bool gated = is_gated();
    lane_->note_forwarded(bytes_, std::max(delayed_until_, lane_->delayed_until_.load()), gated);
    cl_event made = nullptr;
    const cl_int status = lane_->apart([&] { return call_(waits_, &made, false); });
    if (status != CL_SUCCESS) return status;
    const Time soonest_end = lane_->stream_->in_order() ? lane_->soonest_end_.load() : Time();
    call_ = nullptr;
    event_->submitted({{lane_->vendor_, made}, gated, soonest_end});
    lane_->stream_->flush();
    return CL_SUCCESS;
}

}  // namespace clsplit::partition
