#include "partition/sharing/busy_detector.hpp"

#include <algorithm>

namespace clsplit::partition {

void BusyDetector::record(Time now, Duration device_time, Duration lateness) {
    using namespace std::chrono_literals;
    constexpr Duration tally_span = 50ms;
    constexpr std::size_t tallies_kept = 32;
    if (tallies_.empty() || now >= tallies_.front().since + tally_span) {
        tallies_.push_front({now});
        if (tallies_.size() > tallies_kept) tallies_.pop_back();
    }

    auto& tally = tallies_.front();
    ++tally.bursts;
    tally.worked += device_time;
    if (lateness > std::max<Duration>(1ms, device_time / 5)) {
        ++tally.late;
        // A single long stall weighs no more than a frame.
        tally.lost += std::min(lateness, std::max<Duration>(20ms, device_time));
    }

    // It takes less evidence to stay than to start, as bursts are rare under `busy_time`.
    const Tally seen = busy_ ? recent(now, 1200ms, 2) : recent(now, 400ms, 8);
    const bool often = busy_ ? seen.late >= std::clamp(seen.bursts / 10, 2U, 12U) : seen.late >= 5;
    // The work done at full speed, before the other program came, must not end it at once.
    const bool costly = seen.lost >= scaled(seen.worked, busy_ ? 0.02 : 0.15);
    busy_ = often && costly;
}

BusyDetector::Tally BusyDetector::recent(Time now, Duration span, unsigned bursts) const {
    Tally sum;
    for (const auto& tally : tallies_) {
        if (tally.since < now - span && sum.bursts >= bursts) break;
        sum.bursts += tally.bursts;
        sum.late += tally.late;
        sum.worked += tally.worked;
        sum.lost += tally.lost;
    }
    return sum;
}

}  // namespace clsplit::partition
