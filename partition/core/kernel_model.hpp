#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "partition/core/piece_planner.hpp"

namespace clsplit::partition {

// What a launch should cost.
struct Estimate {
    Duration least;
    Duration likely;
    Duration worst;

    // What it is given room for. Treating every launch as its worst would cost a mostly short
    // kernel its speed, so only the user's own limit does that.
    Duration size_under(const Grant& grant) const {
        return grant.hard || likely >= grant.length / 4 ? worst : likely;
    }
    bool is_always_timed(const Grant& grant) const { return worst >= grant.length / 4; }
};

// What one kernel's launches cost on one slice, and how its long ones are cut. It never stops
// learning, and allocates nothing. Its pacer's lock guards it.
class KernelModel {
public:
    // Unset until some launch has been timed.
    std::optional<Estimate> estimate(std::uint64_t items) const;
    // True for every launch of a new size, and for a few of the others.
    bool due_for_timing(std::uint64_t items);
    // Both in one, for a launch of a known size: unset if it is due.
    std::optional<Estimate> estimate_untimed(std::uint64_t items);
    void record(std::uint64_t items, Duration took);

    PiecePlanner planner;
    // A launch has ended only once another was let in beside it.
    bool waits_for_others = false;

private:
    // The launches whose sizes are within a factor of two, as if they were all of `items`.
    struct Class {
        void add(Duration took);
        Estimate cost_of(std::uint64_t size) const;

        std::uint64_t items = 0;
        Estimate cost{};
        Duration next_worst{};  // since the last peak
        std::uint32_t samples = 0;
        std::uint32_t untimed = 0;    // launches since the last that was due
        std::uint32_t period = 0;     // one of so many is
        std::uint32_t last_peak = 0;  // the sample's number
        std::uint32_t memory = 32;    // how many samples a peak is remembered for
        std::uint32_t last_jump = 0;
    };

    static std::size_t class_of(std::uint64_t items);

    std::array<Class, 40> classes_{};
};

}  // namespace clsplit::partition
