#include "partition/twins/ptx/rows.hpp"

#include <algorithm>
#include <bit>

namespace clsplit::partition::ptx {
namespace {

// After Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
Divisor divisor_of(std::uint32_t count) {
    const auto shift = static_cast<std::uint32_t>(std::bit_width(count - 1));
    return {static_cast<std::uint32_t>(((1ULL << (31 + shift)) + count - 1) / count), shift};
}

}  // namespace

Row row_for(const Geometry& geometry, GroupRange groups) {
    Piece piece;
    piece.first = static_cast<std::uint32_t>(groups.first);
    piece.count = static_cast<std::uint32_t>(groups.count);
    std::ranges::transform(group_counts(geometry), piece.groups.begin(),
                           [](auto count) { return static_cast<std::uint32_t>(count); });
    piece.by_groups = {divisor_of(piece.groups[0]), divisor_of(piece.groups[1])};
    return {piece, groups.count};
}

Row Pins::row_for(const Geometry& geometry, GroupRange groups, const void* queue) {
    Piece piece = ptx::row_for(geometry, groups).piece;
    piece.lowest_sm = sms_.lowest;
    piece.highest_sm = sms_.highest;
    piece.tickets_index = tickets_index(queue);
    piece.serial = ++pieces_;
    const auto room = capacity_.groups_on_a_unit(geometry.group_size());
    const auto each = (groups.count + sms_.count - 1) / sms_.count;
    if (each < room) piece.quota = static_cast<std::uint32_t>(each);

    const auto sleepers = (capacity_.units - sms_.count) * room;
    // An SM's quota is met only if enough groups come to it, and they are not dealt evenly.
    const auto workers = piece.quota != 0 ? sms_.count * room : groups.count;
    return {piece, workers + sleepers};
}

// Each queue has its own counter, so that pieces on two queues cannot take each other's tickets.
std::uint32_t Pins::tickets_index(const void* queue) {
    auto index = static_cast<std::size_t>(std::ranges::find(queues_, std::optional(queue)) -
                                          queues_.begin());
    if (index == queues_.size()) {
        index = queues_seen_++ % queues_.size();
        queues_[index] = queue;
    }
    return static_cast<std::uint32_t>(index);
}

}  // namespace clsplit::partition::ptx
