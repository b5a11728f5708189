#pragma once

#include <algorithm>

#include "os/clock.hpp"

namespace clsplit::partition {

// A gate wakes a thread in NVIDIA's driver (580), which then spins on a core for as long as that
// queue is given a command every 80 ms. Once gates have stopped coming, one pause lets it sleep.
// It reads no clock.
class QueueRest {
public:
    void gated(Time now) { due_ = now + quiet_for_; }

    // Whether to submit nothing now. Ask only where a pause will cause no further gate.
    bool resting(Time now) {
        if (now >= due_) {
            due_ = never;
            until_ = now + std::chrono::milliseconds(120);
            // A program that needs a gate now and then must not pay for each.
            quiet_for_ = std::min<Duration>(8 * quiet_for_, std::chrono::minutes(1));
        }
        return now < until_;
    }

private:
    Duration quiet_for_ = std::chrono::milliseconds(500);
    Time due_ = never;
    Time until_{};
};

}  // namespace clsplit::partition
