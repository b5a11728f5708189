#pragma once

#include <deque>

#include "os/clock.hpp"

namespace clsplit::partition {

// Measures what a slice has achieved lately.
class Meter {
public:
    struct Reading {
        double share = 0;  // of wall time, as charged
        Duration longest_burst{};
    };

    void record(Duration device_time, Duration charge);

    // Covers the last few seconds, or more where bursts are far apart. Call it now and then.
    Reading read(Time now);

private:
    struct Period {
        Time since;
        unsigned bursts = 0;
        Duration charged{};
        Duration longest{};
    };

    Period open_;
    std::deque<Period> closed_;  // newest first
};

}  // namespace clsplit::partition
