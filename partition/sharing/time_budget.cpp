#include "partition/sharing/time_budget.hpp"

#include <algorithm>
#include <cmath>

namespace clsplit::partition {

void TimeBudget::set_share(Time now, config::Share share) {
    settle(now);
    share_ = share;
}

Duration TimeBudget::debt() const {
    return Duration(static_cast<Duration::rep>(std::max(-balance_, 0.0)));
}

void TimeBudget::take_on(Duration more) {
    balance_ = -static_cast<double>((debt() + more).count());
    spilled_ = 0;
}

void TimeBudget::forgive_beyond(Duration span) {
    balance_ = std::max(balance_, -share_of(span));
}

Time TimeBudget::ready_at(Time now) {
    settle(now);
    if (balance_ > -1) return now;
    constexpr double a_year = 3e16;  // keeps the tiniest share from overflowing the clock
    const double wait = std::min(std::ceil(-balance_ / share_.fraction), a_year);
    return now + Duration(static_cast<Duration::rep>(wait));
}

void TimeBudget::charge(Time now, Time submitted, Duration cost) {
    settle(now);
    idle();
    // What was earned during the burst counts in full, however long it ran. What that leaves
    // over is for a burst that was queued behind it.
    const double refund = std::min(spilled_, share_of(std::max(now - submitted, Duration{})));
    spilled_ = add(refund - static_cast<double>(cost.count()));
}

double TimeBudget::share_of(Duration span) const {
    return share_.fraction * static_cast<double>(span.count());
}

void TimeBudget::settle(Time now) {
    if (now <= settled_) return;
    spilled_ += add(share_of(now - settled_));
    settled_ = now;
}

// Returns what did not fit.
double TimeBudget::add(double nanoseconds) {
    const double sum = balance_ + nanoseconds;
    balance_ = std::min(sum, std::max(balance_, share_of(credit_)));
    return sum - balance_;
}

}  // namespace clsplit::partition
