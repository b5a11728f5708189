#include "partition/core/piece_planner.hpp"

#include <algorithm>

namespace clsplit::partition {
namespace {

constexpr double above_floor = 1.15;  // how much longer than the floor a piece may be
constexpr double on_floor = 1.15;     // and up to where it counts as costing nothing more
// Between these two a size stays as it is, so that timing noise does not flip it.
constexpr double leeway = 1.06;
constexpr double too_long = 1.15;
constexpr int emptiest_row = 8;  // one row alone that is slower than so many has met a frame
constexpr std::uint64_t fastest_growth = 8;
constexpr unsigned pieces_between_trials = 500;

std::uint64_t rows_within(Duration limit, Duration per_row) {
    return std::max<std::uint64_t>(1, static_cast<std::uint64_t>(ratio(limit, per_row) * leeway));
}

}  // namespace

void PiecePlanner::begin(std::optional<Duration> per_row, const Grant& grant, unsigned parts) {
    if (parts != parts_) *this = {};
    parts_ = parts;
    if (!per_row) return;
    const Duration guess = std::max(*per_row, Duration(1));
    const double change = ratio(per_row_, guess);
    if (change > 0.8 && change < 1.25) return;
    per_row_ = guess;
    resize(grant);
}

void PiecePlanner::resize(const Grant& grant) {
    sized_for_ = grant;
    steady_ = false;
    fitted_ = too_many_ = 0;
    if (per_row_ != Duration::zero()) rows_ = rows_within(limit(grant), per_row_);
}

std::uint64_t PiecePlanner::next(std::uint64_t rows_left, const Grant& grant) {
    if (grant != sized_for_) resize(grant);
    // Only a piece of one row shows what a submission costs, or one work-group.
    if (grant.submissions != 0 && floor_ == Duration::zero()) rows_ = 1;
    return floor_is_stale(grant) ? 1 : std::min(rows_, rows_left);
}

// The kernel's arguments have made its groups much longer than they were.
bool PiecePlanner::floor_is_stale(const Grant& grant) const {
    return grant.submissions == 0 && rows_ > 1 && per_row_ > 2 * floor_;
}

Duration PiecePlanner::expected(std::uint64_t rows) const {
    return std::max(floor_, per_row_ * static_cast<Duration::rep>(rows));
}

void PiecePlanner::learn(std::uint64_t rows, Duration took, const Grant& grant,
                         bool first_of_launch) {
    overrun_is_real_ = overrun_is_real_ || first_of_launch;
    const std::uint64_t before = rows_;
    measure(rows, std::max(took, Duration(1)), grant);
    steady_ = rows_ == before && !floor_is_stale(grant);
}

void PiecePlanner::measure(std::uint64_t rows, Duration took, const Grant& grant) {
    if (rows == 1 && floor_is_stale(grant)) {
        floor_ = std::min(took, emptiest_row * per_row_);
        per_row_ = std::min(per_row_, floor_);
        return;
    }

    // Another program's turn can land inside one piece. A kernel that has become costlier shows in
    // a launch's first piece, or in two in a row.
    const bool overran = took > 2 * expected(rows);
    if (overran && !overrun_is_real_) {
        overrun_is_real_ = true;
        return;
    }
    overrun_is_real_ = overran;
    if (overran) fitted_ = 0;

    const bool remainder = 2 * rows < rows_ && took <= limit(grant);
    if (remainder && took >= floor_) return;

    const bool floor_fell = took < scaled(floor_, 0.8);
    if (rows == 1 || took < floor_) floor_ = took;
    if (remainder) return;

    const Duration measured = std::max(took / static_cast<Duration::rep>(rows), Duration(1));
    // A slow submission adds to a piece's time and nothing takes from it, so small rises count
    // little.
    const bool slightly_more = measured > per_row_ && measured < scaled(per_row_, leeway);
    per_row_ = slightly_more ? per_row_ + (measured - per_row_) / 32 : measured;
    if (rows > 1) row_underfills_ = measured < scaled(floor_, 0.95);
    if (until_retry_ == 0 || --until_retry_ == 0 || took < limit(grant) / 2) too_many_ = 0;
    if (until_halving_ > 0) --until_halving_;

    if (took > scaled(limit(grant), too_long)) {
        shrink(rows, grant);
    } else if (scaled(floor_, above_floor) > grant.length && rows > 1 &&
               (floor_fell || until_halving_ == 0)) {
        rows_ = rows / 2;  // the floor may have been measured with costlier arguments
        until_halving_ = pieces_between_trials;
    } else {
        grow(rows, took, grant);
    }
}

// Time rises in steps, a wave at a time, so one size that fitted says more than a proportion does.
void PiecePlanner::shrink(std::uint64_t rows, const Grant& grant) {
    if (fitted_ >= rows) fitted_ = 0;
    rows_ = fitted_ != 0 ? fitted_ : rows_within(limit(grant), per_row_);
    too_many_ = rows;
    until_retry_ = pieces_between_trials;
}

void PiecePlanner::grow(std::uint64_t rows, Duration took, const Grant& grant) {
    fitted_ = rows;
    rows_ = std::clamp(rows_within(limit(grant), per_row_), rows, rows * fastest_growth);
    const bool room_to_double = grant.submissions != 0 && 2 * took - floor_ <= limit(grant);
    if (room_to_double || took <= scaled(floor_, on_floor)) rows_ = std::max(rows_, 2 * rows);
    if (too_many_ > rows && rows_ >= too_many_) rows_ = (rows + too_many_) / 2;
}

Duration PiecePlanner::limit(const Grant& grant) const {
    // The user's limit leaves room for the leeway.
    const Duration granted = grant.hard ? scaled(grant.length, 1 / too_long) : grant.length;
    const bool stretches = grant.may_stretch && row_underfills_;
    const Duration stretched =
        stretches ? std::min(grant.longest(), 12 * floor_) : Duration::zero();
    const Duration worthwhile = std::min(grant.submissions * floor_, times::longest_piece);
    return std::max({granted, stretched, worthwhile, scaled(floor_, above_floor)});
}

Duration PiecePlanner::overhead(const Grant& grant) const {
    return grant.submissions != 0 ? floor_ : Duration::zero();
}

}  // namespace clsplit::partition
