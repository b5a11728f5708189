#include "partition/core/kernel_model.hpp"

#include <algorithm>
#include <bit>

namespace clsplit::partition {
namespace {

constexpr std::uint32_t samples_to_know = 4;
constexpr std::uint32_t sparsest_sampling = 251;  // a prime, so as to follow no cycle of launches
constexpr std::uint32_t longest_memory = 4096;

Duration resized(Duration cost, std::uint64_t from, std::uint64_t to) {
    if (from == to) return cost;
    const double most = ratio(std::chrono::hours(24), std::max(cost, Duration(1)));
    return scaled(cost, std::min(static_cast<double>(to) / static_cast<double>(from), most));
}

}  // namespace

std::size_t KernelModel::class_of(std::uint64_t items) {
    return std::min<std::size_t>(static_cast<std::size_t>(std::bit_width(items)),
                                 std::tuple_size_v<decltype(classes_)> - 1);
}

std::optional<Estimate> KernelModel::estimate(std::uint64_t items) const {
    // A tiny launch is all overhead, so the nearest size says most.
    const std::size_t own = class_of(items);
    for (std::size_t distance = 0; distance < classes_.size(); ++distance) {
        for (const std::size_t place : {own + distance, own - distance}) {
            if (place >= classes_.size() || classes_[place].samples == 0) continue;
            Estimate cost = classes_[place].cost_of(items);
            if (distance != 0) cost.least = {};
            return cost;
        }
    }
    return std::nullopt;
}

bool KernelModel::due_for_timing(std::uint64_t items) {
    Class& own = classes_[class_of(items)];
    if (++own.untimed < own.period) return false;
    own.untimed = 0;
    return true;
}

std::optional<Estimate> KernelModel::estimate_untimed(std::uint64_t items) {
    Class& own = classes_[class_of(items)];
    if (own.untimed + 1 >= own.period) return std::nullopt;
    ++own.untimed;
    return own.cost_of(items);
}

void KernelModel::record(std::uint64_t items, Duration took) {
    Class& own = classes_[class_of(items)];
    if (own.samples == 0) own.items = std::max<std::uint64_t>(items, 1);
    own.add(std::max(resized(took, std::max<std::uint64_t>(items, 1), own.items), Duration(1)));
    if (own.samples < samples_to_know) return;
    // The first samples say least, so they follow each other closely.
    const auto affordable =
        static_cast<std::uint32_t>(ratio(times::between_samples, own.cost.likely));
    own.period = std::min({4 * own.samples, affordable, sparsest_sampling}) | 1U;
}

Estimate KernelModel::Class::cost_of(std::uint64_t size) const {
    if (size == items) return cost;
    const auto grown = [&](Duration each) { return resized(each, items, size); };
    return {grown(cost.least), grown(cost.likely), grown(cost.worst)};
}

void KernelModel::Class::add(Duration took) {
    samples = std::max(samples + 1, samples);
    // Drivers finish compiling in a kernel's first launch, so the second replaces it.
    if (samples <= 2) {
        cost = {took, took, took};
        last_peak = samples;
        return;
    }

    if (took > 2 * cost.worst) {
        const std::uint32_t since = samples - last_jump;
        // Among thousands of tiny launches, some will always have met another program's frame.
        const bool may_be_frame = took < times::longest_intrusion;
        const bool tiny = cost.likely < times::tiny_launch;
        const bool recurs = last_jump != 0 && since < (may_be_frame && tiny ? 8 : longest_memory);
        last_jump = samples;
        if (!recurs && may_be_frame) return;
        if (recurs) memory = std::clamp(4 * since, memory, longest_memory);
    }
    cost.least = std::min(took, cost.least + (took - cost.least) / 16);
    cost.likely += (took - cost.likely) / (cost.worst > 2 * cost.likely ? 32 : 8);
    if (took >= scaled(cost.worst, 0.9)) {
        cost.worst = std::max(cost.worst, took);
        next_worst = {};
        last_peak = samples;
    } else {
        next_worst = std::max(next_worst, took);
    }
    if (samples - last_peak >= memory) {
        cost.worst = std::exchange(next_worst, Duration::zero());
        last_peak = samples;
    }
    cost.likely = std::min(cost.likely, cost.worst);
}

}  // namespace clsplit::partition
