#include "partition/sharing/notes.hpp"

#include "os/log.hpp"

namespace clsplit::partition {
namespace {

// Programs that generate kernels have no end of names.
constexpr std::size_t most_notes = 128;

template <class Map>
auto& entry_or_overflow(Map& map, std::string_view key) {
    if (const auto found = map.find(key); found != map.end()) return *found;
    return *map.try_emplace(std::string(map.size() < most_notes ? key : "(others)")).first;
}

}  // namespace

void Notes::whole_launch(std::string_view kernel, std::string_view reason) {
    const std::lock_guard lock(mutex_);
    auto& [name, count] =
        entry_or_overflow(entry_or_overflow(whole_launches_, reason).second, kernel);
    if (++count == 1) log(name + " is not cut: " + std::string(reason));
}

void Notes::warn(std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (warnings_.size() == most_notes || std::ranges::find(warnings_, text) != warnings_.end())
        return;
    warnings_.emplace_back(text);
    log(text);
}

bool Notes::set(Condition condition, const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (text.empty()) {
        conditions_.erase(condition);
        return false;
    }
    if (conditions_[condition] == text) return false;
    conditions_[condition] = text;
    log(text);
    return true;
}

void Notes::log(std::string_view text) const {
    os::log(subject_ + ": " + std::string(text));
}

void Notes::fill(Report& report) const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string_view> warnings;
    warnings.reserve(conditions_.size() + warnings_.size());
    for (const auto& [condition, text] : conditions_) warnings.emplace_back(text);
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
    for (std::size_t i = 0; i < std::min(warnings.size(), report.warnings.size()); ++i) {
        report.warnings[i] = warnings[i];
    }

    // The most frequent, as there is room for few.
    auto& listed = report.whole_launches;
    for (const auto& [reason, kernels] : whole_launches_) {
        for (const auto& [kernel, count] : kernels) {
            auto& rarest = *std::ranges::min_element(listed, {}, &Report::WholeLaunches::count);
            if (count <= rarest.count) continue;
            rarest.count = count;
            rarest.kernel = kernel;
            rarest.reason = reason;
        }
    }
}

}  // namespace clsplit::partition
