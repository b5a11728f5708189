#include "partition/sharing/time_budget.hpp"

#include <algorithm>
#include <cmath>

namespace clsplit::partition {

void TimeBudget::forgive_beyond(Duration span) {
    balance_ = std::max(balance_, -share_.fraction * static_cast<double>(span.count()));
}

Time TimeBudget::ready_at(Time now) {
    add(earnings_until(now));
    waiting_ = balance_ <= -1;
    if (!waiting_) return now;
    constexpr double a_year = 3e16;  // keeps the tiniest share from overflowing the clock
    const double wait = std::min(std::ceil(-balance_ / share_.fraction), a_year);
    return now + Duration(static_cast<Duration::rep>(wait));
}

void TimeBudget::charge(Time now, Time submitted, Duration cost) {
    waiting_ = false;
    add(earnings_until(std::min(submitted, now)));
    // What was earned during the burst counts in full, however long it ran.
    add(earnings_until(now) - static_cast<double>(cost.count()));
}

double TimeBudget::earnings_until(Time now) {
    if (now <= settled_) return 0;
    const Duration passed = now - settled_;
    settled_ = now;
    return share_.fraction * static_cast<double>(passed.count());
}

void TimeBudget::add(double nanoseconds) {
    const Duration credit = waiting_ ? waiting_credit : idle_credit;
    const double ceiling = share_.fraction * static_cast<double>(credit.count());
    balance_ = std::min(balance_ + nanoseconds, std::max(balance_, ceiling));
}

}  // namespace clsplit::partition
