#include "partition/pacing/piece_planner.hpp"

#include <algorithm>

namespace clsplit::partition {
namespace {

constexpr double above_floor = 1.3;  // how much longer than the floor a piece may be
constexpr double on_floor = 1.15;    // and up to where it counts as costing nothing more
constexpr double leeway = 1.08;      // keeps timing noise from flipping between two sizes
constexpr std::uint64_t fastest_growth = 8;
constexpr unsigned pieces_between_trials = 500;

std::uint64_t rows_within(Duration limit, Duration per_row) {
    return std::max<std::uint64_t>(1, static_cast<std::uint64_t>(ratio(limit, per_row) * leeway));
}

}  // namespace

void PiecePlanner::begin(std::optional<Duration> per_row, Duration burst) {
    overrun_is_real_ = true;
    if (!per_row) return;
    const Duration guess = std::max(*per_row, Duration(1));
    const double change = ratio(per_row_, guess);
    if (change > 0.8 && change < 1.25) return;
    per_row_ = guess;
    rows_ = rows_within(limit(burst), guess);
}

std::uint64_t PiecePlanner::next(std::uint64_t rows_left) const {
    return std::min(rows_, rows_left);
}

Duration PiecePlanner::expected(std::uint64_t rows) const {
    return std::max(floor_, per_row_ * static_cast<Duration::rep>(rows));
}

void PiecePlanner::learn(std::uint64_t rows, Duration took, Duration burst) {
    took = std::max(took, Duration(1));

    // Another program's turn can land inside one piece. A kernel that has become costlier shows in
    // a launch's first piece, or in two in a row.
    const bool overran = took > 2 * expected(rows);
    if (overran && !overrun_is_real_) {
        overrun_is_real_ = true;
        return;
    }
    overrun_is_real_ = overran;

    const bool remainder = 2 * rows < rows_ && took <= limit(burst);
    if (remainder && took >= floor_) return;

    const bool floor_fell = took < scaled(floor_, 0.8);
    if (rows == 1 || took < floor_) floor_ = took;
    if (remainder) return;

    per_row_ = std::max(took / static_cast<Duration::rep>(rows), Duration(1));
    rows_ = std::min(rows_within(limit(burst), per_row_), rows * fastest_growth);

    if (until_doubling_ > 0) --until_doubling_;
    if (until_halving_ > 0) --until_halving_;
    if (took > scaled(limit(burst), leeway) && !overran) until_doubling_ = pieces_between_trials;

    const bool floor_rules = limit(burst) > burst;
    if (floor_rules && rows > 1 && (floor_fell || until_halving_ == 0)) {
        rows_ = rows / 2;
        until_halving_ = pieces_between_trials;
    } else if (took <= scaled(floor_, on_floor) && until_doubling_ == 0) {
        rows_ = std::max(rows_, 2 * rows);
    }
}

Duration PiecePlanner::limit(Duration burst) const {
    return std::max(burst, scaled(floor_, above_floor));
}

}  // namespace clsplit::partition
