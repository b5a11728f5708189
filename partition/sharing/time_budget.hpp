#pragma once

#include "config/limits.hpp"

namespace clsplit::partition {

// Holds computing to a share of wall time. The balance grows by that share as time passes, bursts
// are paid for once they have ended, and the next may start when nothing is owed.
class TimeBudget {
public:
    // The most wall time whose share is kept for later. A late wake-up is made good; a pause of
    // the program's own earns only enough to even out the gaps between its bursts.
    static constexpr Duration waiting_credit = std::chrono::milliseconds(50);
    static constexpr Duration idle_credit = std::chrono::milliseconds(5);

    TimeBudget(Time now, config::Share share) : settled_(now), share_(share) {}

    // Applies from the last call on, so that a burst in flight keeps what it has earned.
    void set_share(config::Share share) { share_ = share; }

    // Cuts the debt to what `span` repays.
    void forgive_beyond(Duration span);

    // When the next burst may start; `now` if it may already.
    Time ready_at(Time now);

    void charge(Time now, Time submitted, Duration cost);

private:
    double earnings_until(Time now);
    void add(double nanoseconds);

    Time settled_;
    config::Share share_;
    double balance_ = 0;  // nanoseconds of device time
    bool waiting_ = false;
};

}  // namespace clsplit::partition
