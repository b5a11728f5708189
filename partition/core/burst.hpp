#pragma once

#include <array>
#include <atomic>
#include <span>

#include "partition/core/cadence.hpp"
#include "partition/core/work.hpp"

namespace clsplit::partition {

// What the device is given in one turn: a piece of a long launch, or a batch of short ones from any
// of the program's streams. It allocates nothing. Its pacer's lock guards it, but where noted.
class Burst {
public:
    // One submission, as it is planned.
    struct Entry {
        std::optional<Estimate> cost;
        std::uint64_t rows = 0;  // of a piece
        bool timed = false;
        bool alone = false;
    };

    struct Outcome {
        BurstCost cost;
        bool late = false;         // by any cause but the program's own transfers
        bool unexplained = false;  // launches that were not timed may have become longer
        std::optional<bool> device_gave_times;
        Time end{};         // as far as the host can tell
        Time latest_end{};  // had its transfers taken all that is allowed for them
        std::optional<Duration> end_on_device;
    };

    // A loose burst is work that could not be kept waiting. It has no length and bars nobody.
    // `fit` is the Cadence's.
    Burst(TurnSource& turns, const Grant& grant, double fit, Time now, bool loose);

    bool has_room(const Work& work, const Entry& entry, Time now) const;
    // Whether that work may begin another burst now, to run as soon as this one ends.
    bool may_be_followed(const Work& work, const Entry& entry, Time now,
                         const Cadence& cadence) const;
    // It is queued behind `ahead`. Its plan moves once that is known to have ended.
    void follow(Burst& ahead, const Cadence& cadence);
    void take_over(const Outcome& ahead);
    // Returns where the submitter leaves its fence, or null if it need make none. That, and
    // submitted(), need no lock.
    Fence* add(const Work& work, const Entry& entry, Time now);
    // As has_room() and add(), for a launch that needs no fence and leaves room for another.
    bool add_briefly(const BriefWork& work, Time now);
    void submitted() { entering_.fetch_sub(1, std::memory_order_release); }
    void seal() { sealed_ = true; }

    Turn& turn() { return turn_; }
    const Turn& turn() const { return turn_; }
    const Grant& grant() const { return grant_; }
    Time made() const { return made_; }
    bool sealed() const { return sealed_; }
    bool closed() const { return closed_at_ != never; }
    // Its fences are in its streams, so later work cannot get ahead of them.
    bool fenced() const { return closed() && !attended_; }
    bool loose() const { return loose_; }
    bool predictable() const { return predictable_; }
    bool has_one_stream() const { return tail_count_ == 1; }
    bool holds(const Stream& stream) const;
    // It holds work of that stream which has not been seen to end.
    bool runs_in(const Stream& stream) const;
    bool ran_dry(Time now) const { return now >= likely_end_; }
    Time quiet_at() const { return (loose_ ? added_ : likely_end_) + times::quiet; }
    Time likely_end(const Cadence& cadence) const {
        return std::max(soonest_end(cadence), start_ + fitted_plan());
    }
    Time soonest_end(const Cadence& cadence) const {
        return cadence.soonest_end(refilled_, least_);
    }
    // It is one launch, which was given that soonest end. No launch ahead of it can have been.
    bool is_launch_of(Time soonest, const Cadence& cadence) const {
        return sealed_ && launches_ == 1 && soonest > refilled_ && soonest == soonest_end(cadence);
    }
    // It may be waiting for something that is not submitted yet.
    bool overdue(Time now) const;
    // False where it may have ended unseen, as while the process was stopped.
    bool looked_at_since(Time time) const {
        return attended_ || entering_ != 0 || seen_running_ >= time;
    }
    void delay(Time until) { delayed_until_ = std::max(delayed_until_, until); }
    void runs_beside_another() { accompanied_ = true; }
    // Other work has been let in past it.
    void overtaken(Time now) {
        if (!loose_ && !queued_ && overtaken_ == Time()) overtaken_ = now;
    }
    void look_soon() {
        if (!loose_) next_look_ = {};
    }
    // What a loose burst waited for has come.
    void freed(Time now);
    // A thread of the program's has waited for it until `now`.
    void held_up(Time since, Time now);

    // Seals it, and is true if this thread may now call close() and look().
    bool attend(Time now);
    // With no lock: puts its last fences in, once.
    void close();
    // Likewise: asks the driver whether it has ended, and if so gives back its fences.
    bool look();
    void left_queued();
    // `behind` is the burst that follows it, if any.
    void seen_running(Time at, Time now, const Cadence& cadence, const Burst* behind);
    Time next_look() const { return next_look_; }
    // Once it has ended: teaches the kernels what it took, and ends the turn.
    Outcome settle(Time now, Cadence& cadence);

private:
    // A launch or piece that is timed.
    struct Part {
        std::shared_ptr<KernelModel> model;
        std::shared_ptr<Cut> cut;
        Stream* stream = nullptr;
        std::uint64_t items = 0;
        std::uint64_t rows = 0;
        bool last = true;
        Duration expected{};
        Fence fence;
        std::optional<DeviceSpan> span;
    };
    // The end of the burst in one stream.
    struct Tail {
        std::shared_ptr<Stream> kept;
        Stream* stream = nullptr;
        const Part* last = nullptr;  // null if the last launch is not timed
        Fence marker;
    };

    std::span<Part> parts() { return {parts_.data(), part_count_}; }
    std::span<Tail> tails() { return {tails_.data(), tail_count_}; }
    // One launch overlaps nothing, and is timed.
    Duration fitted_plan() const { return scaled(likely_end_ - start_, launches_ > 1 ? fit_ : 1); }
    bool takes_more(Time now) const;
    Duration room_for(bool runs_ahead, Time now) const;
    void book(const Estimate& cost, double weight, Time delayed_until, Time now);
    Cadence::End expected_end(const Cadence& cadence) const;
    bool has_ended(const Tail& tail) const;
    void read_times();
    Duration time_from_host(Time now) const;
    void judge_lateness(Outcome& outcome, Duration span) const;
    void teach(const Part& part, Duration took) const;

    std::array<Part, 64> parts_;
    std::array<Tail, 8> tails_;
    std::array<std::atomic<bool>, std::tuple_size_v<decltype(tails_)>> tail_ended_{};  // by look()
    std::size_t part_count_ = 0;
    std::size_t tail_count_ = 0;
    Turn turn_;
    Grant grant_;
    double fit_;
    std::atomic<unsigned> entering_{0};  // launches that are added, and not yet submitted
    unsigned launches_ = 0;
    bool sealed_ = false;
    bool loose_ = false;
    bool predictable_ = true;
    bool exclusive_ = false;
    bool impatient_ = false;  // it holds a kernel that waits for others
    bool accompanied_ = false;
    bool attended_ = false;
    bool follows_ = false;
    bool queued_ = false;  // the burst that it follows has not been seen to end
    bool fenced_ = false;  // only the thread that attends it may touch this

    // The plan, on the host's clock.
    Time made_;
    Time start_;
    Time added_;     // when the last launch was
    Time refilled_;  // when the device last got work after running dry
    Time likely_end_;
    Time latest_end_;
    Time delayed_until_;
    Duration least_{};    // since `refilled_`
    Duration untimed_{};  // launches without a part
    Duration small_gaps_{};
    Duration idle_{};
    double weighted_ = 0;
    double unweighted_ = 0;

    // What was seen.
    Time closed_at_ = never;
    Time next_look_;
    Time seen_running_;
    Time awaited_until_;  // before it was closed, so that is no idle time
    Time overtaken_;
    Time ahead_ended_by_;
    Duration held_up_{};
    std::optional<DeviceSpan> span_;
    std::optional<Duration> device_free_;  // on its own clock, from the burst ahead
    bool marked_ = false;
    bool end_unseen_ = false;  // a stream gave no fence, so its last launches count as planned
};

}  // namespace clsplit::partition
