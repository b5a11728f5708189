#include "partition/sensors/windows/adl.hpp"

#include "os/program.hpp"
#include "tests/support/catch.hpp"

namespace clsplit::partition {
namespace {

std::unique_ptr<Sensors> fake_radeon_at(PciAddress address) {
    return adl_sensors(os::program_path().replace_filename("fake_adl.dll"), address);
}

}  // namespace

TEST_CASE("ADL: a GPU listed once for each output is read through the entry that answers") {
    const auto sensors = fake_radeon_at({0, 0x41, 0, 0});
    REQUIRE(sensors);
    const SensorReading reading = sensors->read();
    CHECK(reading.temperature.value().degrees == 61);
    CHECK(reading.fan_rpm == 1450);
    CHECK(reading.fan_percent == 38);
    CHECK(reading.watts == 212);
}

TEST_CASE("ADL: bus, device and function tell cards apart, in every generation") {
    const SensorReading oldest = fake_radeon_at({0, 0x41, 0, 1})->read();
    CHECK(oldest.temperature.value().degrees == 55);
    CHECK(oldest.fan_percent == 40);
    CHECK(oldest.fan_rpm == 1800);
    CHECK_FALSE(oldest.watts);
    CHECK(fake_radeon_at({0, 0x41, 2, 0})->temperature().value().degrees == 66);
    const SensorReading newer = fake_radeon_at({0, 0xc3, 0, 0})->read();
    CHECK(newer.temperature.value().degrees == 70.5);
    CHECK(newer.watts == 120);
}

TEST_CASE("ADL: an unknown GPU or a missing library has no sensors") {
    CHECK_FALSE(fake_radeon_at({0, 0x42, 0, 0}));
    CHECK_FALSE(adl_sensors("C:\\nowhere\\atiadlxx.dll", {0, 0x41, 0, 0}));
}

}  // namespace clsplit::partition
