// Commands that do not compute, waits, and the life of a lane. lane_launch.cpp has launches.
#include "partition/opencl/lane.hpp"

#include <algorithm>

#include "os/cancellation.hpp"
#include "partition/opencl/few.hpp"
#include "partition/opencl/listed_command.hpp"

namespace clsplit::partition {
namespace {

using IfStalled = WorkList::IfStalled;

// Smaller transfers hold no launch up for long. The rate is a slow bus's.
constexpr std::size_t brief_transfer = 256 << 10;
constexpr double nanoseconds_a_byte = 0.5;

}  // namespace

bool wait_would_stall_lists(const RealDevice& device, cl_event event) {
    return device.profile.quirks.waits_lock_driver && WorkList::any_listed() &&
           status_of(*device.vendor, event) > CL_COMPLETE;
}

Lane::Lane(Pacer& pacer, Slice& slice, cl_device_id device, cl_command_queue queue, bool in_order)
    : slice_(slice),
      vendor_(*slice.real().vendor),
      quirks_(slice.real().profile.quirks),
      pacer_(pacer),
      queue_(queue),
      kept_queue_(std::make_shared<VendorQueue>(vendor_, queue)),
      stream_(
          std::make_shared<QueueStream>(slice.real(), pacer.turnstile(), kept_queue_, in_order)),
      list_(std::make_shared<WorkList>(pacer)) {
    thread_feeds_several();
    if (device != slice.real().id) kept_device_ = decltype(kept_device_)::retained(vendor_, device);
}

Enqueued Lane::forward(const Command& command) {
    if (cut_off()) return bypass(command);
    const auto directly = [&]() -> std::optional<Enqueued> {
        if (!list_->empty() || !all_submitted(command.waits)) return std::nullopt;
        if (command.blocking && stream_->in_order()) doze(soonest_end_);
        if (const Visit visit(*this); visit) return submit(command, true);
        return std::nullopt;
    };
    if (auto enqueued = directly()) return std::move(*enqueued);

    auto listable = command.to_list ? command.to_list() : std::nullopt;
    if (listable && !command.blocking && !quirks_.single_threaded && kept_queue_) {
        const bool staged =
            quirks_.stages_writes && command.reads_host && command.bytes <= brief_transfer;
        if (!staged || !list_->await(list_->last(), IfStalled::give_up) ||
            !all_submitted(command.waits)) {
            return list(std::make_shared<ListedTransfer>(*this, command, std::move(*listable)));
        }
    }

    // Only a call that is sure to block natively too may wait for a list that has stalled.
    const bool patient = listable && command.blocking && stream_->in_order();
    const IfStalled if_stalled = patient ? IfStalled::wait : IfStalled::hurry;
    await_submission(command.waits, if_stalled);
    await_list(list_->last(), if_stalled);
    if (auto enqueued = directly()) return std::move(*enqueued);

    Enqueued enqueued;
    list_->run_in_order([&](const auto&) { enqueued = submit(command, false); }, if_stalled);
    if (command.blocking) complete(enqueued, command.wants_event);
    return enqueued;
}

// A command that passed those in the list would compute on stale data.
Enqueued Lane::bypass(const Command& command) {
    if (!list_->empty()) return Enqueued::refused(CL_OUT_OF_RESOURCES);
    return call_vendor(command, command.wants_event, command.blocking);
}

// Where it may not block, a blocking command is left for complete().
Enqueued Lane::submit(const Command& command, bool may_block) {
    const bool block = command.blocking && may_block && !vendor_must_not_block();
    const bool gated = is_gated(command.waits);
    const Time began = pacer_.host().now();
    note_forwarded(command.bytes, delayed_until(command.waits), gated);
    Enqueued enqueued =
        call_vendor(command, command.wants_event || command.blocking != block, block);
    enqueued.gated = gated;
    if (stream_->in_order()) enqueued.soonest_end = soonest_end_;
    if (block && enqueued.status == CL_SUCCESS) {
        end_wait(began);
        enqueued.status = take_failure();
    } else if (command.blocking && may_block) {
        complete(enqueued, command.wants_event);
    } else if (quirks_.stages_writes && command.bytes != 0 &&
               pacer_.host().now() > began + times::quiet) {
        end_wait(began);  // the driver has waited for the queue, unasked
    }
    return enqueued;
}

Enqueued Lane::call_vendor(const Command& command, bool wants_event, bool block) {
    Few<cl_event> waits(command.waits.size());
    for (std::size_t place = 0; place < command.waits.size(); ++place) {
        const Awaited& each = command.waits[place];
        const ListedEvent* const listed = each.listed;
        if ((listed != nullptr && (!listed->settled() || listed->refusal() != CL_SUCCESS)) ||
            is_other_that_failed(each.lane)) {
            return Enqueued::refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        waits[place] = listed != nullptr ? listed->submission().event.get() : each.event;
    }
    cl_event event = nullptr;
    Enqueued enqueued;
    enqueued.status = apart(
        [&] { return command.call(waits.all(), wants_event ? &event : nullptr, block); }, block);
    if (enqueued.status == CL_SUCCESS) enqueued.event = {vendor_, event};
    return enqueued;
}

void Lane::complete(Enqueued& command, bool wants_event) {
    if (command.status != CL_SUCCESS) return;
    const Time began = begin_wait(command.event.get(), command.soonest_end);
    command.status = apart([&] { return wait_out(vendor_, command.event.get()); }, true);
    end_wait(began);
    if (command.status == CL_SUCCESS) command.status = take_failure();
    if (!wants_event) command.event = {};
}

Enqueued Lane::list(std::shared_ptr<ListedCommand> command) {
    Enqueued enqueued;
    enqueued.listed = command->event();
    flushed_ = true;
    head_start_.forget();
    keep_ahead_of_drivers_exit();
    flush();  // which leaves that to the list from now on
    enqueued.listed->ticket =
        list_->add([command = std::move(command)](const auto& front) { command->submit(front); });
    // Such a driver is never called from two threads at once.
    if (quirks_.single_threaded) list_->await(enqueued.listed->ticket, IfStalled::wait);
    return enqueued;
}

// One that lasts is blocking, and so is in the vendor's queue by then. Calls that were let pass
// before a limit arrived are not counted, for speed, and so are all given that long.
void Lane::outwait_visits() {
    const Time began = pacer_.host().now();
    const bool uncounted = let_pass_.exchange(false);
    for (Time now = began; (uncounted || visits_ != 0) && now < began + times::programs_call;
         now = pacer_.host().now()) {
        pacer_.sleep_until(Cadence::next_poll(now, began));
    }
}

bool Lane::is_gated(std::span<const Awaited> waits) {
    if (unset_user_events == 0) {
        if (gated_.load(std::memory_order_relaxed)) gated_ = false;
        return false;
    }
    return gated_ || std::ranges::any_of(waits, [](const Awaited& each) {
               return each.listed != nullptr
                          ? each.listed->settled() && each.listed->submission().gated
                          : each.gated;
           });
}

Time Lane::delayed_until(std::span<const Awaited> waits) const {
    Time until = delayed_until_;
    for (const Awaited& each : waits) {
        if (each.lane == nullptr) continue;
        const bool same_device = &each.lane->pacer_ == &pacer_;
        until = std::max(until, same_device ? each.lane->delayed_until_.load()
                                            : pacer_.host().now() + times::overdue);
    }
    return until;
}

void Lane::note_forwarded(std::size_t bytes, Time waits_until, bool gated) {
    if (gated) note_gated();
    if (bytes > brief_transfer) {
        // The rate is pessimistic, so a stream of transfers must not add up without end.
        const Time now = pacer_.host().now();
        const Duration takes = scaled(
            Duration(1),
            nanoseconds_a_byte * static_cast<double>(std::min<std::uint64_t>(bytes, 1ULL << 40)));
        waits_until =
            std::max(waits_until, std::min(std::max(waits_until, now) + takes, now + 4 * takes));
        if (paced()) pacer_.stream_is_delayed(*stream_, waits_until);
    }
    delayed_until_.store(waits_until, std::memory_order_relaxed);
}

void Lane::note_gated() {
    const os::NoCancellation holds_turn;
    if (!gated_.exchange(true)) pacer_.stream_ends(*stream_);
}

bool Lane::vendor_must_not_block() const {
    return (quirks_.finish_locks_queue && paced()) ||
           (quirks_.waits_lock_driver && WorkList::any_listed());
}

void Lane::await_submission(std::span<const Awaited> waits, IfStalled if_stalled) {
    for (const Awaited& each : waits) {
        if (each.listed != nullptr) each.listed->list->await(each.listed->ticket, if_stalled);
    }
}

void Lane::await_list(WorkList::Ticket ticket, IfStalled if_stalled) {
    const bool lends_thread =
        quirks_.waits_compute && if_stalled == IfStalled::wait && stream_->in_order();
    if (!lends_thread) return static_cast<void>(list_->await(ticket, if_stalled));
    while (!list_->await(ticket, if_stalled, pacer_.host().now() + times::look_again)) {
        const auto queue = stream_->queue();
        if (list_->stalled() && queue) vendor_.clFinish(queue->get());
    }
}

bool Lane::await_submission(const ListedEvent& event) {
    if (!cut_off()) await_list(event.ticket, IfStalled::wait);
    return event.settled() && event.refusal() == CL_SUCCESS;
}

// Where the vendor's wait would spin, most of it is slept here.
void Lane::doze(Time soonest_end) {
    const Time now = pacer_.host().now();
    head_start_.returns(now);
    if (!quirks_.waits_spin || !paced()) return;
    const Time wake = pacer_.watched_end(soonest_end) - times::most_oversleep;
    if (wake - now < times::shortest_doze) return;
    const os::NoCancellation holds_turn;
    if (list_->empty()) stream_->flush();
    pacer_.wait_for_burst(wake);
}

Time Lane::begin_wait(cl_event event, Time soonest_end) {
    if (cut_off()) return {};
    doze(soonest_end);
    const Time began = pacer_.host().now();
    const auto polls = [&] {
        return event != nullptr && wait_would_stall_lists(slice_.real(), event);
    };
    if (list_->empty() && polls()) stream_->flush();
    while (polls()) {
        // A poll that slept would cost a run of transfers 7% of their speed.
        if (const Time now = pacer_.host().now();
            now < delayed_until_.load() && now < began + times::longest_trust) {
            pacer_.host().spin_until(now + times::shortest_spin);
        } else {
            pacer_.sleep_until(Cadence::next_poll(now, began));
        }
    }
    return began;
}

void Lane::end_wait(Time began) {
    if (cut_off() || !paced()) return;
    const os::NoCancellation holds_turn;
    head_start_.waited(pacer_.host().now());
    pacer_.waited(began, gated_ ? never : delayed_until_.load());
}

// The list flushes what it submits.
cl_int Lane::flush() {
    return list_->empty() ? apart([this] { return vendor_.clFlush(queue_); }) : CL_SUCCESS;
}

cl_int Lane::finish() {
    if (cut_off() && !list_->empty()) return CL_OUT_OF_RESOURCES;
    await_list(list_->last(), IfStalled::wait);
    VendorEvent marker;
    const bool by_marker = vendor_must_not_block() || (quirks_.finish_skips_flushed && flushed_);
    cl_int status =
        by_marker ? apart([&] { return mark_queue(vendor_, queue_, marker); }) : CL_SUCCESS;
    if (status != CL_SUCCESS) return status;
    const Time began = begin_wait(marker.get(), soonest_end_);
    const auto wait = [&] {
        return marker && quirks_.finish_skips_flushed ? wait_out(vendor_, marker.get())
                                                      : vendor_.clFinish(queue_);
    };
    status = apart(wait, true);
    end_wait(began);
    delayed_until_.store(Time(), std::memory_order_relaxed);
    const cl_int failure = take_failure();
    return failure != CL_SUCCESS ? failure : status;
}

void Lane::submit_list(bool now) {
    if (cut_off()) return;
    const WorkList::Ticket last = list_->last();
    if (now) list_->hurry(last);
    list_->await(last, IfStalled::hurry);
    // On a driver with one thread a flush runs the commands, or blocks behind a user event.
    if (paced() && !quirks_.single_threaded && list_->empty()) stream_->flush();
}

void Lane::take_news() {
    if ((paced() || !list_->empty()) && !cut_off()) list_->take_news();
}

cl_int Lane::retain() {
    const cl_int status = vendor_.clRetainCommandQueue(queue_);
    if (status == CL_SUCCESS) ++references_;
    return status;
}

// On some drivers the last release waits for the queue's commands, and programs come to rely on it.
cl_int Lane::release() {
    if (--references_ != 0 || !kept_queue_) return vendor_.clReleaseCommandQueue(queue_);
    if (cut_off()) return CL_SUCCESS;
    const os::NoCancellation holds_turn;
    if (!exiting()) list_->await(list_->last(), IfStalled::give_up);
    list_->close();
    pacer_.stream_ends(*stream_);
    kept_queue_.reset();
    return CL_SUCCESS;
}

}  // namespace clsplit::partition
