#pragma once

#include <atomic>
#include <memory>
#include <string_view>

#include "config/live_settings.hpp"
#include "partition/core/turn.hpp"
#include "partition/plan/slice_plan.hpp"

namespace clsplit::partition {

enum class Api { opencl = 1, cuda = 2 };

// Decides when one slice may compute in this process, from its present limits and what other
// processes do, and reports on it. One for each slice, for the life of the process; safe on any
// thread. It claims nothing, and starts no thread, until activate().
class Governor final : public TurnSource {
public:
    // One slice of a device, as an API has found it.
    struct Subject {
        const DeviceFacts& device;
        const config::Limits& limits;
        const DevicePlan& plan;
        std::size_t slice = 0;
    };

    // The one that the other API has for this slice of a GPU, or else a new one. So a program that
    // uses both has one seat.
    static std::shared_ptr<Governor> of(Api api, const Subject& subject,
                                        config::LiveSettings& settings);

    Governor(const Subject& subject, config::LiveSettings& settings);
    ~Governor();

    // The program has begun to use this slice. Returns the units to take where the method is
    // `subdevice`: as many as planned, away from those that other processes use.
    UnitRange activate(Api api);

    // Whether time, burst, busy_time or max_temperature now asks for launches to be held. It is on
    // the path of every enqueue.
    bool limits_time() const { return limits_time_.load(std::memory_order_relaxed); }

    // Zero when off.
    Duration burst() const;
    BurstSetting burst_setting() const override;

    // Asks to start a burst of about `expected` (zero if unknown). Returns `now` when the turn is
    // this slice's, else when to ask again. Never blocks. The caller keeps its own slices of one
    // GPU from overlapping, and calls these four from one thread at a time.
    Time request_turn(Time now, Duration expected) override;
    // The burst is still running. Returns when to say so again; a turn that is not kept expires.
    Time keep_turn(Time now) override;
    // Whether others may be waiting for the turn.
    bool has_peers() const override;
    // Whether it has no peers, and no share of time to keep to.
    bool has_all_time() const override;
    // Ends a turn. The next may be asked for first while it has all the time, or where a burst has
    // overstayed by seconds.
    void end_turn(Time now, const BurstCost& burst) override;
    // After a refused request, or a turn that went unused: the slice has nothing to run after all.
    void withdraw() override;

    // For `status` and the log. Repeats are cheap.
    void note_burst(Duration length) override;  // what the pacer has chosen, where the user has not
    void note_whole_launch(std::string_view kernel, std::string_view reason);
    void note_method(config::Method method, std::string_view reason);
    void warn(std::string_view text);

    // Counts an allocation against `memory`; false, and nothing counted, when it does not fit.
    bool reserve_memory(config::Bytes size);
    void release_memory(config::Bytes size);

private:
    struct State;
    std::atomic<bool> limits_time_{false};
    std::unique_ptr<State> state_;
};

}  // namespace clsplit::partition
