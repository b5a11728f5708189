#include "partition/pacing/cadence.hpp"

#include <random>

#include "partition/pacing/overheads.hpp"
#include "partition/pacing/queue_rest.hpp"
#include "tests/support/catch.hpp"

namespace cadence_test {

using namespace clsplit;
using partition::Cadence;
using namespace std::chrono_literals;

const Time start = Time() + 100s;

struct Watch {
    Duration late;  // from the burst's end until it was seen
    Duration spun;  // awake, polling
    int wake_ups = 0;
};

// Waits for a burst on a machine whose sleeps run 40 us over.
Watch watch(Cadence& cadence, Duration expected, Duration real) {
    Watch result{};
    Time now = start;
    while (now < start + real) {
        const Time look = cadence.next_look(now, start + expected);
        if (look - now < Cadence::shortest_sleep) {
            now += 1us;
            result.spun += 1us;
        } else {
            now = look + 40us;
            cadence.overslept(40us);
            ++result.wake_ups;
        }
    }
    result.late = now - (start + real);
    return result;
}

TEST_CASE("a burst that runs as expected costs one wake-up and is seen at once") {
    Cadence cadence;
    for (int i = 0; i < 100; ++i) watch(cadence, 500us, 500us);
    const Watch seen = watch(cadence, 500us, 500us);
    CHECK(seen.wake_ups == 1);
    CHECK(seen.late < 5us);
    CHECK(seen.spun < 5us);
}

TEST_CASE("a wrong expectation costs little time and little spinning") {
    Cadence cadence;
    const Watch delayed = watch(cadence, 500us, 12ms);
    CHECK(delayed.spun < 100us);
    CHECK(delayed.wake_ups < 50);
    CHECK(delayed.late < 1100us);
    CHECK(watch(cadence, 10s, 1ms).late < 2ms);
}

TEST_CASE("most hand-overs leave the device free for a moment") {
    Cadence cadence;
    std::mt19937 random(1);
    int free = 0;
    Duration idle{};
    for (int i = 0; i < 2000; ++i) {
        const Duration to_reach_device = 60us + 1us * (random() % 20);
        const Duration gap = cadence.hand_over_time(start) + to_reach_device - start;
        cadence.handed_over(gap > 0ns);
        free += gap > 0ns ? 1 : 0;
        idle += std::max(gap, 0ns);
    }
    CHECK(free > 1300);
    CHECK(idle / 2000 < 10us);
}

TEST_CASE("a delayed burst stops early hand-overs for a while") {
    Cadence cadence;
    cadence.ended(start, 20us);
    CHECK(cadence.undisturbed(start));
    cadence.ended(start, 5ms);
    CHECK_FALSE(cadence.undisturbed(start + 100ms));
    CHECK(cadence.undisturbed(start + 2s));
}

TEST_CASE("a queue rests only after a disturbance, and soon for under 1% of the time") {
    partition::QueueRest rest;
    CHECK_FALSE(rest.resting(start));
    Duration rested{};
    for (Time now = start; now < start + 100s; now += 10ms) {
        rest.disturbed(now);
        if (rest.resting(now)) rested += 10ms;
    }
    CHECK(rested == 3 * 120ms);
}

TEST_CASE("a burst is not charged for waiting on the host") {
    using partition::computing_time;
    CHECK(computing_time(490us, 500us, 40us) == 490us);
    CHECK(computing_time(516us, 500us, 40us) == 502us);
    CHECK(computing_time(900us, 500us, 40us) == 865us);
    CHECK(partition::useful_part_of_piece(1) == 0.96);
    CHECK(partition::useful_part_of_piece(99) == 0.99);
}

}  // namespace cadence_test
