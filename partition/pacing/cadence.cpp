#include "partition/pacing/cadence.hpp"

#include <algorithm>

namespace clsplit::partition {

using namespace std::chrono_literals;

Time Cadence::next_look(Time now, Time end) const {
    constexpr Duration longest_spin = 30us;
    constexpr Duration longest_trust = 2ms;  // a prediction may be far too long
    if (now < end - oversleep_) return std::min(end - oversleep_, now + longest_trust);
    return now < end + longest_spin ? now : next_poll(now, end);
}

Time Cadence::next_poll(Time now, Time since) {
    const Duration waited = now - since;
    if (waited < 20us) return now;
    return now + std::clamp<Duration>(waited / 12, 40us, waited < 1s ? 1ms : 10ms);
}

void Cadence::overslept(Duration by) {
    // Settles on the lowest third, so that little of the wait is spent spinning.
    oversleep_ = std::clamp<Duration>(oversleep_ + (by > oversleep_ ? 1us : -2us), 0us, 80us);
}

void Cadence::handed_over(bool device_was_free) {
    // Settles where two hand-overs in three find the device free, and so let another program in.
    lead_ = std::clamp<Duration>(lead_ + (device_was_free ? 1us : -2us), 0us, 250us);
}

void Cadence::ended(Time now, Duration lateness) {
    if (lateness > 300us) disturbed_until_ = now + 1s;
}

}  // namespace clsplit::partition
