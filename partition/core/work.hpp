#pragma once

#include <atomic>
#include <memory>

#include "partition/core/kernel_model.hpp"
#include "partition/core/stream.hpp"

namespace clsplit::partition {

// How far a launch that runs in pieces has come. Sizes are in rows; see PiecePlanner.
struct Cut {
    static std::shared_ptr<Cut> of(std::uint64_t groups, std::uint64_t row, unsigned forced) {
        auto cut = std::make_shared<Cut>();
        cut->rows_left = (groups + row - 1) / row;
        cut->forced_pieces = forced;
        return cut;
    }

    std::uint64_t rows_left = 0;
    std::uint64_t pieces = 0;
    unsigned parts = 1;             // in which each group is run, so that a row is that much less
    unsigned forced_pieces = 0;     // zero leaves their number to the planner
    std::uint64_t ended = 0;        // the pacer's lock guards this
    std::atomic<Duration> spent{};  // by the pieces that have ended
};

// A launch of unknown cost is cut if it has this many items for each core: eight times what a GPU's
// core runs at once.
inline constexpr std::uint64_t huge_per_core = 16384;

// A launch, or the next piece of one, that asks for the device.
struct Work {
    std::shared_ptr<Stream> stream;
    TurnSource& turns;
    const std::shared_ptr<KernelModel>& model;
    std::uint64_t items = 1;
    double weight = 1;        // what each second of it costs the budget
    bool huge = false;        // so large that it counts as long until it has been timed
    bool may_cut = false;     // if it is too long, say so rather than let it run
    bool exclusive = false;   // it must not run at once with other work
    bool runs_ahead = false;  // its thread has work of its own to go on to, and has no list
    // Until then it may be held up by the program's own transfers, or its other devices.
    Time delayed_until{};
    std::shared_ptr<Cut> cut{};
};

// The same for a launch that may be a small one among many.
struct BriefWork {
    const Stream& stream;
    KernelModel& model;
    std::uint64_t items;
    double weight;
    Time delayed_until;
    bool runs_ahead = false;
};

}  // namespace clsplit::partition
