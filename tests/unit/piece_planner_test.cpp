#include "partition/core/piece_planner.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "tests/support/catch.hpp"

namespace planner_test {

using namespace clsplit;
using namespace clsplit::partition;
using namespace std::chrono_literals;

constexpr Grant strict{.length = 500us};
using Device = std::function<Duration(std::uint64_t rows)>;

// Runs `rows_at_once` rows side by side in `per_wave`.
Device device_with(Duration per_wave, std::uint64_t rows_at_once = 1) {
    return [=](std::uint64_t rows) {
        return per_wave * static_cast<Duration::rep>((rows + rows_at_once - 1) / rows_at_once);
    };
}

struct Pieces {
    std::vector<Duration> times;

    Duration total() const { return std::accumulate(times.begin(), times.end(), 0ns); }
    auto longer_than(Duration limit) const {
        return std::ranges::count_if(times, [limit](Duration each) { return each > limit; });
    }
};

Pieces run(PiecePlanner& planner, std::uint64_t rows, const Device& device,
           std::optional<Duration> per_row = std::nullopt, Grant grant = strict) {
    Pieces pieces;
    planner.begin(per_row, grant);
    while (rows > 0) {
        const std::uint64_t next = planner.next(rows, grant);
        REQUIRE((next >= 1 && next <= rows));
        pieces.times.push_back(device(next));
        planner.learn(next, pieces.times.back(), grant, pieces.times.size() == 1);
        rows -= next;
    }
    return pieces;
}

TEST_CASE("what whole groups took is forgotten once they run in parts") {
    PiecePlanner planner;
    run(planner, 20, device_with(2400us), 2400us);
    planner.begin(600us, strict, 4);
    CHECK(planner.next(80, strict) == 1);
    CHECK(planner.expected(1) == 600us);
}

TEST_CASE("an unknown launch is cut to the burst from its first piece") {
    const Duration per_row = GENERATE(Duration(1us), Duration(16us), Duration(90us));
    PiecePlanner planner;
    const Pieces pieces = run(planner, 20000, device_with(per_row));
    CHECK(pieces.longer_than(550us) == 0);
    CHECK(pieces.total() / static_cast<Duration::rep>(pieces.times.size()) > 400us);
}

TEST_CASE("pieces follow a kernel whose cost changes") {
    PiecePlanner planner;
    run(planner, 5000, device_with(5us));
    SECTION("up, after one long piece") {
        CHECK(run(planner, 5000, device_with(100us)).longer_than(550us) == 1);
    }
    SECTION("up at once, when the launch is expected to cost more") {
        CHECK(run(planner, 5000, device_with(100us), 100us).longer_than(550us) == 0);
    }
    SECTION("down") {
        CHECK(run(planner, 50000, device_with(100ns)).times.size() < 15);
    }
}

TEST_CASE("one piece that another program delayed does not shrink the next") {
    PiecePlanner planner;
    run(planner, 5000, device_with(5us));
    const std::uint64_t rows = planner.next(1000, strict);
    planner.learn(rows, 12ms, strict, false);
    CHECK(planner.next(1000, strict) == rows);
}

TEST_CASE("where one work-group is near the burst or over it, pieces still fill the device") {
    const Duration per_wave = GENERATE(Duration(300us), Duration(3000us));
    PiecePlanner planner;
    const Pieces pieces = run(planner, 16000, device_with(per_wave, 8));
    CHECK(ratio(per_wave * 2000, pieces.total()) > 0.95);
    CHECK(pieces.longer_than(per_wave) < 20);
}

TEST_CASE("a piece stretches past the burst only to fill a device that nobody else wants") {
    const Grant alone{.length = 500us, .may_stretch = true};
    const Device underfilled = [](std::uint64_t rows) {
        return std::max<Duration>(400us, 100us + 150us * static_cast<Duration::rep>(rows));
    };
    PiecePlanner planner;
    SECTION("long work-groups") {
        const Pieces stretched = run(planner, 5000, underfilled, std::nullopt, alone);
        CHECK(stretched.total() < 5000 * 160us);
        CHECK(stretched.longer_than(3450us) < 3);
        CHECK(run(planner, 1000, underfilled).longer_than(600us) < 5);
    }
    SECTION("work-groups that have grown long") {
        run(planner, 5000, device_with(5us), std::nullopt, alone);
        CHECK(run(planner, 5000, underfilled, 150us, alone).total() < 5000 * 160us);
    }
    SECTION("long work-groups that fill it") {
        CHECK(run(planner, 1000, device_with(400us), std::nullopt, alone).longer_than(550us) < 5);
    }
    SECTION("short work-groups") {
        CHECK(run(planner, 9000, device_with(40us, 8), std::nullopt, alone).longer_than(580us) < 3);
    }
}

TEST_CASE("a submission that costs more than the burst does not take all the time") {
    std::mt19937 random(1);
    const Device noisy = [&](std::uint64_t rows) {
        return 800us + 1us * (random() % 600) + 3us * static_cast<Duration::rep>(rows);
    };
    PiecePlanner planner;
    const Pieces pieces =
        run(planner, 300000, noisy, std::nullopt, {.length = 500us, .submissions = 4});
    CHECK(ratio(300000 * 3us, pieces.total()) > 0.55);
    CHECK(pieces.longer_than(6ms) < 5);
}

TEST_CASE("a floor that has dropped is noticed") {
    PiecePlanner planner;
    run(planner, 100, device_with(5ms));
    run(planner, 400000, device_with(10us));
    CHECK(run(planner, 5000, device_with(10us)).longer_than(550us) == 0);
}

}  // namespace planner_test
