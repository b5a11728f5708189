// Seeing work end. pacer.cpp lets it in.
#include <algorithm>

#include "partition/core/pacer.hpp"
#include "partition/core/process.hpp"

namespace clsplit::partition {
namespace {

constexpr unsigned fewest_to_time = 16;
constexpr unsigned most_to_time = 4096;

}  // namespace

// A burst is left open for as long as the program may add to it, and ends after the one ahead.
Time Pacer::due_for_look(const Burst& burst) {
    if (&burst == follower() && burst.closed()) return never;
    return burst.sealed() ? burst.next_look() : burst.quiet_at();
}

// Does all that is due, and returns when there may be more.
Time Pacer::step(Lock& lock) {
    for (std::size_t left = current_.size() + stragglers_.size(); left > 0; --left) {
        // Looking lets go of the lock, so the lists are searched afresh each time.
        const auto due = [this, now = host_.now()](const Burst& each) {
            return due_for_look(each) <= now;
        };
        const auto straggler = std::ranges::find_if(stragglers_, due);
        if (straggler != stragglers_.end()) {
            stragglers_.splice(stragglers_.end(), stragglers_, straggler);
            look_at(lock, *straggler);
        } else if (const auto burst = std::ranges::find_if(current_, due);
                   burst != current_.end()) {
            look_at(lock, *burst);
        } else {
            break;
        }
    }

    Time wake = never;
    for (const Burst& burst : stragglers_) wake = std::min(wake, due_for_look(burst));
    for (const Burst& burst : current_) wake = std::min(wake, due_for_look(burst));
    if (Burst* const burst = in_flight()) wake = std::min(wake, burst->turn().keep(host_.now()));
    return wake;
}

// False if another thread has the burst. Otherwise the lock was let go meanwhile.
bool Pacer::look_at(Lock& lock, Burst& burst) {
    const Time asked = host_.now();
    if (!burst.attend(asked)) return false;
    const bool queued = &burst == follower();
    lock.unlock();
    burst.close();
    const bool ended = !queued && burst.look();
    const Time now = host_.now();
    lock.lock();
    Burst* const behind = &burst == in_flight() ? follower() : nullptr;
    if (queued) {
        burst.left_queued();
    } else if (!ended) {
        burst.seen_running(asked, now, cadence_, behind);
    } else {
        const Burst::Outcome outcome = burst.settle(now, cadence_);
        if (behind != nullptr) behind->take_over(outcome);
        retire(burst, outcome, now);
    }
    return true;
}

void Pacer::retire(const Burst& burst, const Burst::Outcome& outcome, Time now) {
    if (outcome.late) policy_.was_late(now);
    device_gives_times_ = outcome.device_gave_times.value_or(device_gives_times_);
    if (outcome.unexplained) {
        // A jump that is rare takes a longer watch to catch.
        to_time_ = next_to_time_ = std::clamp(2 * next_to_time_, fewest_to_time, most_to_time);
    } else if (to_time_ == 0 && next_to_time_ != 0) {
        --next_to_time_;
    }
    for (Bursts* bursts : {&current_, &stragglers_}) {
        bursts->remove_if([&](const Burst& each) { return &each == &burst; });
    }
    ++bursts_ended_;
    sleepers_.wake_all();
}

void Pacer::look_at_overtaken(Lock& lock) {
    for (Burst& burst : stragglers_) burst.look_soon();
    step(lock);
}

void Pacer::rest(Lock& lock, Time until) {
    if (until - host_.now() < times::shortest_sleep) {
        lock.unlock();
        host_.spin_until(host_.now() + times::shortest_spin);
        lock.lock();
        return;
    }
    sleepers_.sleep_until(lock, until);
    if (const Time woke = host_.now(); woke > until) cadence_.overslept(woke - until);
}

void Pacer::sleep_until(Time deadline) {
    const InPacing mark;
    Lock lock(mutex_);
    rest(lock, deadline);
}

void Pacer::wait_for_burst(Time deadline) {
    const InPacing mark;
    Lock lock(mutex_);
    if (current_.empty()) return;
    const Time last_made = newest()->made();
    if (deadline == never) newest()->seal();
    const auto goes_on = [&] {
        const Time now = host_.now();
        return now < deadline && !current_.empty() && in_flight()->made() <= last_made &&
               !in_flight()->overdue(now);
    };
    while (goes_on()) {
        // With no thread waiting for it, the end of a burst that is followed can wait to be seen.
        if (follower() != nullptr) in_flight()->look_soon();
        Time wake = std::min(step(lock), deadline);
        if (follower() != nullptr) wake = std::min(wake, host_.now() + times::longest_trust);
        if (goes_on()) rest(lock, wake);
    }
}

Time Pacer::watched_end(Time soonest_end) {
    const InPacing mark;
    const Lock lock(mutex_);
    const bool is_watched = !current_.empty() && newest()->is_launch_of(soonest_end, cadence_);
    return is_watched ? newest()->likely_end(cadence_) : soonest_end;
}

bool Pacer::has_overdue_work() {
    const InPacing mark;
    const Lock lock(mutex_);
    return !stragglers_.empty() || (in_flight() != nullptr && in_flight()->overdue(host_.now()));
}

bool Pacer::device_is_wanted() {
    const InPacing mark;
    const Lock lock(mutex_);
    return policy_.is_busy(host_.now());
}

std::optional<Estimate> Pacer::estimate(const KernelModel& model, std::uint64_t items) {
    const InPacing mark;
    const Lock lock(mutex_);
    return model.estimate(items);
}

void Pacer::waited(Time since, Time delayed_until) {
    const InPacing mark;
    Lock lock(mutex_);
    if (current_.empty()) return;
    const Time now = host_.now();
    if (now > delayed_until && now - since > times::useless_gap) newest()->held_up(since, now);
    // The program may be about to exit, or to leave the device to others.
    if (follower() != nullptr) look_at(lock, *in_flight());
    Burst* const burst = newest();
    if (burst != nullptr && (burst->sealed() || now >= burst->quiet_at())) look_at(lock, *burst);
}

void Pacer::stream_ends(const Stream& stream) {
    const InPacing mark;
    Lock lock(mutex_);
    const auto unclosed = [&](const Burst& each) { return each.holds(stream) && !each.closed(); };
    for (Bursts* bursts : {&current_, &stragglers_}) {
        const auto burst = std::ranges::find_if(*bursts, unclosed);
        if (burst != bursts->end()) look_at(lock, *burst);
    }
}

void Pacer::stream_is_delayed(const Stream& stream, Time until) {
    const InPacing mark;
    const Lock lock(mutex_);
    Burst* const burst = newest();
    if (burst != nullptr && burst->holds(stream) && !burst->closed()) burst->delay(until);
}

void Pacer::take_news() {
    const InPacing mark;
    const Lock lock(mutex_);
    for (Burst& burst : stragglers_) burst.freed(host_.now());
    if (!stragglers_.empty()) rouse_watcher({});
    sleepers_.wake_all();
}

void Pacer::rouse_watcher(Time by) {
    if (watcher_wakes_ <= by) return;
    watcher_wakes_ = {};
    watcher_.wake_all();
}

// Closing a burst flushes, and may enqueue. While the program is in the driver that is left for
// later, unless another program needs the turn.
bool Pacer::closing_can_wait(Time now) const {
    const auto can_wait = [now](const Burst& burst) {
        return !burst.closed() &&
               (now < burst.quiet_at() + times::look_again || !burst.turn().source().has_peers());
    };
    return std::ranges::any_of(current_, can_wait) || std::ranges::any_of(stragglers_, can_wait);
}

// While the program's threads end their bursts themselves, it looks in ever less often. From exit
// on it leaves them all to those threads.
void Pacer::watch() {
    const InPacing mark;
    Duration leisure = times::quiet;
    std::uint64_t seen = 0;
    Time last_active{};
    while (!exiting()) {
        Lock lock(mutex_);
        Time wake = never;
        if (waiters_.empty()) {
            const std::uint64_t ended = bursts_ended_;
            const InDriver busy;
            const Turnstile::Hold alone(turnstile_, Turnstile::Call::brief, false);
            if (const Time now = host_.now(); !alone && closing_can_wait(now)) {
                wake = now + times::watchers_leisure;
                if (in_flight() != nullptr) wake = std::min(wake, in_flight()->turn().keep(now));
            } else if (!exiting()) {
                wake = step(lock);
            }
            if (bursts_ended_ != ended) leisure = times::quiet;
        }
        const Time now = host_.now();
        const bool others_act = seen != bursts_begun_ || !waiters_.empty();
        seen = bursts_begun_;
        if (others_act) last_active = now;
        if (!waiters_.empty()) {
            wake = now + (in_flight() != nullptr ? times::watchers_leisure : times::look_again);
        } else if (others_act && device_gives_times_ && wake != never) {
            wake = std::max(wake, now + leisure);
            leisure = std::min(2 * leisure, times::watchers_leisure);
        } else if (wake == never && now < last_active + times::linger) {
            wake = now + times::watchers_leisure;
        }
        watcher_wakes_ = std::max(wake, now + times::shortest_poll);
        watcher_.sleep_until(lock, watcher_wakes_);
    }
}

}  // namespace clsplit::partition
