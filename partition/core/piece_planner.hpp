#pragma once

#include <cstdint>
#include <optional>

#include "partition/core/policy.hpp"

namespace clsplit::partition {

// Sizes the pieces of one kernel's long launches from how long earlier pieces took. Sizes are in
// rows: a row is the least work that keeps every compute unit busy.
//
// A piece's time grows with its rows only above a floor, the run time of one work-group. Where the
// floor is near or above the burst, smaller pieces would lose speed and shorten nothing, so the
// planner looks for the most rows that still run in about the floor.
class PiecePlanner {
public:
    // A launch begins, whose rows are thought to take `per_row` each. What it has learnt holds only
    // while the groups are in as many `parts`.
    void begin(std::optional<Duration> per_row, const Grant& grant, unsigned parts = 1);

    std::uint64_t next(std::uint64_t rows_left, const Grant& grant);
    // Zero while nothing is known.
    Duration expected(std::uint64_t rows) const;

    void learn(std::uint64_t rows, Duration took, const Grant& grant, bool first_of_launch);
    // The last piece bore its size out, so the next need not wait for what another shows.
    bool is_steady() const { return steady_; }

    // The longest that a piece should be. A launch within it gains nothing by being cut.
    Duration limit(const Grant& grant) const;
    // The part of a piece's time that is not the kernel's work.
    Duration overhead(const Grant& grant) const;

private:
    bool floor_is_stale(const Grant& grant) const;
    void resize(const Grant& grant);
    void measure(std::uint64_t rows, Duration took, const Grant& grant);
    void shrink(std::uint64_t rows, const Grant& grant);
    void grow(std::uint64_t rows, Duration took, const Grant& grant);

    Grant sized_for_;
    unsigned parts_ = 1;
    std::uint64_t rows_ = 1;
    Duration per_row_{};
    Duration floor_{};
    std::uint64_t fitted_ = 0;     // the last size that kept to the limit
    std::uint64_t too_many_ = 0;   // the last that did not; zero for none
    unsigned until_retry_ = 0;     // pieces before that is forgotten
    unsigned until_halving_ = 0;   // and before the floor is questioned
    bool row_underfills_ = false;  // several rows have run in clearly less than their sum
    bool overrun_is_real_ = true;
    bool steady_ = false;
};

}  // namespace clsplit::partition
