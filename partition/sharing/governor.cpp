#include "partition/sharing/governor.hpp"

#include <mutex>
#include <set>

#include "os/log.hpp"
#include "partition/sharing/time_budget.hpp"

namespace clsplit::partition {

using namespace std::chrono_literals;

struct Governor::State {
    State(const SurveyedDevice& device, std::size_t slice)
        : plan(device.plan.slices.at(slice)),
          name(device.real.name),
          burst(device.limits.burst.value_or(device.real.is_gpu ? 500us : 0us)),
          budget(Time{}, device.limits.time) {}

    void note(const std::string& line) {
        const std::lock_guard lock(mutex);
        if (logged.size() < 256 && logged.insert(line).second) os::log(name + ": " + line);
    }

    const SlicePlan plan;
    const std::string name;
    const Duration burst;
    std::mutex mutex;
    TimeBudget budget;
    config::Bytes memory;
    std::set<std::string> logged;
};

Governor::Governor(const SurveyedDevice& device, std::size_t slice, config::LiveSettings&)
    : state_(std::make_unique<State>(device, slice)) {
    const auto& limits = device.limits;
    limits_time_ = limits.time.fraction < 1 || state_->burst > 0ns || limits.busy_time ||
                   limits.max_temperature;
}

Governor::~Governor() = default;

UnitRange Governor::activate() {
    return state_->plan.units;
}

Duration Governor::burst() const {
    return state_->burst;
}

Time Governor::request_turn(Time now, Duration) {
    const std::lock_guard lock(state_->mutex);
    return std::min<Time>(state_->budget.ready_at(now), now + 100ms);
}

Time Governor::keep_turn(Time now) {
    return now + 40ms;
}

void Governor::end_turn(Time now, const BurstRecord& burst) {
    const std::lock_guard lock(state_->mutex);
    state_->budget.charge(now, burst.submitted, burst.charge);
}

void Governor::withdraw() {}

void Governor::note_whole_launch(std::string_view kernel, std::string_view reason) {
    state_->note(std::string(kernel) + " runs whole: " + std::string(reason));
}

void Governor::note_method(config::Method, std::string_view reason) {
    state_->note(std::string(reason));
}

void Governor::warn(std::string_view text) {
    state_->note(std::string(text));
}

bool Governor::reserve_memory(config::Bytes size) {
    const std::lock_guard lock(state_->mutex);
    const auto& limit = state_->plan.memory;
    if (limit && size.count > limit->count - state_->memory.count) return false;
    state_->memory.count += size.count;
    return true;
}

void Governor::release_memory(config::Bytes size) {
    const std::lock_guard lock(state_->mutex);
    state_->memory.count -= std::min(size.count, state_->memory.count);
}

}  // namespace clsplit::partition
