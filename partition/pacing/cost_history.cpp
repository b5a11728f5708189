#include "partition/pacing/cost_history.hpp"

#include <algorithm>
#include <span>

namespace clsplit::partition {

std::optional<CostHistory::Estimate> CostHistory::estimate(const Workload& workload) const {
    const std::span known(entries_.data(), used_);
    if (const auto same = std::ranges::find(known, workload, &Entry::workload);
        same != known.end()) {
        return Estimate{same->took, same->took};
    }

    // A tiny launch is all overhead, so other sizes count only when this size is new.
    const auto same_size = [&](const Entry& each) { return each.workload.items == workload.items; };
    const bool size_is_known = std::ranges::any_of(known, same_size);
    std::optional<Estimate> result;
    for (const Entry& each : known) {
        if (size_is_known && !same_size(each)) continue;
        const double growth =
            static_cast<double>(workload.items) / static_cast<double>(each.workload.items);
        const double most = ratio(std::chrono::hours(24), std::max(each.took, Duration(1)));
        const Duration guess = scaled(each.took, std::min(growth, most));
        if (!result) result = {guess, guess};
        result->worst = std::max(result->worst, guess);
    }
    return result;
}

void CostHistory::record(const Workload& workload, Duration took) {
    const std::span known(entries_.data(), used_);
    auto place = static_cast<std::size_t>(std::ranges::find(known, workload, &Entry::workload) -
                                          known.begin());
    if (place == used_) {
        used_ = std::min(used_ + 1, entries_.size());
        place = used_ - 1;
    }
    for (; place > 0; --place) entries_[place] = entries_[place - 1];
    entries_[0] = {workload, took};
}

}  // namespace clsplit::partition
