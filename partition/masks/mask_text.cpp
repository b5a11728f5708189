#include "partition/masks/mask_text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "os/text.hpp"

namespace clsplit::partition {
namespace {

using IdSet = std::set<unsigned>;

// ROCm drops numbers beyond the hardware's, and no hardware comes near this one.
constexpr unsigned highest_id = 4095;

std::optional<unsigned> whole_number(std::string_view digits, int base) {
    unsigned number = 0;
    const auto [end, failure] =
        std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (failure != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
    return number;
}

// A separator may end a list.
std::vector<std::string_view> list_items(std::string_view text, char separator) {
    if (text.ends_with(separator)) text.remove_suffix(1);
    return os::split(text, separator);
}

// "0,2-4,7". Empty for a mistake, which a repeated number is.
IdSet listed_ids(std::string_view text) {
    IdSet ids;
    for (const std::string_view range : list_items(text, ',')) {
        const auto ends = list_items(range, '-');
        const auto first = whole_number(ends.front(), 10);
        const auto last = whole_number(ends.back(), 10);
        if (ends.size() > 2 || !first || !last || *last < *first) return {};
        for (unsigned id = *first; id <= std::min(*last, highest_id); ++id) {
            if (!ids.insert(id).second) return {};
        }
    }
    return ids;
}

IdSet bits_of(std::string_view hex) {
    IdSet ids;
    for (unsigned place = 0; place < hex.size(); ++place) {
        const auto digit = whole_number(hex.substr(hex.size() - 1 - place, 1), 16);
        if (!digit) return {};
        for (unsigned bit = 0; bit < 4; ++bit) {
            if ((*digit >> bit & 1) != 0) ids.insert(place * 4 + bit);
        }
    }
    return ids;
}

std::string ranges_text(const IdSet& ids) {
    std::vector<std::string> ranges;
    for (const unsigned id : ids) {
        if (!ids.contains(id - 1)) {
            ranges.push_back(std::to_string(id));
        } else if (!ids.contains(id + 1)) {
            ranges.back() += '-' + std::to_string(id);
        }
    }
    return os::joined(ranges, ",");
}

}  // namespace

CuMasks parse_cu_masks(std::string_view text) {
    std::string bare = os::lowered(text);
    std::erase_if(bare,
                  [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); });

    CuMasks masks;
    for (const std::string_view entry : list_items(bare, ';')) {
        const auto parts = os::split(entry, ':');
        if (parts.size() != 2) break;
        const IdSet gpus = listed_ids(parts[0]);
        const IdSet cus =
            parts[1].starts_with("0x") ? bits_of(parts[1].substr(2)) : listed_ids(parts[1]);
        const bool repeats =
            std::ranges::any_of(gpus, [&](unsigned gpu) { return masks.contains(gpu); });
        if (gpus.empty() || cus.empty() || repeats) break;
        for (const unsigned gpu : gpus) masks[gpu] = cus;
    }
    return masks;
}

std::string cu_masks_text(const CuMasks& masks) {
    std::vector<std::string> entries;
    for (const auto& [gpu, cus] : masks)
        entries.push_back(std::to_string(gpu) + ':' + ranges_text(cus));
    return os::joined(entries, ";");
}

}  // namespace clsplit::partition
