#include "partition/sensors/windows/adl.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "os/library.hpp"

namespace clsplit::partition {
namespace {

// The layouts and numbers of adl_structures.h and adl_defines.h.
namespace adl {

using Text = std::array<char, 256>;

struct Adapter {
    int size = sizeof(Adapter);
    int index = 0;
    Text id{};
    int bus = -1, device = -1, function = -1;
    int vendor = 0;
    Text name{}, display{};
    int present = 0, exists = 0;
    Text driver_key{}, driver_key_extension{}, plug_and_play_id{};
    int display_index = 0;
};
static_assert(sizeof(Adapter) == 1572);

struct Log {
    enum Sensor {
        edge = 8,
        fan_rpm = 14,
        fan_percent = 15,
        chip_watts = 23,
        core = 28,
        board_watts = 73
    };
    struct Entry {
        int supported, value;
    };

    std::optional<double> first_of(std::initializer_list<Sensor> sensors) const {
        for (const Sensor sensor : sensors) {
            if (entries[sensor].supported != 0) return entries[sensor].value;
        }
        return std::nullopt;
    }

    int size = sizeof(Log);
    std::array<Entry, 256> entries{};
};

struct Temperature {
    int size = sizeof(Temperature);
    int millidegrees = 0;
};

struct FanSpeed {
    enum Unit { percent = 1, rpm = 2 };
    int size = sizeof(FanSpeed);
    int unit = percent;
    int speed = 0;
    int flags = 0;
};

void* __stdcall allocate(int size) {
    return std::malloc(static_cast<std::size_t>(size));
}

}  // namespace adl

class AdlSensors final : public Sensors {
public:
    explicit AdlSensors(const std::filesystem::path& library) : library_(library) {}
    AdlSensors(const AdlSensors&) = delete;
    AdlSensors& operator=(const AdlSensors&) = delete;
    ~AdlSensors() override {
        if (context_ != nullptr) call("ADL2_Main_Control_Destroy", context_);
    }

    // A context of its own, since the program may use ADL too.
    bool attach(PciAddress address) {
        constexpr int present_adapters_only = 1;
        int count = 0;
        if (!call("ADL2_Main_Control_Create", adl::allocate, present_adapters_only, &context_) ||
            !call("ADL2_Adapter_NumberOfAdapters_Get", context_, &count) || count <= 0) {
            return false;
        }
        std::vector<adl::Adapter> adapters(static_cast<std::size_t>(count));
        const auto bytes = static_cast<int>(adapters.size() * sizeof(adl::Adapter));
        if (!call("ADL2_Adapter_AdapterInfo_Get", context_, adapters.data(), bytes)) return false;

        // A GPU is listed once for each of its outputs, and not every entry answers.
        address.domain = 0;
        bool listed = false;
        for (const adl::Adapter& one : adapters) {
            const PciAddress at{0, static_cast<unsigned>(one.bus),
                                static_cast<unsigned>(one.device),
                                static_cast<unsigned>(one.function)};
            if (at != address) continue;
            listed = true;
            index_ = one.index;
            if (temperature()) break;
        }
        return listed;
    }

    std::optional<config::Celsius> temperature() override { return temperature_given(log()); }

    SensorReading read() override {
        using adl::FanSpeed;
        using adl::Log;
        const Log latest = log();
        SensorReading reading{temperature_given(latest), latest.first_of({Log::fan_percent}),
                              latest.first_of({Log::fan_rpm}),
                              latest.first_of({Log::board_watts, Log::chip_watts})};
        if (!reading.fan_percent) reading.fan_percent = older_fan_speed(FanSpeed::percent);
        if (!reading.fan_rpm) reading.fan_rpm = older_fan_speed(FanSpeed::rpm);
        constexpr int total_power = 0;
        if (int power = 0;
            !reading.watts && ask("ADL2_Overdrive6_CurrentPower_Get", total_power, &power)) {
            reading.watts = power / 256.0;
        }
        return reading;
    }

    std::vector<std::uint32_t> processes() override { return {}; }

private:
    // Cards from the Radeon VII on keep this log. Older ones answer one generation of Overdrive.
    adl::Log log() const {
        adl::Log latest;
        return ask("ADL2_New_QueryPMLogData_Get", &latest) ? latest : adl::Log{};
    }

    std::optional<config::Celsius> temperature_given(const adl::Log& latest) const {
        if (const auto degrees = latest.first_of({adl::Log::edge, adl::Log::core}))
            return config::Celsius{*degrees};
        constexpr int edge = 1;
        adl::Temperature older;
        const bool told = ask("ADL2_OverdriveN_Temperature_Get", edge, &older.millidegrees) ||
                          ask("ADL2_Overdrive6_Temperature_Get", &older.millidegrees) ||
                          ask("ADL2_Overdrive5_Temperature_Get", 0, &older);
        return told ? std::optional(config::Celsius{older.millidegrees / 1000.0}) : std::nullopt;
    }

    std::optional<double> older_fan_speed(adl::FanSpeed::Unit unit) const {
        adl::FanSpeed fan{.unit = unit};
        if (!ask("ADL2_Overdrive5_FanSpeed_Get", 0, &fan)) return std::nullopt;
        return fan.speed;
    }

    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        const auto function = library_.find<int(Arguments...)>(name);
        return function != nullptr && function(arguments...) >= 0;  // above 0 are warnings
    }

    template <class... Arguments>
    bool ask(const char* name, Arguments... arguments) const {
        return call(name, context_, index_, arguments...);
    }

    os::Library library_;
    void* context_ = nullptr;
    int index_ = 0;
};

}  // namespace

std::unique_ptr<Sensors> adl_sensors(const std::filesystem::path& library, PciAddress address) {
    try {
        auto sensors = std::make_unique<AdlSensors>(library);
        return sensors->attach(address) ? std::move(sensors) : nullptr;
    } catch (const std::runtime_error&) {
        return nullptr;
    }
}

}  // namespace clsplit::partition
