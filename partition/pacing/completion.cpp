#include "partition/pacing/completion.hpp"

#include <algorithm>
#include <cstring>

#include "partition/pacing/callbacks.hpp"
#include "partition/pacing/pacer.hpp"
#include "partition/pacing/process_state.hpp"

namespace clsplit::partition {
namespace {

void announce(Completion::Callback callback, cl_int awaited, cl_int status) {
    callbacks::post(
        [callback = std::move(callback), told = status < 0 ? status : awaited] { callback(told); });
}

}  // namespace

void Completion::wait() {
    if (ended()) return;
    Pacer::Lock lock(pacer_);
    pacer_.drive(lock, [this] { return ended(); });
}

void Completion::notify_at(cl_int status, Callback callback) {
    // A driver that can bear no second thread could not bear the callback's calls from one either.
    if (!pacer_.has_thread() && ended()) {
        return callbacks::deliver(
            [callback = std::move(callback), told = status_ < 0 ? this->status() : status] {
                callback(told);
            });
    }
    {
        const std::lock_guard lock(mutex_);
        if (status_ <= status) {
            announce(std::move(callback), status, status_);
        } else {
            callbacks_.emplace_back(status, std::move(callback));
        }
    }
    watch();
    if (!pacer_.has_thread()) callbacks::catch_up();
}

void Completion::watch() {
    if (!ended() && (!watched_.exchange(true) || exiting())) pacer_.hurry();
}

cl_event Completion::gate(cl_command_queue waiter, cl_int& error) {
    const std::lock_guard lock(mutex_);
    if (!gate_) {
        gate_ = {vendor_, vendor_.clCreateUserEvent(context_, &error)};
        if (!gate_) return nullptr;
        if (ended()) open_gate(vendor_, gate_.get(), status_);
    }
    if (!ended() && std::ranges::count(gated_queues_, waiter, &VendorQueue::get) == 0) {
        gated_queues_.push_back(VendorQueue::retained(vendor_, waiter));
    }
    return gate_.get();
}

void Completion::note_follower(const VendorEvent& command) {
    if (!vendor_.quirks.failure_needs_event) return;
    const std::lock_guard lock(mutex_);
    if (!ended()) followers_.push_back(command);
}

cl_int Completion::profile(cl_profiling_info moment, size_t size, void* value,
                           size_t* size_out) const {
    if (status() != CL_COMPLETE || !first_piece_) return CL_PROFILING_INFO_NOT_AVAILABLE;
    const cl_int status =
        vendor_.clGetEventProfilingInfo(first_piece_.get(), moment, size, value, size_out);
    const bool is_end =
        moment == CL_PROFILING_COMMAND_END || moment == CL_PROFILING_COMMAND_COMPLETE;
    if (status == CL_SUCCESS && is_end && value != nullptr) {
        cl_ulong stamp = 0;
        std::memcpy(&stamp, value, sizeof stamp);
        stamp += static_cast<cl_ulong>(later_pieces_.count());
        std::memcpy(value, &stamp, sizeof stamp);
    }
    return status;
}

void Completion::add_piece(const VendorEvent& event, Duration took) {
    if (first_piece_) {
        later_pieces_ += took;
    } else {
        first_piece_ = event;
    }
}

void Completion::advance(cl_int status) {
    const std::lock_guard lock(mutex_);
    if (ended()) return;
    status_ = status;
    for (const cl_int stage : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
        for (auto& [awaited, callback] : callbacks_) {
            if (awaited == stage && status <= stage && callback) {
                announce(std::exchange(callback, nullptr), awaited, status);
            }
        }
    }
    if (!ended() || (!gate_ && followers_.empty())) return;

    if (gate_) open_gate(vendor_, gate_.get(), status);
    // The program's own flush may have come too early: Clover's skips commands that still wait.
    for (const VendorQueue& queue : gated_queues_) vendor_.clFlush(queue.get());
    // A command can fail before those ahead of it end, and each will still visit its event. So a
    // failed one is kept for good.
    for (const VendorEvent& follower : followers_) {
        if (status_of(vendor_, follower.get()) < 0) vendor_.clRetainEvent(follower.get());
    }
    // Letting go of a queue can wait for its other commands, which the pacer must not.
    callbacks::post([queues = std::move(gated_queues_), events = std::move(followers_)] {});
}

}  // namespace clsplit::partition
