#include "partition/sharing/governor.hpp"

#include <mutex>
#include <utility>

#include "config/values.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/program.hpp"
#include "partition/sensors/sensors.hpp"
#include "partition/sharing/busy_detector.hpp"
#include "partition/sharing/housekeeping.hpp"
#include "partition/sharing/memory_account.hpp"
#include "partition/sharing/meter.hpp"
#include "partition/sharing/notes.hpp"
#include "partition/sharing/thermostat.hpp"
#include "partition/sharing/time_bound.hpp"
#include "partition/sharing/turns.hpp"

namespace clsplit::partition {

using namespace std::chrono_literals;

struct Governor::State final : Housekept {
    State(const SurveyedDevice& surveyed, std::size_t slice, config::LiveSettings& settings,
          std::atomic<bool>& limits_time);

    UnitRange activate();
    bool tend(const config::Settings& present) override;

    // These need `mutex`.
    void adopt(Time now, const config::Limits& fresh);
    void steer(Time now, std::optional<config::Celsius> temperature);
    void apply_limits(Time now);
    Report report(Time now);
    bool yielding() const { return limits.busy_time && detector.busy(); }
    bool time_stands_in_for_units() const;

    std::optional<config::Celsius> read_temperature(const config::Limits& fresh);

    const RealDevice device;
    const std::size_t slice;
    const SlicePlan plan;
    // A slice of a list moves only by the whole list's width, which keeps it off its siblings.
    unsigned unit_step = 1;
    config::LiveSettings& settings;
    const config::ProgramFacts program;
    const std::shared_ptr<MemoryAccount> memory;
    Notes notes;
    std::atomic<bool>& limits_time;
    std::atomic<Duration> burst{};

    std::mutex mutex;
    bool activated = false;
    UnitRange units;
    config::Method method;
    config::Limits limits;
    Board board;
    Turns turns;
    BusyDetector detector;
    Thermostat thermostat;
    config::Share cool;
    Meter meter;

    std::optional<std::unique_ptr<Sensors>>
        sensors;  // the housekeeping thread's; unset until sought
};

Governor::State::State(const SurveyedDevice& surveyed, std::size_t slice,
                       config::LiveSettings& settings, std::atomic<bool>& limits_time)
    : device(surveyed.real),
      slice(slice),
      plan(surveyed.plan.slices.at(slice)),
      settings(settings),
      program(settings.program()),
      memory(MemoryAccount::of(device.key, slice)),
      notes(device.name),
      limits_time(limits_time),
      units(plan.units),
      method(plan.method),
      limits(surveyed.limits),
      board(Board::file_for(device.key)),
      turns(board) {
    if (const auto& list = surveyed.plan.slices; list.size() > 1) {
        unit_step = list.back().units.first + list.back().units.count;
    }
    apply_limits(Time{});
}

UnitRange Governor::State::activate() {
    {
        const std::lock_guard lock(mutex);
        if (std::exchange(activated, true)) return units;
        board.join();  // the first round reports a failure
        if (plan.method == config::Method::subdevice) {
            units = board.take_units(plan.units, unit_step, device.units);
        }
        apply_limits(Clock::now());
        board.post(report(Clock::now()));
    }
    start_housekeeping(*this, settings);
    return units;
}

bool Governor::State::tend(const config::Settings& present) {
    const auto fresh = present.limits_for(facts_of(device), program);
    const auto temperature = read_temperature(fresh);

    const std::lock_guard lock(mutex);
    const Time now = Clock::now();
    const auto obstacle = board.join();
    adopt(now, fresh);
    steer(now, temperature);
    apply_limits(now);

    const bool limited = limits_time || plan.due.fraction < 1;
    const auto tell = [&](Notes::Condition condition, const std::string& text) {
        if (notes.set(condition, text) && limited) os::complain(device.name + ": " + text);
    };
    tell(Notes::Condition::unshared,
         obstacle ? "limits are not shared with other programs: " + *obstacle : "");
    tell(Notes::Condition::time_bound, time_bound_warning(program, limits, plan.due));

    if (limits.busy_time && !device.is_gpu) notes.warn("busy_time is enforced only on GPUs");

    board.post(report(now));
    return turns.active(now - 1s);
}

void Governor::State::adopt(Time now, const config::Limits& fresh) {
    const auto loosened = [](const auto& before, const auto& after) {
        return before && (!after || *after > *before);
    };
    const bool raised = fresh.time > limits.time || loosened(limits.busy_time, fresh.busy_time) ||
                        loosened(limits.max_temperature, fresh.max_temperature);
    if (!fresh.busy_time) detector = {};
    limits = fresh;
    if (!raised) return;
    // What a long burst owes under the old limit must not put off the new one.
    apply_limits(now);
    turns.forgive_beyond(200ms);
}

std::optional<config::Celsius> Governor::State::read_temperature(const config::Limits& fresh) {
    std::optional<config::Celsius> temperature;
    if (fresh.max_temperature) {
        if (!sensors) {
            sensors = find_sensors(device);
            end_housekeeping_at_exit();
        }
        if (*sensors) temperature = (*sensors)->temperature();
    }
    notes.set(Notes::Condition::no_sensor,
              fresh.max_temperature && !temperature
                  ? "max_temperature is not enforced: no sensor gives this device's temperature"
                  : "");
    return temperature;
}

void Governor::State::steer(Time now, std::optional<config::Celsius> temperature) {
    if (!limits.max_temperature) {
        thermostat = {};
        cool = {};
        return;
    }
    if (!temperature) return;  // a sensor that fails leaves the share where it was

    double ceiling = limits.time.fraction;
    for (const auto& [seat, peer] : turns.peers()) {
        if (peer.max_temperature != turns.terms().max_temperature) continue;
        thermostat.follow(peer.thermostat_level);
        if (peer.budget != turns.terms().budget) ceiling += peer.demand_at(now);
    }
    cool = thermostat.steer(now, *temperature, *limits.max_temperature, {std::min(ceiling, 1.0)});
}

bool Governor::State::time_stands_in_for_units() const {
    const double units_due = plan.due.fraction * device.units;
    return method == config::Method::pace ? plan.due.fraction < 1 : units_due < 0.999;
}

void Governor::State::apply_limits(Time now) {
    Terms terms;
    terms.time = yielding() ? std::min(limits.time, *limits.busy_time) : limits.time;
    // The whole of time needs no dividing: on a GPU turns do that, and CPU slices run side by side.
    const bool charged_for_units =
        device.is_gpu ? plan.due.fraction < 1 : time_stands_in_for_units();
    if (terms.time.fraction < 1 || charged_for_units) {
        terms.budget = fingerprint(limits.budget + '\n' + std::to_string(slice));
    }
    terms.exclusive = device.is_gpu;
    terms.yields = limits.busy_time.has_value();
    terms.max_temperature =
        static_cast<float>(limits.max_temperature.value_or(config::Celsius{}).degrees);
    terms.cool = cool;
    terms.thermostat_level = static_cast<float>(thermostat.level());
    turns.set_terms(now, terms);

    burst = config::burst_in_force(limits, device.is_gpu);
    // A program with no limits takes turns too while another has `busy_time`, or that one would
    // mistake it for a game.
    const bool watched = device.is_gpu && std::ranges::any_of(turns.peers(), [](const Peer& peer) {
                             return peer.claim.yields != 0;
                         });
    limits_time = limits.time.fraction < 1 || burst.load() > 0ns || limits.busy_time ||
                  limits.max_temperature || watched;
}

Report Governor::State::report(Time now) {
    const auto measured = meter.read(now);
    const double due = plan.due.fraction;
    Report report;
    report.written = now;
    report.burst = burst;
    report.longest_burst = measured.longest_burst;
    report.memory_used = memory->used().count;
    report.memory_limit = plan.memory.value_or(config::Bytes{}).count;
    report.asked = due * limits.time.fraction;
    report.allowed = due * turns.part().fraction;
    report.achieved = due * measured.share;
    report.process = os::process_id();
    if (limits_time || time_stands_in_for_units()) report.flags |= Report::measured;
    if (yielding() && turns.active(now)) report.flags |= Report::yielding;
    if (cool < limits.time) report.flags |= Report::cooling;
    report.slice = static_cast<std::uint32_t>(slice);
    report.first_unit = units.first;
    report.units = units.count;
    report.device_units = device.units;
    report.method = config::to_text(method);
    report.program = os::text_of(os::path_from(program.executable).filename());
    report.device = device.name;
    notes.fill(report);
    return report;
}

Governor::Governor(const SurveyedDevice& device, std::size_t slice, config::LiveSettings& settings)
    : state_(std::make_unique<State>(device, slice, settings, limits_time_)) {}

Governor::~Governor() {
    if (!state_->activated) return;
    stop_housekeeping(*state_);
    withdraw();
}

UnitRange Governor::activate() {
    return state_->activate();
}

Duration Governor::burst() const {
    return state_->burst.load(std::memory_order_relaxed);
}

Time Governor::request_turn(Time now, Duration expected) {
    const std::lock_guard lock(state_->mutex);
    return state_->turns.request(now, expected);
}

Time Governor::keep_turn(Time now) {
    const std::lock_guard lock(state_->mutex);
    return state_->turns.keep(now);
}

void Governor::end_turn(Time now, const BurstRecord& burst) {
    State& state = *state_;
    const std::lock_guard lock(state.mutex);
    state.turns.end(now, burst.submitted, burst.device_time, burst.charge);
    state.meter.record(burst.device_time, burst.charge);
    // On a CPU, lateness would come from the program's own threads and from its fellows.
    if (!state.limits.busy_time || !state.device.is_gpu || !burst.lateness) return;

    const bool was_busy = state.detector.busy();
    state.detector.record(now, burst.device_time, *burst.lateness);
    if (state.detector.busy() == was_busy) return;
    state.apply_limits(now);
    state.notes.log(was_busy ? "the GPU is free again" : "yielding to another program");
}

void Governor::withdraw() {
    const std::lock_guard lock(state_->mutex);
    state_->turns.withdraw();
}

void Governor::note_whole_launch(std::string_view kernel, std::string_view reason) {
    state_->notes.whole_launch(kernel, reason);
}

void Governor::note_method(config::Method method, std::string_view reason) {
    const std::lock_guard lock(state_->mutex);
    if (std::exchange(state_->method, method) == method) return;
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
