#pragma once

#include <algorithm>

#include "os/clock.hpp"

namespace clsplit::partition {

// A gate, or two threads' calls meeting on a queue, wakes a thread in NVIDIA's driver (580). That
// thread then spins on a core for as long as the queue is given a command every 80 ms. A rare pause
// lets it sleep. It reads no clock.
class QueueRest {
public:
    // A command has been enqueued while the pacer was using the queue.
    void disturbed(Time now) { due_ = std::min(due_, now + patience_); }

    // Whether to submit nothing now. Ask only where a pause will cause no gate.
    bool resting(Time now) {
        if (now >= due_) {
            due_ = never;
            until_ = now + std::chrono::milliseconds(120);
            patience_ = std::min<Duration>(4 * patience_, std::chrono::minutes(1));
        }
        return now < until_;
    }

private:
    Duration patience_ = std::chrono::seconds(4);
    Time due_ = never;
    Time until_{};
};

}  // namespace clsplit::partition
