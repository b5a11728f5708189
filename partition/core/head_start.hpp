#pragma once

#include <algorithm>

#include "partition/core/times.hpp"

namespace clsplit::partition {

// Natively a thread queues its launches at once, and may then work or sleep while they run. Held in
// its enqueues, it begins that late, and the device idles until it is back. This tells when one
// thread has lost such a head start, and so had better list its launches or run ahead.
class HeadStart {
public:
    // The device counts as idle only when the thread is back later than that.
    constexpr explicit HeadStart(Duration least_gap) : least_gap_(least_gap) {}

    bool is_needed(Time now) const { return now < needed_until_; }

    void launched(Duration held, Duration worth_listing, Time end) {
        run_.held += held;
        run_.worth_listing += worth_listing;
        run_.ends = end;
    }
    // A command went by another route, and nothing is known of when it ends.
    void forget() { run_ = {}; }

    // The thread is back from its own work, to launch or to wait.
    void returns(Time now) {
        const Duration gap = now - run_.ends;
        if (gap < least_gap_) return;
        run_.ends = now;
        run_.idle += gap;
        const Duration lost = std::min(run_.held, run_.idle);
        const bool matters = lost >= times::quiet && lost >= run_.held / negligible;
        if (matters && run_.held >= run_.worth_listing) {
            needed_until_ = std::min(std::max(needed_until_, now) + repayment * lost,
                                     now + times::longest_listing);
            run_.held -= lost;
            run_.idle = {};
        }
        if (gap >= times::quiet || run_.held < times::quiet || run_.held > longest_run) forget();
    }
    // What it does after a wait for all its launches would have begun no sooner natively.
    void waited(Time now) {
        if (now >= run_.ends) forget();
    }

private:
    static constexpr int negligible = 50;
    // Afterwards the direct route is tried again, which may lose as much once more.
    static constexpr int repayment = 200;
    static constexpr Duration longest_run = std::chrono::seconds(1);

    // The direct launches since the device last paused.
    struct Run {
        Duration held;
        Duration worth_listing;
        Duration idle;
        Time ends;
    };

    Duration least_gap_;
    Run run_{};
    Time needed_until_{};
};

}  // namespace clsplit::partition
