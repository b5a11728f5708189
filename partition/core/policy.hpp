#pragma once

#include "dispatch/profile.hpp"
#include "partition/core/times.hpp"
#include "partition/core/turn.hpp"

namespace clsplit::partition {

// How much work the device may be given at once.
struct Grant {
    Duration length{};
    bool cuts = true;
    bool hard = false;  // the user's own limit, which is not traded for speed
    // Nobody else wants the device. A kernel whose work-groups each take over a twelfth of
    // `length`, and leave the device part empty at the end of every piece, may then have longer
    // pieces.
    bool may_stretch = false;
    Duration lead{};  // how long a batch may be whose thread runs ahead
    // Where pieces are timed from the host, the shortest is mostly the cost of a submission. A
    // piece may be this many times as long as that.
    unsigned submissions = 0;
    bool busy = false;  // another program wants the device
    // A burst only serves to notice when one does. So it may be queued before the last has ended,
    // and a launch up to longest() stays whole.
    bool only_watches = false;

    Duration longest() const { return 6 * length; }
    bool operator==(const Grant&) const = default;
};

// Chooses the length of bursts: long while nothing else wants the GPU, and short from the first
// late one. A false alarm costs a few percent for a second, and a missed one costs frames.
class Policy {
public:
    explicit Policy(const dispatch::Bursts& tuned) : tuned_(tuned) {}

    void was_late(Time now) { busy_until_ = now + times::stays_busy; }
    bool is_busy(Time now) const { return now < busy_until_; }

    Grant grant(Time now, BurstSetting setting, bool device_gives_times) const {
        if (setting.kind == BurstSetting::Kind::off) {
            return {
                .length = times::batch_without_burst, .cuts = false, .lead = times::longest_lead};
        }
        if (setting.kind == BurstSetting::Kind::fixed) {
            return {.length = setting.length, .hard = true};
        }
        const bool calm = !is_busy(now);
        const unsigned submissions = calm ? 24 : 4;
        return {.length = calm ? tuned_.calm : tuned_.busy,
                .may_stretch = calm && device_gives_times,
                .lead = calm ? times::longest_lead : Duration::zero(),
                .submissions = device_gives_times ? 0 : submissions,
                .busy = !calm,
                .only_watches = calm && device_gives_times && tuned_.time_sliced};
    }

private:
    dispatch::Bursts tuned_;
    Time busy_until_{};
};

}  // namespace clsplit::partition
