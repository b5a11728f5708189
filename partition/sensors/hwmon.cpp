#include "partition/sensors/hwmon.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <thread>

#include "os/files.hpp"

namespace clsplit::partition {
namespace {

// Processes come and go, and most are not this user's to look into.
std::vector<std::filesystem::path> readable_entries(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        entries.push_back(entry->path());
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

class HwmonSensors final : public Sensors {
public:
    HwmonSensors(std::filesystem::path root, std::string address)
        : root_(std::move(root)), address_(std::move(address)) {}

    // The number in a folder's name changes when the driver is reloaded.
    std::vector<std::filesystem::path> folders() const {
        return readable_entries(root_ / "sys/bus/pci/devices" / address_ / "hwmon");
    }

    // The first is amdgpu's edge, which its tools call the GPU's temperature. Intel's xe starts at
    // the second, its package.
    std::optional<config::Celsius> temperature() override {
        const auto degrees = first_of({"temp1_input", "temp2_input"}, 1e3);
        return degrees ? std::optional(config::Celsius{*degrees}) : std::nullopt;
    }

    SensorReading read() override {
        SensorReading reading{temperature(), first_of({"pwm1"}, 2.55), first_of({"fan1_input"}, 1),
                              first_of({"power1_average", "power1_input"}, 1e6)};
        if (!reading.watts) reading.watts = watts_from_energy();
        return reading;
    }

    std::vector<std::uint32_t> processes() override {
        std::vector<std::uint32_t> ids;
        for (const auto& process : readable_entries(root_ / "proc")) {
            const auto name = os::text_of(process.filename());
            std::uint32_t id = 0;
            std::from_chars(name.data(), name.data() + name.size(), id);
            if (id != 0 && has_gpu_open(process)) ids.push_back(id);
        }
        return ids;
    }

private:
    std::optional<double> first_of(std::initializer_list<const char*> names, double unit) const {
        for (const auto& folder : folders()) {
            for (const char* name : names) {
                std::int64_t value = 0;
                if (std::ifstream(folder / name) >> value) return static_cast<double>(value) / unit;
            }
        }
        return std::nullopt;
    }

    // Intel's drivers count only energy.
    std::optional<double> watts_from_energy() const {
        const auto joules = [this] { return first_of({"energy1_input", "energy2_input"}, 1e6); };
        const auto before = joules();
        if (!before) return std::nullopt;
        const Time began = Clock::now();
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        const auto after = joules();
        if (!after || *after < *before) return std::nullopt;
        return (*after - *before) / ratio(Clock::now() - began, std::chrono::seconds(1));
    }

    bool has_gpu_open(const std::filesystem::path& process) const {
        return std::ranges::any_of(readable_entries(process / "fd"), [&](const auto& descriptor) {
            std::error_code closed;
            if (std::filesystem::read_symlink(descriptor, closed).parent_path() != "/dev/dri")
                return false;
            const auto facts =
                os::read_file_if_any(process / "fdinfo" / descriptor.filename(), 1 << 16);
            return facts && facts->find("drm-pdev:\t" + address_) != std::string::npos;
        });
    }

    std::filesystem::path root_;
    std::string address_;
};

}  // namespace

std::unique_ptr<Sensors> hwmon_sensors(const std::filesystem::path& root,
                                       const PciAddress& address) {
    auto sensors = std::make_unique<HwmonSensors>(root, address.text());
    return sensors->folders().empty() ? nullptr : std::move(sensors);
}

}  // namespace clsplit::partition
