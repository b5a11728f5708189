#include "dispatch/profile.hpp"

#include "dispatch/query.hpp"

namespace clsplit::dispatch {
namespace {

// What follows from the chip, under any driver.
void add_chip(Profile& profile, std::uint32_t pci_vendor) {
    switch (pci_vendor) {
        case 0x10DE:
            profile.unit = "an SM, which holds many CUDA cores";
            profile.unit_size = {.items = 2048, .groups = 32};
            profile.sensors = SensorLibrary::nvml;
            profile.bursts.time_sliced = true;
            break;
        case 0x1002:
        case 0x1022:
            profile.unit = "a CU of 64 stream processors, or on RDNA usually a pair of them";
            profile.sensors = SensorLibrary::adl;
            profile.quirks.false_sub_devices = true;
            break;
        case 0x8086:
            profile.unit = "an execution unit (Xe vector engine)";
            break;
        default:
            break;
    }
}

void add_driver(Profile& profile, const Identity& device) {
    Quirks& quirks = profile.quirks;
    const auto has = [&](const char* extension) {
        return device.is_gpu && lists(std::string(device.extensions), extension);
    };
    // PoCL's CUDA back end and Rusticl drive NVIDIA's cards too, under platforms of their own.
    if (device.platform.starts_with("NVIDIA") && has("cl_nv_device_attribute_query")) {
        profile.binaries_are_ptx = true;
        quirks.waits_spin = quirks.waits_lock_driver = quirks.stages_writes = true;
        quirks.calls_must_not_meet = true;
    } else if (has("cl_amd_device_attribute_query")) {
        profile.takes_unit_mask = device.driver_version.find("(HSA") != std::string_view::npos;
        quirks.first_look_is_stale = !profile.takes_unit_mask;
        // ROCm's flush spins for about 300 us.
        profile.bursts = {std::chrono::milliseconds(8), std::chrono::milliseconds(2)};
        profile.worth_listing = std::chrono::milliseconds(1);
    } else if (device.platform.starts_with("Intel")) {
        quirks.hints_slow_queues = profile.units_share_groups = device.is_gpu;
        quirks.waits_compute = device.is_cpu;
    } else if (device.platform.starts_with("Portable Computing Language")) {
        quirks.failure_needs_event = quirks.images_need_root = quirks.miscompiles_twins = true;
        profile.computes_through_cuda = device.is_gpu && device.pci_vendor == 0x10DE;
    } else if (device.platform == "rusticl") {
        quirks.finish_skips_flushed = quirks.finish_locks_queue = true;
        quirks.callbacks_lock_event = quirks.kernels_keep_arguments = true;
    } else if (device.platform == "Clover") {
        quirks.single_threaded = quirks.flush_skips_waiting = true;
    } else if (device.platform == "Oclgrind") {
        quirks.single_threaded = quirks.skips_late_callbacks = true;
    }
}

}  // namespace

Profile profile_of(const Identity& device) {
    Profile profile;
    if (device.is_gpu) add_chip(profile, device.pci_vendor);
    if (device.is_cpu) profile.unit = "a hardware thread";
    add_driver(profile, device);
    return profile;
}

}  // namespace clsplit::dispatch
