#include "partition/core/kernel_model.hpp"

#include "tests/support/catch.hpp"

namespace model_test {

using namespace clsplit;
using namespace clsplit::partition;
using namespace std::chrono_literals;

void record(KernelModel& model, int launches, Duration each) {
    for (int i = 0; i < launches; ++i) model.record(1000, each);
}

TEST_CASE("a launch's cost is estimated from the nearest size") {
    KernelModel model;
    CHECK_FALSE(model.estimate(1000));
    model.record(1000, 100ms);
    model.record(1, 5us);
    CHECK(model.estimate(1000)->likely == 100ms);
    CHECK(model.estimate(4000)->likely == 400ms);
    CHECK(model.estimate(2)->likely == 10us);
}

TEST_CASE("timing costs a kernel of any length little, and never stops") {
    const Duration length = GENERATE(as<Duration>(), 10us, 150us, 900us);
    KernelModel model;
    record(model, 100, length);
    int timed = 0;
    for (Duration spent{}; spent < 1s; spent += length) timed += model.due_for_timing(1000);
    CHECK((timed > 300 && timed < 600));
}

TEST_CASE("launches that take the short way come due for timing as often as others") {
    KernelModel brief;
    record(brief, 100, 10us);
    KernelModel plain = brief;
    for (int i = 0; i < 1000; ++i) {
        const bool due = !brief.estimate_untimed(1000) && brief.due_for_timing(1000);
        REQUIRE(due == plain.due_for_timing(1000));
    }
}

TEST_CASE("a first launch that held a compilation is soon forgotten") {
    KernelModel model;
    record(model, 1, 80ms);
    record(model, 1, 10us);
    CHECK(model.estimate(1000)->worst == 10us);
}

TEST_CASE("one launch with another program's frame inside it is no jump, but two are") {
    KernelModel model;
    record(model, 10, 20us);
    record(model, 1, 14ms);
    CHECK(model.estimate(1000)->worst == 20us);
    record(model, 1, 14ms);
    CHECK(model.estimate(1000)->worst == 14ms);
}

TEST_CASE("a jump is remembered for longer than it takes to come again, and not for ever") {
    KernelModel model;
    for (int round = 0; round < 2; ++round) {
        record(model, 200, 20us);
        record(model, 1, 100ms);
    }
    record(model, 400, 20us);
    CHECK(model.estimate(1000)->worst == 100ms);
    record(model, 2000, 20us);
    CHECK(model.estimate(1000)->worst == 20us);
}

TEST_CASE("a kernel that is nearly always short is sized for its worst only under a hard limit") {
    const Estimate swinging{5us, 30us, 20ms};
    CHECK(swinging.size_under({.length = 4ms}) == 30us);
    CHECK(swinging.size_under({.length = 4ms, .hard = true}) == 20ms);
}

}  // namespace model_test
