#include "partition/survey.hpp"

#include <algorithm>
#include <map>

#include "os/files.hpp"
#include "partition/mask.hpp"

namespace clsplit::partition {

config::DeviceFacts facts_of(const RealDevice& device) {
    return {device.name, device.pci ? device.pci->text() : "", device.uuid};
}

SurveyedPlatform survey_platform(const dispatch::Vendor& vendor, const config::Settings& settings,
                                 const config::ProgramFacts& program) {
    SurveyedPlatform platform{&vendor, {}};
    std::map<std::string, unsigned> with_key;
    for (cl_device_id id : vendor.devices()) {
        RealDevice real = describe(vendor, id);
        const auto listed = std::ranges::find_if(
            platform.devices, [&](const SurveyedDevice& one) { return same_gpu(one.real, real); });
        if (listed != platform.devices.end()) {
            listed->aliases.push_back(id);
            continue;
        }
        // Only the driver's order is left to tell these apart.
        if (const unsigned nth = ++with_key[real.key]; nth > 1)
            real.key += " #" + std::to_string(nth);

        config::Limits limits = settings.limits_for(facts_of(real), program);
        DevicePlan plan = plan_slices(real, limits);
        platform.devices.push_back({std::move(real), std::move(limits), std::move(plan), {}});
    }
    return platform;
}

Survey survey(std::span<const std::filesystem::path> drivers, const config::Settings& settings,
              const config::ProgramFacts& program) {
    apply_masks(settings, program);
    Survey found;
    for (const std::filesystem::path& driver : drivers) {
        try {
            for (const dispatch::Vendor* vendor : dispatch::load_vendor(driver))
                found.platforms.push_back(survey_platform(*vendor, settings, program));
        } catch (const std::runtime_error& error) {
            found.faults.push_back("cannot load " + os::text_of(driver) + ": " + error.what());
        }
    }
    return found;
}

}  // namespace clsplit::partition
