#include "tests/driver/differential.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "os/environment.hpp"
#include "tests/driver/kernels.hpp"

namespace clsplit::test {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr size_t churn_group = 16;

// Building is most of a test's time, so each side lasts as long as the process.
Side& native_side() {
    static Side& side = *new Side(native_device());
    return side;
}

Side& clsplit_side() {
    static Side& side = *new Side(clsplit_device());
    return side;
}

// Length comes from the number of groups, since llvmpipe ends any loop after 65,535 turns.
Event churn(const Side& side, cl_command_queue queue, size_t groups) {
    const Kernel kernel = side.kernel("churn");
    set_arguments(kernel, side.sink, on("oclgrind") ? 20U : 20000U);
    return launch(queue, kernel, {{groups * churn_group}, {churn_group}});
}

double native_groups_a_millisecond() {
    const Side& side = native_side();
    const Queue queue = side.new_queue();
    const auto time_of = [&](size_t groups) {
        const auto start = std::chrono::steady_clock::now();
        const Event done = churn(side, queue, groups);
        must(clFinish(queue));
        return Milliseconds(std::chrono::steady_clock::now() - start).count();
    };
    for (size_t groups = 4;; groups *= 2) {
        // The shortest of three leaves out compiling, and most of the machine's other work.
        const double span = std::min({time_of(groups), time_of(groups), time_of(groups)});
        if (span > 15) return static_cast<double>(groups) / span;
    }
}

std::vector<std::string> play(Side& side, const char* name,
                              const std::function<void(Side&)>& scenario) {
    INFO("on the " << name << " platform");
    const Watchdog watchdog(name);
    side.queue = side.new_queue(CL_QUEUE_PROFILING_ENABLE);
    side.notes.clear();
    scenario(side);
    clFinish(side.queue);
    return side.notes;
}

std::string last_words;

void bark(int) {
    _exit(write(STDOUT_FILENO, last_words.data(), last_words.size()) < 0 ? 4 : 3);
}

}  // namespace

Side::Side(cl_device_id target)
    : Rig(target),
      platform(info<cl_platform_id>(clGetDeviceInfo, target, CL_DEVICE_PLATFORM)),
      program(build(shared_kernels)),
      sink(buffer(Words{0})) {}

Kernel Side::kernel(const char* name) const {
    Kernel made(create(clCreateKernel, program, name));
    // Clover 22.3 crashes when the kernel of a waiting launch is released.
    if (on("clover")) must(clRetainKernel(made));
    return made;
}

Event Side::fold(cl_command_queue into, cl_mem data, cl_uint by,
                 const std::vector<cl_event>& after) const {
    const Kernel folding = kernel("fold");
    set_arguments(folding, data, by);
    const size_t count = info<size_t>(clGetMemObjectInfo, data, CL_MEM_SIZE) / sizeof(cl_uint);
    return launch(into, folding, {{count}, {4}}, after);
}

Event Side::occupy(cl_command_queue into, std::chrono::milliseconds span) const {
    static const double pace = native_groups_a_millisecond();
    return churn(*this, into, 1 + static_cast<size_t>(pace * Milliseconds(span).count()));
}

void as_native(const std::function<void(Side&)>& scenario) {
    const auto native = play(native_side(), "native", scenario);
    const auto through_clsplit = play(clsplit_side(), "clsplit", scenario);
    REQUIRE(through_clsplit.size() == native.size());
    for (size_t i = 0; i < native.size(); ++i) CHECK(through_clsplit[i] == native[i]);
}

Words ramp(size_t count) {
    Words data(count);
    std::iota(data.begin(), data.end(), 0U);
    return data;
}

Words folded(const Words& steps, Words data) {
    for (cl_uint& value : data) {
        for (const cl_uint by : steps) value = value * 31U + by;
    }
    return data;
}

cl_uint flood_of_launches() {
    return skipped_on({"rusticl", "clover", "oclgrind"},
                      "a full backlog would take minutes; this one is short")
               ? 200
               : 10000;
}

bool on(const char* name) {
    static const std::string driver = current_driver().name;
    return driver.find(name) != std::string::npos;
}

bool skipped_on(std::initializer_list<const char*> names, const std::string& reason) {
    const bool meant = std::any_of(names.begin(), names.end(), on);
    if (meant) report_skip(reason);
    return meant;
}

bool skipped_without(bool available, const std::string& feature) {
    if (!available) report_skip("the driver lacks " + feature);
    return !available;
}

Watchdog::Watchdog(const std::string& side) {
    last_words = "HUNG on the " + side +
                 " platform: " + Catch::getResultCapture().getCurrentTestName() + '\n';
    std::signal(SIGALRM, bark);
    alarm(static_cast<unsigned>(std::stoi(os::variable("CLSPLIT_TEST_PATIENCE").value_or("120"))));
}

Watchdog::~Watchdog() {
    alarm(0);
}

}  // namespace clsplit::test
