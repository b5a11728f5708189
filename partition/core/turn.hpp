#pragma once

#include <optional>
#include <utility>

#include "os/clock.hpp"

namespace clsplit::partition {

// A burst that has ended.
struct BurstCost {
    Time submitted;
    Duration device_time;  // how long it computed
    // What it costs the time budget: device_time, or more where time stands in for compute units.
    Duration charge;
    // How long it was kept waiting by other programs; unset where that cannot be told.
    std::optional<Duration> lateness;
};

// What the user has said of bursts.
struct BurstSetting {
    enum class Kind { off, automatic, fixed } kind = Kind::off;
    Duration length{};  // when fixed
};

// Grants one slice its turns on the device. Governor describes the calls, none of which blocks.
class TurnSource {
public:
    virtual BurstSetting burst_setting() const = 0;
    virtual void note_burst(Duration length) = 0;
    virtual Time request_turn(Time now, Duration expected) = 0;
    virtual Time keep_turn(Time now) = 0;
    virtual void end_turn(Time now, const BurstCost& burst) = 0;
    virtual void withdraw() = 0;
    virtual bool has_peers() const = 0;
    virtual bool has_all_time() const = 0;

protected:
    ~TurnSource() = default;
};

// A turn that has been granted. One that is not ended with a record is withdrawn.
class Turn {
public:
    Turn(TurnSource& source, Time now) : source_(source), keep_at_(now) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { give_up(); }

    const TurnSource& source() const { return source_; }

    // A turn that is not kept expires. Returns when to call again.
    Time keep(Time now) {
        if (now >= keep_at_) keep_at_ = source_.keep_turn(now);
        return keep_at_;
    }
    // Leaves the device to others. The work is still charged when it ends.
    void give_up() {
        if (std::exchange(keep_at_, never) != never) source_.withdraw();
    }
    void end(Time now, const BurstCost& burst) {
        keep_at_ = never;
        source_.end_turn(now, burst);
    }

private:
    TurnSource& source_;
    Time keep_at_;
};

}  // namespace clsplit::partition
