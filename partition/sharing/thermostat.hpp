#pragma once

#include "config/limits.hpp"

namespace clsplit::partition {

// Finds the share of time that holds a GPU just under a temperature. It is a proportional-integral
// controller on smoothed readings, so the share glides and the fans do not pulse.
class Thermostat {
public:
    // `ceiling` is the most that other limits allow.
    config::Share steer(Time now, config::Celsius reading, config::Celsius limit,
                        config::Share ceiling);

    // The share that it has learnt to give at the target; 1 while it holds nothing back.
    double level() const { return holding_back_ ? level_ : 1; }

    // Programs that steer one GPU to one target must agree, or they would split it unevenly.
    void follow(double lower_level);

private:
    std::optional<Time> steered_;
    double smoothed_ = 0;
    double level_ = 0.5;
    bool holding_back_ = false;
};

}  // namespace clsplit::partition
