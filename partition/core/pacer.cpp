// Letting work in. pacer_watch.cpp sees it end.
#include "partition/core/pacer.hpp"

#include <algorithm>
#include <map>

#include "os/fork.hpp"
#include "partition/core/process.hpp"

namespace clsplit::partition {
namespace {

// A launch this little over a burst that clsplit chose is not worth a second submission.
constexpr double tolerated_overrun = 1.2;

bool is_too_long(const Work& work, const std::optional<Estimate>& cost, const Grant& grant) {
    if (!grant.cuts || work.cut) return false;
    if (!cost) return work.huge;
    const Duration limit =
        grant.hard ? grant.length : scaled(work.model->planner.limit(grant), tolerated_overrun);
    // Under CUDA, only a launch that is cut can keep to a slice's units.
    const bool spared = grant.only_watches && work.weight <= 1;
    return cost->size_under(grant) > std::max(limit, spared ? grant.longest() : limit);
}

// Chooses the size of a cut launch's next piece.
Burst::Entry plan_piece(const Work& work, const Grant& grant) {
    Cut& cut = *work.cut;
    Burst::Entry entry{.cost = std::nullopt, .rows = cut.rows_left, .timed = true, .alone = true};
    if (cut.forced_pieces != 0) {
        const std::uint64_t pieces_left = cut.forced_pieces - cut.pieces;
        entry.rows = (cut.rows_left + pieces_left - 1) / pieces_left;
    } else if (grant.cuts) {
        PiecePlanner& planner = work.model->planner;
        if (cut.pieces == 0) {
            const auto cost = work.model->estimate(work.items);
            const auto rows = static_cast<Duration::rep>(cut.rows_left);
            planner.begin(cost ? std::optional(cost->worst / rows) : std::nullopt, grant,
                          cut.parts);
        }
        entry.rows = planner.next(cut.rows_left, grant);
        const Duration expected = planner.expected(entry.rows);
        if (expected != Duration::zero()) entry.cost = {expected, expected, expected};
    }
    return entry;
}

}  // namespace

// A thread's place among those that wait. A cut launch goes on before another begins, as it would
// natively, so that the first one's transfers can overlap the second.
class Pacer::InLine {
public:
    InLine(Pacer& pacer, const Work& work) : waiter{&work}, pacer_(pacer) {
        auto& line = pacer.waiters_;
        const auto begins = [](const Waiter* other) {
            return other->work->cut && other->work->cut->pieces == 0;
        };
        const bool goes_on = work.cut && work.cut->pieces != 0;
        line.insert(goes_on ? std::ranges::find_if(line, begins) : line.end(), &waiter);
    }
    InLine(const InLine&) = delete;
    InLine& operator=(const InLine&) = delete;
    ~InLine() {
        std::erase(pacer_.waiters_, &waiter);
        if (!pacer_.waiters_.empty()) pacer_.sleepers_.wake_all();
    }

    Waiter waiter;

private:
    Pacer& pacer_;
};

Pacer& Pacer::of(const std::string& device, const dispatch::Profile& profile) {
    static auto& host = *new Host;
    static auto& mutex = *new std::mutex;
    static auto& pacers = *new std::map<std::tuple<unsigned, std::string, bool>, Pacer>;
    const std::lock_guard lock(mutex);
    const std::tuple key(os::generation(), device, profile.quirks.single_threaded);
    return pacers.try_emplace(key, host, profile).first->second;
}

Pacer::Pacer(Host& host, const dispatch::Profile& profile)
    : host_(host),
      has_watcher_(!profile.quirks.single_threaded),
      turnstile_(host),
      sleepers_(host, 2),
      burst_memory_({.max_blocks_per_chunk = 4, .largest_required_pool_block = 2 * sizeof(Burst)}),
      policy_(profile.bursts),
      device_gives_times_(!profile.quirks.callbacks_lock_event),
      watcher_(host, 1) {
    waiters_.reserve(16);
}

Grant Pacer::grant_for(const Work& work, Time now) const {
    return policy_.grant(now, work.turns.burst_setting(), device_gives_times_);
}

Burst::Entry Pacer::plan(const Work& work, const Grant& grant) const {
    if (work.cut) return plan_piece(work, grant);
    Burst::Entry entry{.cost = work.model->estimate(work.items)};
    const bool doubted = to_time_ != 0;
    entry.timed =
        work.model->due_for_timing(work.items) || doubted || entry.cost->is_always_timed(grant);
    // Without the device's times, only a burst of its own shows what a launch costs.
    entry.alone = !entry.cost || (doubted && !device_gives_times_);
    return entry;
}

// Work in the same in-order stream that nothing would be gained by passing. The rest of its burst
// does not count, since a kernel in another stream may be waiting for this very work.
std::optional<Pacer::Obstacle> Pacer::ahead_in_stream(const Work& work, Time now) {
    if (!work.stream->in_order()) return std::nullopt;
    const auto in_stream = [&](const Burst& burst) { return burst.runs_in(*work.stream); };
    const auto straggler = std::ranges::find_if(stragglers_, in_stream);
    const Burst* const burst = straggler != stragglers_.end() ? &*straggler : in_flight();
    if (burst == nullptr || !in_stream(*burst)) return std::nullopt;
    if (burst->overdue(now)) return Obstacle::straggler;
    return burst != in_flight() ? std::optional(Obstacle::burst) : std::nullopt;
}

// Waiting for a burst's end idles the device, and costs a thread its lead. That buys nothing while
// no frame is waiting, no other program has a turn to come, and no time will be owed.
bool Pacer::may_follow(const Work& work, const Grant& grant, const Burst::Entry& entry, Time now) {
    return grant.only_watches && current_.size() == 1 && stragglers_.empty() &&
           in_flight()->may_be_followed(work, entry, now, cadence_) && work.turns.has_all_time();
}

bool Pacer::comes_first(const Waiter& waiter, bool in_own_slice) const {
    return &waiter == *std::ranges::find_if(waiters_, [&](const Waiter* other) {
        return other == &waiter || (!other->behind_straggler &&
                                    (!in_own_slice || &other->work->turns == &waiter.work->turns));
    });
}

std::optional<Pacer::BriefPass> Pacer::admit_briefly(const BriefWork& work, Time now) {
    const InPacing mark;
    const Lock lock(mutex_);
    Burst* const burst = newest();
    if (burst == nullptr || to_time_ != 0 || !stragglers_.empty()) return std::nullopt;
    const bool ran_dry = burst->ran_dry(now);
    if (!burst->add_briefly(work, now)) return std::nullopt;
    return BriefPass{{burst, {}},
                     burst->soonest_end(cadence_),
                     burst->likely_end(cadence_),
                     burst->has_one_stream(),
                     ran_dry};
}

Pacer::Pass Pacer::admit(const Work& work, const Patience& patience) {
    const InPacing mark;
    Pass pass = await_room(work, patience);
    if (pass.scouts_) scout(*work.stream);
    return pass;
}

// A frame that began as the last burst ended needs the device once more to finish. Work that is
// queued by then goes first, so the frame would wait for two bursts. A fence waits out the frame in
// that work's place.
void Pacer::scout(Stream& stream) {
    const Fence fence = stream.mark_others();
    if (!fence) return;
    const Time began = host_.now();
    for (Time now = began; !stream.has_ended(fence) && now < began + times::longest_intrusion;
         now = host_.now()) {
        sleep_until(now < began + times::spin_margin ? now : Cadence::next_poll(now, began));
    }
    stream.release(fence);
}

Pacer::Pass Pacer::await_room(const Work& work, const Patience& patience) {
    Lock lock(mutex_);
    // What they owe is paid before the next burst. Paid during it, the debt could keep out the very
    // kernel that this one waits for, and so grow without end.
    if (!stragglers_.empty()) look_at_overtaken(lock);
    InLine place(*this, work);
    for (bool asked = false;;) {
        const Time now = host_.now();
        const Grant grant = grant_for(work, now);
        const Burst::Entry entry = plan(work, grant);
        if (work.may_cut && is_too_long(work, entry.cost, grant)) return Pass(Pass::Verdict::cut);

        Obstacle obstacle = Obstacle::turn;
        Time wake = now + times::look_again;
        Burst* const burst = in_flight();
        const auto ahead = ahead_in_stream(work, now);
        place.waiter.behind_straggler = ahead.has_value();
        if (ahead) {
            obstacle = *ahead;
        } else if (burst != nullptr && !burst->overdue(now)) {
            if (newest()->has_room(work, entry, now)) return {*this, *newest(), work, entry, now};
            if (comes_first(place.waiter, false) && may_follow(work, grant, entry, now)) {
                if (!burst->closed() && look_at(lock, *burst)) continue;
                if (burst->fenced() && work.turns.request_turn(now, entry.cost->likely) <= now)
                    return start_burst(work, grant, entry, now, false);
            }
            obstacle = Obstacle::burst;
        } else if (burst != nullptr && burst->looked_at_since(now - 2 * times::overdue_poll)) {
            stragglers_.splice(stragglers_.end(), current_);
            continue;
        } else if (burst != nullptr) {
            obstacle = Obstacle::burst;
        } else if (comes_first(place.waiter, true)) {
            // A paused program must still be able to leave.
            const Duration expected = entry.cost ? entry.cost->likely : Duration::zero();
            wake = exiting() ? now : work.turns.request_turn(now, expected);
            if (wake <= now) return start_burst(work, grant, entry, now, false);
            asked = true;
        }

        if (!patience(obstacle, now)) {
            if (asked && burst == nullptr) work.turns.withdraw();
            return Pass(Pass::Verdict::gave_up);
        }
        if (comes_first(place.waiter, false)) {
            if (burst != nullptr && !ahead) burst->seal();
            const std::uint64_t ended = bursts_ended_;
            wake = std::min(wake, step(lock));
            if (bursts_ended_ != ended) continue;
        }
        rest(lock, wake);
    }
}

Pacer::Pass Pacer::admit_loose(const Work& work) {
    const InPacing mark;
    Lock lock(mutex_);
    while (true) {
        const Time now = host_.now();
        const Grant grant = grant_for(work, now);
        Burst::Entry entry{.cost = work.model->estimate(work.items), .timed = true};
        if (work.cut) entry = {.cost = std::nullopt, .rows = work.cut->rows_left, .timed = true};
        for (Burst& burst : stragglers_) {
            if (burst.has_room(work, entry, now)) return {*this, burst, work, entry, now};
        }
        Burst* const burst = in_flight();
        if (burst != nullptr && burst->overdue(now)) burst->overtaken(now);
        // While its own slice has the device, nothing is owed.
        const bool has_turn = burst != nullptr && &burst->turn().source() == &work.turns;
        const Time wake = has_turn || exiting() ? now : work.turns.request_turn(now, {});
        if (wake <= now) return start_burst(work, grant, entry, now, true);
        rest(lock, std::min(wake, step(lock)));
    }
}

Pacer::Pass Pacer::start_burst(const Work& work, const Grant& grant, const Burst::Entry& entry,
                               Time now, bool loose) {
    if (has_watcher_ && !watcher_started_) {
        host_.start_thread("clsplit-watcher", [this] { watch(); });
        watcher_started_ = true;
    }
    for (Burst& straggler : stragglers_) straggler.overtaken(now);
    Burst& burst = (loose ? stragglers_ : current_)
                       .emplace_back(work.turns, grant, cadence_.fit(), now, loose);
    if (!stragglers_.empty()) burst.runs_beside_another();
    if (&burst == follower()) burst.follow(*in_flight(), cadence_);
    ++bursts_begun_;
    if (grant.cuts) work.turns.note_burst(grant.length);
    rouse_watcher(now + times::look_again);
    Pass pass(*this, burst, work, entry, now);
    pass.scouts_ = grant.busy && entry.cost && entry.cost->likely > scaled(grant.length, 1.5) &&
                   stragglers_.empty() && work.delayed_until <= now;
    return pass;
}

Pacer::Pass::Pass(Pacer& pacer, Burst& burst, const Work& work, const Burst::Entry& entry, Time now)
    : verdict(Verdict::go),
      rows(entry.rows),
      too_long(is_too_long(work, entry.cost, burst.grant())),
      stream_(work.stream.get()),
      flushes_(!burst.loose() && (burst.ran_dry(now) || !burst.holds(*work.stream))) {
    const bool more_pieces = work.cut && entry.rows != work.cut->rows_left;
    fence_ = burst.add(work, entry, now);
    flushes_ = flushes_ || burst.sealed();
    // Without the device's times, when it is seen to end is the measurement.
    const bool watched = !pacer.device_gives_times_ || !burst.predictable();
    burst_ = {&burst, Leave{watched && burst.sealed() && !more_pieces ? &pacer : nullptr}};
    if (!burst.loose()) {
        soonest_end = burst.soonest_end(pacer.cadence_);
        likely_end = burst.likely_end(pacer.cadence_);
        ends_are_its_streams = burst.has_one_stream();
    }
    if (work.cut) {
        earlier_pieces = work.cut->spent;
        pieces_in_flight = work.cut->pieces - work.cut->ended;
        ++work.cut->pieces;
    }
    if (pacer.to_time_ != 0) --pacer.to_time_;
}

void Pacer::Pass::submitted(Fence fence) {
    if (fence_ != nullptr) *fence_ = fence;
    const InPacing mark;
    if (flushes_) stream_->flush();
    burst_.reset();
}

void Pacer::Pass::Leave::operator()(Burst* burst) const {
    burst->submitted();
    if (to_rouse == nullptr) return;
    const InPacing mark;
    const Lock lock(to_rouse->mutex_);
    to_rouse->rouse_watcher({});
}

}  // namespace clsplit::partition
