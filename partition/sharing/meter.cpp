#include "partition/sharing/meter.hpp"

#include <algorithm>

namespace clsplit::partition {

void Meter::record(Duration device_time, Duration charge) {
    ++open_.bursts;
    open_.charged += charge;
    open_.longest = std::max(open_.longest, device_time);
}

Meter::Reading Meter::read(Time now) {
    using namespace std::chrono_literals;
    constexpr Duration shortest_span = 2s;
    constexpr Duration longest_span = 30s;
    constexpr unsigned bursts_wanted = 10;

    if (open_.since != Time{} && open_.since < now) closed_.push_front(open_);
    open_ = {now};
    while (closed_.size() > 1 && closed_.back().since < now - longest_span) closed_.pop_back();

    Period sum{now};
    for (const auto& period : closed_) {
        // Bursts as short as these would have recurred by now, had the program not paused.
        const bool paused = sum.bursts == 0 && period.bursts >= bursts_wanted;
        if (sum.since <= now - shortest_span && (sum.bursts >= bursts_wanted || paused)) break;
        sum = {period.since, sum.bursts + period.bursts, sum.charged + period.charged,
               std::max(sum.longest, period.longest)};
    }
    if (sum.since == now) return {};
    return {std::min(ratio(sum.charged, now - sum.since), 1.0), sum.longest};
}

}  // namespace clsplit::partition
