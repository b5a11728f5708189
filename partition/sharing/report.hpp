#pragma once

#include "os/clock.hpp"
#include "partition/sharing/sealed.hpp"

namespace clsplit::partition {

// What `clsplit status` shows of one slice in one process. Every user can read it.
struct Report {
    struct WholeLaunches {
        std::uint64_t count = 0;  // 0 in an unused entry
        FixedText<64> kernel;
        FixedText<160> reason;
    };

    enum Flag : std::uint32_t {
        measured = 1,  // launches are held, so `achieved` and `longest_burst` mean something
        yielding = 2,  // to another program, under `busy_time`
        cooling = 4,   // under `max_temperature`
    };

    Time written;
    Duration burst{};
    Duration longest_burst{};
    std::uint64_t memory_used = 0;
    std::uint64_t memory_limit = 0;  // 0 when there is none

    // Shares of the whole device, units and time together.
    double asked = 0;
    double allowed = 0;  // after other programs' parts, `busy_time` and `max_temperature`
    double achieved = 0;

    std::uint32_t process = 0;
    std::uint32_t flags = 0;
    std::uint32_t slice = 0;
    std::uint32_t first_unit = 0;
    std::uint32_t units = 0;
    std::uint32_t device_units = 0;

    FixedText<16> method;
    FixedText<64> program;
    FixedText<128> device;
    std::array<WholeLaunches, 8> whole_launches;
    std::array<FixedText<240>, 7> warnings;  // empty when unused
};
static_assert(sizeof(Report) == 3832);

}  // namespace clsplit::partition
