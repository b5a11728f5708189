#pragma once

#include <algorithm>

#include "partition/core/times.hpp"

namespace clsplit::partition {

// When to look for the end of work. Sleeping keeps the core free, but a sleep past the end idles
// the device, so it learns how late sleeps end and how far estimates can be trusted.
class Cadence {
public:
    // The soonest that work could end, which began at `start` and should take at least `least`.
    Time soonest_end(Time start, Duration least) const { return start + scaled(least, trust_); }

    // When work could end, and between which times it most likely will.
    struct End {
        Time soonest;
        Time likely_from;
        Time likely_until;
    };

    // It sleeps until the soonest end, spins through the likely ones, and polls at other times.
    Time next_look(Time now, const End& end) const {
        const Time wake = end.soonest - oversleep_;
        if (now < wake) return std::min(wake, now + times::longest_trust);
        const Time spin = end.likely_from - oversleep_;
        if (now < spin) return std::min(spin, next_poll(now, end.soonest));
        return now < end.likely_until ? now : next_poll(now, end.likely_until);
    }

    // The same for something of unknown length that began at `since`.
    static Time next_poll(Time now, Time since) {
        const Duration waited = now - since;
        if (waited < times::shortest_sleep) return now;
        const Duration longest =
            waited < times::overdue ? times::longest_poll : times::overdue_poll;
        return now + std::clamp(waited / 12, times::shortest_poll, longest);
    }

    // Settles on the lowest third, so that little of the wait is spent spinning.
    void overslept(Duration by) {
        constexpr std::chrono::microseconds step(1);
        oversleep_ = std::clamp<Duration>(oversleep_ + (by > oversleep_ ? step : -2 * step),
                                          Duration::zero(), times::most_oversleep);
    }

    // Falls at once and recovers slowly. A tiny launch is often a tenth short, and says nothing of
    // longer ones.
    void ended(Duration least, Duration took) {
        if (least < times::tiny_launch) return;
        const double borne_out = std::min(ratio(took, least), 1.0);
        trust_ = std::min(borne_out, trust_ + (borne_out - trust_) / 8);
    }

    // What batches take of their plans. Kernels in several streams overlap, and a timed launch
    // takes longer than the others.
    double fit() const { return fit_; }
    void batch_ended(Duration planned, Duration took) {
        const double borne_out = std::clamp(ratio(took, planned), 0.2, 1.25);
        fit_ += (borne_out - fit_) / (borne_out > fit_ + 0.1 ? 2 : 8);
    }

private:
    Duration oversleep_{};
    double trust_ = 1;
    double fit_ = 1;
};

}  // namespace clsplit::partition
