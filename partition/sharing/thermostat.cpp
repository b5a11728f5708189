#include "partition/sharing/thermostat.hpp"

#include <algorithm>
#include <cmath>

namespace clsplit::partition {

config::Share Thermostat::steer(Time now, config::Celsius reading, config::Celsius limit,
                                config::Share ceiling) {
    // One tuning serves chips that heat in two seconds and cards that take a minute: more gain
    // makes the first swing, less lets the second overshoot.
    constexpr double share_per_degree = 0.06;
    constexpr double share_per_degree_second = 0.006;
    constexpr double smoothing_seconds = 1.5;
    constexpr double margin_degrees = 0.5;  // sensors step by whole degrees
    constexpr double least_share = 0.01;    // a program must still get somewhere

    if (!steered_) smoothed_ = reading.degrees;
    const double seconds =
        std::clamp(ratio(now - steered_.value_or(now), std::chrono::seconds(1)), 0.0, 2.0);
    steered_ = now;
    smoothed_ += (reading.degrees - smoothed_) * (1 - std::exp(-seconds / smoothing_seconds));

    const double room = limit.degrees - margin_degrees - smoothed_;
    const double push = share_per_degree * room;
    // While the GPU is cool the level stays low enough that the share falls ahead of the limit.
    const double highest = std::clamp(ceiling.fraction - push, 0.0, ceiling.fraction);
    // Too hot is worse than too cool, so degrees past the limit count five times.
    const double error = room + 4 * std::min(room + margin_degrees, 0.0);
    level_ = std::clamp(level_ + share_per_degree_second * error * seconds, 0.0, highest);
    holding_back_ = level_ < highest || room < 0;
    return {holding_back_ ? std::clamp(level_ + push, least_share, 1.0) : 1};
}

void Thermostat::follow(double lower_level) {
    constexpr double pull = 0.05;
    level_ -= pull * std::max(level_ - lower_level, 0.0);
}

}  // namespace clsplit::partition
