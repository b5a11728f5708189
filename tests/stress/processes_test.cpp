// What a long computation meets: forks, signals, an abrupt end, a home that it cannot write to,
// and a great many calls.
#include <csignal>
#include <iostream>
#include <sstream>

#include "os/environment.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/session.hpp"
#include "tests/support/waiting.hpp"

namespace clsplit::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* unpaced = "burst = 'off'";
constexpr const char* paced = "time = '90%'\nburst = '1ms'";

Driver null_vendor() {
    return {"null", built_program("bench_null_vendor.so")};
}

Command client(const Sandbox& sandbox, const char* task, long number = 0) {
    return {.arguments = {built_program("stress_client"), task, std::to_string(number)},
            .environment = sandbox.environment(Shown::clsplit),
            .timeout = 1min};
}

void check_ends_with(int status, const Outcome& outcome) {
    CAPTURE(outcome);
    CHECK(outcome.status == status);
}

// Paced on a sub-device, and cut.
void on_real_drivers(const std::function<void(const Sandbox&)>& scenario) {
    for (const std::string& name : chosen_drivers({"pocl", "rusticl"})) {
        CAPTURE(name);
        auto driver = find_driver(name);
        if (!driver) {
            report_skip(name + " is not installed");
            continue;
        }
        driver->environment["CLSPLIT_FORCE_CUT"] = "2";
        scenario(Sandbox({*driver}, std::string(paced) + "\ncompute_units = '50%'"));
    }
}

void check_flat_memory(const char* task, long count, const char* config) {
    const Sandbox sandbox({null_vendor()}, config);
    Command command = client(sandbox, task, count);
    command.timeout = 20min;
    const Outcome outcome = run(command);
    CAPTURE(config, outcome);
    REQUIRE(outcome.ok());
    long heap = 0;
    long resident = 0;
    REQUIRE(std::istringstream(outcome.out) >> heap >> resident);
    std::cout << count << ' ' << task << (config == paced ? ", paced" : "") << ": the heap grew by "
              << heap << " bytes, resident memory by " << resident << std::endl;
    CHECK(heap < 256 << 10);
    // The largest backlog so far stays resident.
    CHECK(resident < 16 << 20);
}

}  // namespace

TEST_CASE("children that are forked with work in flight exit, and the work goes on") {
    on_real_drivers([](const Sandbox& sandbox) {
        const Command command = client(sandbox, "fork");
        if (command.environment.contains("RUSTICL_ENABLE")) {
            return report_skip("in a child, Mesa's exit handler joins threads that are not there");
        }
        check_ends_with(0, run(command));
    });
}

TEST_CASE("a child that is forked before the first context can compute") {
    check_ends_with(0, run(client(Sandbox({null_vendor()}, paced), "fork-early")));
}

TEST_CASE("a process can exit at any moment of its launches") {
    const char* task = GENERATE("exit-thread", "exit-signal");
    CAPTURE(task);
    const Sandbox sandbox({null_vendor()}, paced);
    const long runs = std::stol(os::variable("CLSPLIT_TEST_EXITS").value_or("20"));
    for (long i = 0; i < runs; ++i) check_ends_with(42, run(client(sandbox, task)));
}

TEST_CASE("the device is at rest before the first exit handler runs") {
    const char* task = GENERATE("rest-worker", "rest-bystander", "rest-at-once");
    CAPTURE(task);
    on_real_drivers(
        [&](const Sandbox& sandbox) { check_ends_with(42, run(client(sandbox, task))); });
}

TEST_CASE("an exit handler that waits for listed work sees it end") {
    const char* task = GENERATE("await-callback", "await-poll", "await-finish", "await-buffer");
    CAPTURE(task);
    on_real_drivers(
        [&](const Sandbox& sandbox) { check_ends_with(42, run(client(sandbox, task))); });
}

TEST_CASE("a thread that is cancelled in a wait does no harm", "[cancel]") {
    on_real_drivers(
        [](const Sandbox& sandbox) { check_ends_with(0, run(client(sandbox, "cancel"))); });
}

TEST_CASE("a forked child's wait and a small stack do no harm") {
    const char* task = GENERATE("fork-wait", "small-stack");
    CAPTURE(task);
    on_real_drivers(
        [&](const Sandbox& sandbox) { check_ends_with(0, run(client(sandbox, task))); });
}

TEST_CASE("a timer's signals disturb nothing") {
    const long hertz = GENERATE(10, 1000);
    CAPTURE(hertz);
    on_real_drivers(
        [&](const Sandbox& sandbox) { check_ends_with(0, run(client(sandbox, "alarms", hertz))); });
}

TEST_CASE("a fault on one of clsplit's threads reaches the program's handler") {
    on_real_drivers(
        [](const Sandbox& sandbox) { check_ends_with(0, run(client(sandbox, "fault"))); });
}

TEST_CASE("a process that is stopped and continued goes on") {
    on_real_drivers([](const Sandbox& sandbox) {
        Child child(client(sandbox, "work", 600));
        for (const auto pause : {0ms, 1ms, 10ms, 100ms, 1200ms, 0ms}) {
            const size_t rounds = child.out().size();
            const bool went_on = eventually([&] { return child.out().size() > rounds + 1; });
            CAPTURE(pause.count(), child.err());
            REQUIRE(went_on);
            child.signal(SIGSTOP);
            std::this_thread::sleep_for(pause);
            child.signal(SIGCONT);
        }
    });
}

// Root writes wherever there is a folder, so this home is a file.
TEST_CASE("a home that cannot be written to is no obstacle") {
    on_real_drivers([](const Sandbox& sandbox) {
        const auto home = sandbox.folder().write("home", "");
        Command command = client(sandbox, "work");
        command.environment = command.environment + Environment{{"HOME", home},
                                                                {"XDG_CACHE_HOME", ""},
                                                                {"XDG_CONFIG_HOME", ""},
                                                                {"CLSPLIT_STATE_DIR", home / "a"}};
        check_ends_with(0, run(command));
    });
}

TEST_CASE("neither a direct launch nor exit allocates", "[memory]") {
    const Sandbox sandbox({null_vendor()}, paced);
    const Outcome outcome = run({.arguments = {built_program("counting_client")},
                                 .environment = sandbox.environment(Shown::clsplit)});
    CAPTURE(outcome);
    CHECK(outcome.out == "0 while launching, 0 at exit\n");
}

TEST_CASE("launches leave memory flat", "[memory]") {
    const long count = std::stol(os::variable("CLSPLIT_TEST_LAUNCHES").value_or("1000000"));
    check_flat_memory("launches", count, GENERATE(as<const char*>(), unpaced, paced));
}

TEST_CASE("making and releasing objects leaves memory flat", "[memory]") {
    check_flat_memory("cycles", 100000, GENERATE(as<const char*>(), unpaced, paced));
}

}  // namespace clsplit::test
