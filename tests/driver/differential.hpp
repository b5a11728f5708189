// Plays one scenario on the native driver and through clsplit, and compares what it noted.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/cl.hpp"
#include "tests/support/suite.hpp"
#include "tests/support/waiting.hpp"

namespace clsplit::test {

using Words = std::vector<cl_uint>;

// The kernels in kernels.hpp on one device, with a fresh queue for each scenario.
struct Side : Rig {
    explicit Side(cl_device_id target);

    using Rig::kernel;
    Kernel kernel(const char* name) const;

    // Launches the kernel `fold` over `data`, and lets go of the kernel at once.
    Event fold(cl_command_queue into, cl_mem data, cl_uint by,
               const std::vector<cl_event>& after = {}) const;

    // Launches work that takes about `span` natively, so that what follows has to wait.
    Event occupy(cl_command_queue into,
                 std::chrono::milliseconds span = std::chrono::milliseconds(10)) const;

    // Something that the other side must note too.
    template <class Value>
    void note(const std::string& what, const Value& value) {
        notes.push_back(what + " = " + Catch::Detail::stringify(value));
    }

    cl_platform_id platform;
    Program program;
    Memory sink;  // for occupy()
    std::vector<std::string> notes;
};

void as_native(const std::function<void(Side&)>& scenario);

// 0, 1, 2 and so on, and what `fold` makes of that with each of `steps` in turn.
Words ramp(size_t count = 64);
Words folded(const Words& steps, Words data = ramp());

// More launches than clsplit holds before an enqueue waits, where the driver is quick enough.
cl_uint flood_of_launches();

// Whether the driver's name holds `name`.
bool on(const char* name);

// Reports a skip and is true, on any of these drivers.
bool skipped_on(std::initializer_list<const char*> names, const std::string& reason);

// Reports a skip and is true, unless `available`.
bool skipped_without(bool available, const std::string& feature);

// Ends the process, naming the test, if it is still there after CLSPLIT_TEST_PATIENCE seconds, or
// 120.
class Watchdog {
public:
    explicit Watchdog(const std::string& side = "clsplit");
    Watchdog(const Watchdog&) = delete;
    Watchdog& operator=(const Watchdog&) = delete;
    ~Watchdog();
};

}  // namespace clsplit::test
