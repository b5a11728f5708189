// Launches without events take a shorter way through the pacer, which must decide as the long one
// does.
#include "tests/support/catch.hpp"
#include "tests/unit/made_up_stream.hpp"
#include "tests/unit/pacer_lab.hpp"

namespace pacer_lab {

TEST_CASE("launches without events get the same share and queue as those with") {
    const std::string configuration =
        GENERATE("", "time = '25%'", "burst = '300us'", "compute_units = 2");
    const Driver driver = GENERATE(Driver::nvidia, Driver::without_times);
    const bool beside_frames = GENERATE(false, true);
    CAPTURE(configuration, driver, beside_frames);
    const auto figures = [&](bool wants_events) {
        Lab lab(configuration + "\nmethod = 'pace'", driver);
        lab.wants_events = wants_events;
        const auto step = [&] {
            for (int i = 0; i < 300; ++i)
                lab.launch(i % 10 == 0 ? 100us : 20us, i % 50 == 0 ? 1 : 0);
            lab.lane().finish();
        };
        lab.repeat(100ms, step);
        if (beside_frames) lab.gpu.next_frame = lab.host.time;
        lab.repeat(100ms, step);
        const Time began = lab.host.time;
        const double share = lab.repeat(500ms, step);
        return std::pair(share, deepest_queue(lab.gpu, began));
    };
    const auto [share, queue] = figures(true);
    const auto [brief_share, brief_queue] = figures(false);
    // Timed from the host, what is left beside frames depends on which samples they fall into.
    if (driver == Driver::nvidia || !beside_frames)
        CHECK(brief_share == Approx(share).epsilon(0.03));
    CHECK(brief_queue <= scaled(queue, 1.1));
}

TEST_CASE("launches without events that become long are soon cut") {
    Lab lab("");
    lab.wants_events = false;
    lab.repeat(100ms, [&] { lab.launch(100us); });
    lab.gpu.group_time *= 400;
    lab.repeat(3s, [&] { lab.launch(40ms); });
    const Time known = lab.host.time;
    lab.repeat(200ms, [&] { lab.launch(40ms); });
    CHECK(longest_kernel(lab.gpu, known) < 40ms);
}

TEST_CASE("most short launches take the short way") {
    const BarePacer lab(true);
    const auto stream = lab.new_stream();
    int brief = 0;
    for (int i = 0; i < 10'000; ++i) {
        if (lab.pacer.admit_briefly({*stream, *lab.model, 1, 1, {}}, lab.host.time)) {
            stream->add(10us);
            ++brief;
        } else {
            lab.launch(stream, 10us);
        }
    }
    lab.pacer.wait_for_burst(never);
    CHECK(brief > 9'700);
    CHECK(ratio(lab.turns.charged, 100ms) == Approx(1).epsilon(0.01));
}

TEST_CASE("a short launch is charged even if its call stalls in the driver") {
    const BarePacer lab(true);
    const auto stream = lab.new_stream();
    lab.warm_up(stream, 20us, 2000);
    lab.launch(stream, 20us);
    {
        const auto pass = lab.pacer.admit_briefly({*stream, *lab.model, 1, 1, {}}, lab.host.time);
        REQUIRE(pass);
        lab.host.idle_for(15ms);
        stream->add(30ms);
    }
    lab.host.idle_for(50ms);
    CHECK(lab.turns.charged > 28ms);
}

TEST_CASE("a thread that cannot keep up with the device does not flush at every launch") {
    Lab lab("");
    lab.wants_events = false;
    lab.gpu.enqueue_time = 20us;
    lab.repeat(100ms, [&] { lab.launch(10us); });
    CHECK(lab.gpu.flushes < lab.gpu.kernels.size() / 3);
}

}  // namespace pacer_lab
