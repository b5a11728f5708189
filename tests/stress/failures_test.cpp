// Whichever of the vendor's calls fails, a program gets either an error or the right result.
#include <atomic>
#include <iostream>

#include "os/environment.hpp"
#include "os/library.hpp"
#include "tests/driver/differential.hpp"
#include "tests/stress/failing_vendor.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/waiting.hpp"

namespace clsplit::test {
namespace {

constexpr size_t words = 256;

FailureReport plan(const Failure& next) {
    FailureReport last;
    os::Library(current_driver().library).find<PlanFailure>("plan_failure")(&next, &last);
    return last;
}

constexpr const char* fold_source =
    "kernel void fold(global uint* data, uint by) {"
    "    data[get_global_id(0)] = data[get_global_id(0)] * 31u + by; }";

// A careful program, which stops at its first error. True when its results are right.
using Job = std::function<bool()>;

bool all_completed(const std::vector<Event>& events) {
    for (const Event& event : events) {
        const cl_int status = status_of(event);
        if (status < 0) must(status);
        if (status != CL_COMPLETE) return false;
    }
    return true;
}

// The real device behind a lost one goes on writing, so the destination is never freed.
const Words& read_back(const Rig& rig, cl_mem memory) {
    Words& result = *new Words(words);
    must(clEnqueueReadBuffer(rig.queue, memory, CL_TRUE, 0, words * sizeof(cl_uint), result.data(),
                             0, nullptr, nullptr));
    return result;
}

bool build_and_launch() {
    const Rig rig(clsplit_device());
    const Memory data = rig.buffer(ramp(words));
    const Kernel kernel = rig.kernel(fold_source, "fold");
    set_arguments(kernel, data, 1U);
    std::vector<Event> events;
    events.push_back(launch(rig.queue, kernel, {{words}, {4}}));
    const Words& result = read_back(rig, data);
    return all_completed(events) && result == folded({1}, ramp(words));
}

// Launches that are followed by a transfer, awaited by another queue, and left to the vendor to
// judge.
bool work_on_two_queues(const Rig& rig, cl_program program) {
    const Queue first = rig.new_queue();
    const Queue second = rig.new_queue(CL_QUEUE_PROFILING_ENABLE);
    const Memory data = rig.buffer(ramp(words));
    const Memory copy = rig.buffer(Words(words));
    const Kernel kernel(create(clCreateKernel, program, "fold"));
    std::vector<Event> events;
    const auto fold = [&](cl_command_queue queue, cl_mem memory, cl_uint by,
                          const std::vector<cl_event>& after = {}) {
        set_arguments(kernel, memory, by);
        events.push_back(launch(queue, kernel, {{words}, {4}}, after));
    };
    for (const cl_uint by : {1U, 2U, 3U}) fold(first, data, by);
    must(clEnqueueCopyBuffer(first, data, copy, 0, 0, words * sizeof(cl_uint), 0, nullptr,
                             events.emplace_back().out()));
    fold(first, copy, 4);
    must(clFlush(first));
    fold(second, copy, 5, {events.back()});
    must(clEnqueueTask(second, kernel, 0, nullptr, events.emplace_back().out()));
    must(clWaitForEvents(1, events.back().list()));
    must(clFinish(first));

    Words expected = folded({1, 2, 3, 4, 5}, ramp(words));
    expected[0] = folded({5}, expected)[0];
    const Words& result = read_back(rig, copy);
    return all_completed(events) && result == expected;
}

// Fails each function that the job calls, at each of its first calls in turn.
void fail_everywhere(const Job& job, Failure::Kind kind, unsigned most_occurrences) {
    REQUIRE(job());
    plan({kind, "", 0});
    REQUIRE(job());
    unsigned failures = 0;
    unsigned errors = 0;
    for (const auto& [function, calls] : plan({}).calls) {
        for (unsigned occurrence = 1; occurrence <= std::min(calls, most_occurrences);
             ++occurrence) {
            CAPTURE(function, occurrence);
            const Watchdog watchdog("failing (" + function + ' ' + std::to_string(occurrence) +
                                    ')');
            plan({kind, function, occurrence});
            bool right_or_told = true;
            try {
                right_or_told = job();
            } catch (const std::runtime_error&) {
                ++errors;
            }
            failures += plan({}).happened ? 1U : 0U;
            CHECK(right_or_told);
        }
    }
    std::cout << failures << " failures, " << errors << " seen as errors" << std::endl;
    CHECK(errors > 0);
    CHECK(errors <= failures);
    CHECK(job());
}

void fail_work(Failure::Kind kind) {
    const Rig rig(clsplit_device());
    const Program program = rig.build(fold_source);
    fail_everywhere([&] { return work_on_two_queues(rig, program); }, kind, 16);
}

// One fold that has run, and a second that waits for a user event.
struct GatedFold {
    explicit GatedFold(const Rig& rig)
        : data(rig.buffer(ramp(words))), kernel(rig.kernel(fold_source, "fold")) {
        set_arguments(kernel, data, 1U);
        launch(rig.queue, kernel, {{words}, {4}});
        must(clFinish(rig.queue));
        gate = rig.user_event();
        launch(rig.queue, kernel, {{words}, {4}}, {gate});
    }

    void open_and_refuse() const {
        plan({Failure::Kind::refusal, "clEnqueueNDRangeKernel", 1});
        must(clSetUserEventStatus(gate, CL_COMPLETE));
    }

    Memory data;
    Kernel kernel;
    Event gate;
};

}  // namespace

TEST_CASE("a call is refused during work") {
    fail_work(Failure::Kind::refusal);
}

TEST_CASE("the device is lost during work") {
    fail_work(Failure::Kind::lost_device);
}

TEST_CASE("a launch dies after it was taken") {
    fail_work(Failure::Kind::dead_launch);
}

TEST_CASE("a program that never blocks hears of a launch that was refused late") {
    if (current_setting() == "slice") return report_skip("no launch is listed without pacing");
    const bool by_callback = GENERATE(false, true);
    CAPTURE(by_callback);
    const Rig rig(clsplit_device());
    const GatedFold job(rig);
    Words result(words);
    Event read;
    must(clEnqueueReadBuffer(rig.queue, job.data, CL_FALSE, 0, words * sizeof(cl_uint),
                             result.data(), 0, nullptr, read.out()));
    std::atomic<cl_int> told{CL_QUEUED};
    const auto tell = [](cl_event, cl_int status, void* to) {
        *static_cast<std::atomic<cl_int>*>(to) = status;
    };
    if (by_callback) must(clSetEventCallback(read, CL_COMPLETE, tell, &told));
    job.open_and_refuse();
    const auto heard = [&] { return by_callback ? told.load() : status_of(read); };
    REQUIRE(eventually([&] { return heard() <= CL_COMPLETE; }));
    CHECK(plan({}).happened);
    const bool told_of_error = heard() < 0;
    clFinish(rig.queue);  // PoCL 3.1 gives a status with no lock, so TSan sees no order in a poll
    CHECK(told_of_error == (result != folded({1, 1}, ramp(words))));
}

TEST_CASE("another queue that waits behind a launch which was refused late hears of it") {
    if (current_setting() == "slice") return report_skip("no launch is listed without pacing");
    const bool enqueued_before_refusal = GENERATE(false, true);
    CAPTURE(enqueued_before_refusal);
    const Rig rig(clsplit_device());
    const Queue other = rig.new_queue();
    const GatedFold job(rig);
    Event marker;
    must(clEnqueueMarkerWithWaitList(rig.queue, 0, nullptr, marker.out()));
    Words result(words);
    cl_int status = CL_SUCCESS;
    const auto read = [&] {
        status = clEnqueueReadBuffer(other, job.data, CL_FALSE, 0, words * sizeof(cl_uint),
                                     result.data(), 1, marker.list(), nullptr);
    };
    if (enqueued_before_refusal) read();
    job.open_and_refuse();
    REQUIRE(eventually([&] { return status_of(marker) <= CL_COMPLETE; }));
    if (!enqueued_before_refusal) read();
    status = std::min(status, clFinish(other));
    CHECK(plan({}).happened);
    CHECK((status < 0) == (result != folded({1, 1}, ramp(words))));
}

TEST_CASE("a blocking read does not return while the driver may still write") {
    const Rig rig(clsplit_device());
    const Memory data = rig.buffer(ramp(words));
    // On Rusticl, clsplit enqueues the read and then waits for it.
    plan({Failure::Kind::refusal, "clWaitForEvents", 1});
    CHECK(rig.read<cl_uint>(data) == ramp(words));
    plan({});
}

TEST_CASE("a call is refused while a program is set up") {
    fail_everywhere(build_and_launch, Failure::Kind::refusal, 2);
}

TEST_CASE("a call is refused while clsplit starts") {
    if (current_setting() != "slice") return report_skip("one setting is enough");
    const Sandbox sandbox({current_driver()}, "compute_units = 2\ntime = '90%'");
    for (int call = 1; call <= 40; ++call) {
        const Outcome outcome =
            run({.arguments = {built_program("stress_client"), "work", "0"},
                 .environment = sandbox.environment(Shown::clsplit) +
                                Environment{{"FAILING_VENDOR_AT", std::to_string(call)}}});
        CAPTURE(call, outcome);
        CHECK(outcome.status <= 1);
    }
}

}  // namespace clsplit::test

int main(int argc, char** argv) {
    using namespace clsplit;
    const test::TemporaryFolder folder;
    test::Suite suite;
    if (!test::inside_suite()) {
        const auto library = test::built_library("libfailing_vendor.so");
        os::set_variable("CLSPLIT_TEST_DRIVER", folder.write("failing.icd", library.string()));
    }
    const auto add = [&](const char* name, const char* over, const char* config,
                         const char* pieces = "") {
        const auto driver = test::find_driver(over);
        if (!driver) {
            std::cout << "SKIPPED: " << name << ", since " << over << " is not installed\n";
            return;
        }
        test::Environment environment = driver->environment;
        environment["FAILING_VENDOR_OVER"] = driver->library;
        environment["CLSPLIT_FORCE_CUT"] = pieces;
        suite.settings.push_back({name, config, environment});
    };
    add("paced", "pocl", "time = '90%'\nburst = '1ms'");
    add("slice", "pocl", "compute_units = 2\nmemory = '50%'");
    add("cut", "rusticl", "burst = '1ms'", "3");
    return test::run_suite(argc, argv, suite);
}
