#include "partition/sharing/governor.hpp"

#include "config/values.hpp"
#include "partition/sharing/governor_state.hpp"

namespace clsplit::partition {
namespace {

// About how long the housekeeping thread holds the lock.
constexpr Duration lock_retry = std::chrono::microseconds(100);
constexpr Duration pause_poll = std::chrono::milliseconds(100);

}  // namespace

std::shared_ptr<Governor> Governor::of(Api api, const Subject& subject,
                                       config::LiveSettings& settings) {
    struct Unpaired {
        std::mutex mutex;
        std::vector<std::pair<Api, std::weak_ptr<Governor>>> governors;
    };
    static auto& unpaired = *new Unpaired;

    const std::lock_guard lock(unpaired.mutex);
    std::erase_if(unpaired.governors, [](const auto& each) { return each.second.expired(); });
    for (auto& [first_api, known] : unpaired.governors) {
        auto governor = known.lock();
        if (first_api == api || !governor) continue;
        const State& state = *governor->state_;
        if (state.device.key != subject.device.key || state.slice != subject.slice) continue;
        known.reset();
        return governor;
    }
    auto made = std::make_shared<Governor>(subject, settings);
    unpaired.governors.emplace_back(api, made);
    return made;
}

Governor::Governor(const Subject& subject, config::LiveSettings& settings)
    : state_(std::make_unique<State>(subject, settings, limits_time_)) {}

Governor::~Governor() {
    if (!state_->activated) return;
    stop_housekeeping(*state_);
    withdraw();
}

UnitRange Governor::activate(Api api) {
    state_->apis |= static_cast<unsigned>(api);
    return state_->activate();
}

BurstSetting Governor::burst_setting() const {
    const Duration length = burst();
    if (length == Duration::zero()) return {};
    const bool is_default = state_->burst_is_default.load(std::memory_order_relaxed);
    return {is_default ? BurstSetting::Kind::automatic : BurstSetting::Kind::fixed, length};
}

Duration Governor::burst() const {
    return state_->burst.load(std::memory_order_relaxed);
}

Time Governor::request_turn(Time now, Duration expected) {
    if (now < state_->paused_until.load(std::memory_order_relaxed)) {
        withdraw();
        return now + pause_poll;
    }
    const auto lock = state_->try_lock();
    if (!lock) return now + lock_retry;
    state_->stops.awake_at(now);
    return state_->turns.request(now, expected);
}

Time Governor::keep_turn(Time now) {
    const auto lock = state_->try_lock();
    if (!lock) return now + 10 * lock_retry;
    state_->stops.awake_at(now);
    return state_->turns.keep(now);
}

bool Governor::has_peers() const {
    const auto lock = state_->try_lock();
    return lock && !state_->turns.peers().empty();
}

bool Governor::has_all_time() const {
    const auto lock = state_->try_lock();
    return lock && state_->turns.peers().empty() && state_->turns.part().fraction >= 1;
}

void Governor::end_turn(Time now, const BurstCost& burst) {
    const auto lock = state_->try_lock();
    lock ? state_->end_turn(now, burst) : state_->backlog.add_end(now, burst);
}

void Governor::withdraw() {
    const auto lock = state_->try_lock();
    lock ? state_->turns.withdraw() : state_->backlog.add_withdrawal();
}

void Governor::note_burst(Duration length) {
    state_->chosen_burst.store(length, std::memory_order_relaxed);
}

void Governor::note_whole_launch(std::string_view kernel, std::string_view reason) {
    state_->notes.whole_launch(kernel, reason);
}

void Governor::note_method(config::Method method, std::string_view reason) {
    if (state_->method.exchange(method) == method) return;
    state_->notes.warn("the method is now " + config::to_text(method) + ": " + std::string(reason));
}

void Governor::warn(std::string_view text) {
    state_->notes.warn(text);
}

bool Governor::reserve_memory(config::Bytes size) {
    if (state_->memory->reserve(size, state_->plan.memory)) return true;
    warn("an allocation past memory = " + config::to_text(*state_->plan.memory) + " was refused");
    return false;
}

void Governor::release_memory(config::Bytes size) {
    state_->memory->release(size);
}

}  // namespace clsplit::partition
