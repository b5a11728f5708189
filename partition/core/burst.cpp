#include "partition/core/burst.hpp"

#include <algorithm>
#include <utility>

namespace clsplit::partition {

Burst::Burst(TurnSource& turns, const Grant& grant, double fit, Time now, bool loose)
    : turn_(turns, now), grant_(grant), fit_(fit), loose_(loose) {
    if (loose) turn_.give_up();
    made_ = start_ = refilled_ = likely_end_ = latest_end_ = seen_running_ = now;
}

bool Burst::holds(const Stream& stream) const {
    return std::any_of(tails_.begin(), tails_.begin() + tail_count_,
                       [&](const Tail& tail) { return tail.stream == &stream; });
}

bool Burst::runs_in(const Stream& stream) const {
    for (std::size_t place = 0; place < tail_count_; ++place) {
        if (tails_[place].stream == &stream) return !tail_ended_[place];
    }
    return false;
}

bool Burst::takes_more(Time now) const {
    return !sealed_ && now < quiet_at() && !(queued_ && likely_end_ - start_ > times::bridge);
}

bool Burst::has_room(const Work& work, const Entry& entry, Time now) const {
    if (sealed_ || &turn_.source() != &work.turns) return false;
    const bool known_stream = holds(*work.stream);
    if (loose_) return known_stream && now < start_ + times::linger;
    if (entry.alone || !takes_more(now) || (!known_stream && tail_count_ == tails_.size())) {
        return false;
    }
    const bool in_line = known_stream && has_one_stream() && work.stream->in_order();
    if ((exclusive_ || work.exclusive) && !in_line) return false;
    return std::max(likely_end_, now) - start_ + entry.cost->size_under(grant_) <=
           room_for(work.runs_ahead, now);
}

// Work in another stream would run beside this burst's, and spoil the timing of a long launch.
bool Burst::may_be_followed(const Work& work, const Entry& entry, Time now,
                            const Cadence& cadence) const {
    const bool known = predictable_ && entry.cost && !impatient_ && !work.model->waits_for_others;
    if (!grant_.only_watches || !known || exclusive_ || work.exclusive || work.weight > 1 ||
        &turn_.source() != &work.turns || (work.cut && !work.model->planner.is_steady())) {
        return false;
    }
    const bool in_line = has_one_stream() && holds(*work.stream) && work.stream->in_order();
    const bool both_batches = launches_ > 1 && !entry.alone && !entry.cost->is_always_timed(grant_);
    const Duration left = likely_end(cadence) - now;
    return (in_line || both_batches) && left <= grant_.length + times::quiet &&
           now < latest_end_ + times::quiet;
}

void Burst::follow(Burst& ahead, const Cadence& cadence) {
    ahead.look_soon();  // and then less often
    follows_ = queued_ = true;
    refilled_ = std::max(made_, ahead.soonest_end(cadence));
    start_ = likely_end_ = latest_end_ = std::max(made_, ahead.likely_end(cadence));
}

void Burst::take_over(const Outcome& ahead) {
    queued_ = false;
    const Time start = std::max(made_, ahead.end);
    const Duration later = start - std::exchange(start_, start);
    refilled_ = std::max(refilled_, start);
    likely_end_ = std::max({likely_end_ + later, added_, start});
    latest_end_ = std::max(latest_end_ + later, likely_end_);
    seen_running_ = std::max(seen_running_, start);
    ahead_ended_by_ = ahead.latest_end;
    device_free_ = ahead.end_on_device;
    next_look_ = {};
}

// The longest plan. A thread keeps its lead only while it is well ahead of the device, and once it
// has paused, its next run needs a whole lead of its own.
Duration Burst::room_for(bool runs_ahead, Time now) const {
    if (grant_.hard) return grant_.length;
    const bool leads = runs_ahead && now < added_ + times::quiet &&
                       start_ + fitted_plan() > now + grant_.length / 2;
    const Duration room = scaled(grant_.length, 1 / std::clamp(fit_, 0.5, 1.0));
    return leads ? std::max(room, grant_.lead) : room;
}

void Burst::book(const Estimate& cost, double weight, Time delayed_until, Time now) {
    if (now > likely_end_) {
        (now - likely_end_ < times::useless_gap ? small_gaps_ : idle_) += now - likely_end_;
        likely_end_ = now;
    }
    if (now > refilled_ + least_) {
        refilled_ = now;
        least_ = {};
    }
    added_ = now;
    least_ += cost.least;
    likely_end_ += cost.likely;
    latest_end_ = std::max(latest_end_, now) + cost.worst;
    delay(delayed_until);
    const auto part_of_charge = static_cast<double>(cost.likely.count() + 1);
    unweighted_ += part_of_charge;
    weighted_ += part_of_charge * weight;
    ++launches_;
    entering_.fetch_add(1, std::memory_order_relaxed);
}

bool Burst::add_briefly(const BriefWork& work, Time now) {
    const auto tail = std::ranges::find(tails(), &work.stream, &Tail::stream);
    if (!takes_more(now) || exclusive_ || impatient_ || tail == tails().end() ||
        work.model.waits_for_others) {
        return false;
    }
    const auto cost = work.model.estimate_untimed(work.items);
    if (!cost || cost->is_always_timed(grant_) ||
        std::max(likely_end_, now) - start_ + 2 * cost->size_under(grant_) >
            room_for(work.runs_ahead, now)) {
        return false;
    }
    book(*cost, work.weight, work.delayed_until, now);
    untimed_ += cost->likely;
    tail->last = nullptr;
    return true;
}

Fence* Burst::add(const Work& work, const Entry& entry, Time now) {
    const Estimate cost = entry.cost.value_or(Estimate{});
    book(cost, work.weight, work.delayed_until, now);
    predictable_ = predictable_ && entry.cost;
    exclusive_ = exclusive_ || work.exclusive;
    impatient_ = impatient_ || work.model->waits_for_others;

    if (!holds(*work.stream)) tails_[tail_count_++] = {work.stream, work.stream.get(), nullptr, {}};
    Tail& tail = *std::ranges::find(tails(), work.stream.get(), &Tail::stream);
    const bool fills =
        entry.alone || likely_end_ - start_ + cost.likely > room_for(work.runs_ahead, now);
    const bool timed = launches_ == 1 || entry.timed || fills || !work.stream->in_order();
    Part* const part = timed && part_count_ < parts_.size() ? &parts_[part_count_++] : nullptr;
    sealed_ = !loose_ && (fills || part_count_ == parts_.size());
    tail.last = part;
    if (part == nullptr) {
        untimed_ += cost.likely;
        return nullptr;
    }
    const bool last = !work.cut || entry.rows == work.cut->rows_left;
    *part = {work.model, work.cut, work.stream.get(), work.items, entry.rows, last, cost.likely,
             {},         {}};
    return &part->fence;
}

bool Burst::overdue(Time now) const {
    if (impatient_) return now > start_ + grant_.length;
    return now >
           start_ + times::overdue + std::min(2 * (latest_end_ - start_), times::longest_expected);
}

void Burst::freed(Time now) {
    if (!loose_) return;
    delay(now);
    next_look_ = now;
}

void Burst::held_up(Time since, Time now) {
    seen_running_ = std::max(seen_running_, now);
    if (!closed()) awaited_until_ = now;
    held_up_ = std::max(held_up_, now - std::max({since, latest_end_, delayed_until_}));
}

bool Burst::attend(Time now) {
    sealed_ = true;
    if (attended_ || entering_.load(std::memory_order_acquire) != 0) {
        next_look_ = std::max(Cadence::next_poll(now, start_), now + times::shortest_poll);
        return false;
    }
    closed_at_ = std::min(closed_at_, now);
    return attended_ = true;
}

void Burst::close() {
    if (std::exchange(fenced_, true)) return;
    for (Tail& tail : tails()) {
        const bool needs_marker = tail.last == nullptr || !tail.last->fence;
        if (needs_marker) tail.marker = tail.stream->mark();
        end_unseen_ = end_unseen_ || (needs_marker && !tail.marker);
        marked_ = marked_ || tail.marker;
        tail.stream->flush();
    }
}

bool Burst::has_ended(const Tail& tail) const {
    Stream& stream = *tail.stream;
    if (tail.marker && !stream.has_ended(tail.marker)) return false;
    for (std::size_t place = part_count_; place-- > 0;) {
        const Part& part = parts_[place];
        if (part.stream == &stream && part.fence && !stream.has_ended(part.fence)) return false;
    }
    return true;
}

bool Burst::look() {
    bool ended = true;
    for (std::size_t place = 0; place < tail_count_; ++place) {
        if (tail_ended_[place] || has_ended(tails_[place])) {
            tail_ended_[place] = true;
        } else {
            ended = false;
        }
    }
    if (ended) read_times();
    return ended;
}

void Burst::read_times() {
    const auto read = [this](Stream& stream, Fence fence) {
        const auto span = stream.span_of(fence);
        stream.release(fence);
        if (span && span_) {
            span_ = {std::min(span_->start, span->start), std::max(span_->end, span->end)};
        }
        return span;
    };
    for (Part& part : parts()) {
        if (!part.fence) continue;
        part.span = read(*part.stream, part.fence);
        if (&part == parts_.data()) span_ = part.span;
    }
    for (Tail& tail : tails()) {
        if (tail.marker && !read(*tail.stream, tail.marker)) span_.reset();
        tail.kept.reset();
    }
}

// A batch's least and likely ends lie far apart, and a poll between them would leave the device
// idle for 2% of a calm burst.
Cadence::End Burst::expected_end(const Cadence& cadence) const {
    const Time soonest = soonest_end(cadence);
    const Duration margin = times::spin_margin + std::min(likely_end_ - start_, grant_.length) / 16;
    if (launches_ == 1) return {soonest, soonest, soonest + margin};
    const Time likely = likely_end(cadence);
    return {std::min(soonest, likely - margin / 2), likely - margin / 2, likely + margin};
}

void Burst::left_queued() {
    attended_ = false;
}

void Burst::seen_running(Time at, Time now, const Cadence& cadence, const Burst* behind) {
    attended_ = false;
    seen_running_ = std::max(seen_running_, at);
    // The device has enough to go on with, so the end need not be seen at once.
    if (behind != nullptr && behind->fitted_plan() > times::bridge / 2) {
        const Time end = likely_end(cadence);
        next_look_ = std::max(std::max(end, now) + times::bridge / 8, Cadence::next_poll(now, end));
        return;
    }
    const bool delay_is_over = loose_ && delayed_until_ <= now;
    next_look_ =
        predictable_ && !loose_
            ? cadence.next_look(now, expected_end(cadence))
            : Cadence::next_poll(now, delay_is_over ? std::max(delayed_until_, start_) : start_);
}

// The end lies between two looks. Where those are far apart, the estimate decides, a little low so
// that the next look comes sooner.
Duration Burst::time_from_host(Time now) const {
    const bool watched = !predictable_ || now - seen_running_ < (now - start_) / 8;
    const Time guess = start_ + scaled(likely_end_ - start_, 0.9);
    return (watched ? now : std::clamp(guess, seen_running_, now)) - start_;
}

void Burst::teach(const Part& part, Duration took) const {
    KernelModel& model = *part.model;
    if (overtaken_ != Time()) {
        model.waits_for_others = seen_running_ - overtaken_ < times::freed_within;
        if (model.waits_for_others) return;
    } else if (launches_ == 1 && !accompanied_ && !queued_) {
        model.waits_for_others = false;
    }
    if (!part.cut) return model.record(part.items, took);
    // A size that the piece ahead has already put right says nothing more.
    if (part.cut->forced_pieces == 0 && (!follows_ || model.planner.is_steady()))
        model.planner.learn(part.rows, took, grant_, part.cut->ended == 0);
    const Duration spent = part.cut->spent.load() + took;
    part.cut->spent = spent;
    if (!part.last) return;
    const auto cuts = static_cast<Duration::rep>(part.cut->pieces - 1);
    model.record(part.items, std::max(spent - cuts * model.planner.overhead(grant_), took));
}

Burst::Outcome Burst::settle(Time now, Cadence& cadence) {
    // Times that the host's clock contradicts are no times.
    const bool contradicted = span_ && span_->end - span_->start > 2 * (now - made_);
    if (contradicted) span_.reset();
    // The burst ahead may have ended by another context's clock.
    const bool overlapped =
        span_ && device_free_ && span_->start < *device_free_ && *device_free_ < span_->end;
    if (overlapped) span_->start = *device_free_;
    const Duration seen = span_ ? span_->end - span_->start : time_from_host(now);
    const Duration planned = has_one_stream() ? likely_end_ - start_ : fitted_plan();
    const Duration span = end_unseen_ ? std::max(seen, planned) : seen;
    const Duration excused = std::max(delayed_until_ - start_, Duration::zero());
    if (marked_ && span_)
        idle_ += std::max(closed_at_ - std::max(likely_end_, awaited_until_), Duration::zero());

    Duration accounted = untimed_ + small_gaps_;
    bool all_timed = launches_ == part_count_;
    for (const Part& part : parts()) {
        std::optional<Duration> took;
        if (span_ && part.span) {
            took = part.span->end - part.span->start;
        } else if (launches_ == 1 && part.fence) {
            took = std::max(span - excused, std::min(span, part.expected));
        }
        all_timed = all_timed && took;
        accounted += took.value_or(part.expected);
        if (took) teach(part, *took);
        if (part.cut) ++part.cut->ended;
    }
    // A loose burst's span may be mostly a wait, so its timed launches speak for the rest.
    if (loose_ && span_) {
        const auto share = static_cast<double>(launches_) / static_cast<double>(part_count_);
        accounted = std::max(accounted, scaled(accounted - untimed_, share));
    }
    const Duration unaccounted =
        all_timed || (loose_ && span_) ? Duration::zero() : span - idle_ - excused - accounted;
    const Duration worked = std::min(span, accounted + std::max(unaccounted, Duration::zero()));

    // A batch that was timed from the host, and went about as planned, still corrects its kernels.
    if (!span_ && launches_ > 1 && predictable_ && !loose_ && unaccounted < accounted) {
        const double borne_out = ratio(worked, accounted);
        for (const Part& part : parts()) teach(part, scaled(part.expected, borne_out));
    }

    Outcome outcome;
    outcome.end = std::clamp(start_ + span, std::min(seen_running_, now), now);
    outcome.latest_end = std::clamp(start_ + excused + span, outcome.end, now);
    if (span_) outcome.end_on_device = span_->end;
    outcome.cost = {made_, worked, scaled(worked, weighted_ / unweighted_), std::nullopt};
    outcome.unexplained = unaccounted > accounted + grant_.length / 2;
    if (parts_.front().fence) outcome.device_gave_times = parts_.front().span && !contradicted;
    if (!loose_) judge_lateness(outcome, span);
    if (predictable_ && !loose_ && !overlapped && least_ > Duration::zero() &&
        refilled_ <= start_) {
        cadence.ended(least_, span);
    }
    const bool full = launches_ > 1 && 2 * (likely_end_ - start_) > grant_.length;
    if (full && predictable_ && span_ && !loose_ && !end_unseen_ && !outcome.late &&
        idle_ < times::quiet && excused == Duration::zero()) {
        cadence.batch_ended(likely_end_ - start_, span);
    }
    turn_.end(now, outcome.cost);
    return outcome;
}

// From the last time that it was seen running, so that a stall of this thread is not lateness.
void Burst::judge_lateness(Outcome& outcome, Duration span) const {
    const Time free_from = std::max({start_, delayed_until_, ahead_ended_by_});
    const Duration planned = latest_end_ - start_;
    const Duration held_up = predictable_ ? held_up_ : Duration::zero();
    if (span_ || predictable_) {
        const Duration kept_out = seen_running_ - free_from - (span_ ? span : planned);
        outcome.cost.lateness = std::max({kept_out, held_up, Duration::zero()});
    }
    // The driver may also have given the device away in the middle of a launch. A marker that was
    // set after a pause of the program's cannot end before it was set.
    const Time due = std::max(free_from + planned, marked_ && span_ ? closed_at_ : Time());
    const Duration overrun = predictable_ ? seen_running_ - due : Duration::zero();
    const Duration noise = span_ ? (likely_end_ - start_) / 4 : planned;
    outcome.late = std::max(overrun, outcome.cost.lateness.value_or(overrun)) > times::late + noise;
}

}  // namespace clsplit::partition
