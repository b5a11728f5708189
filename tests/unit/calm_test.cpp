// What the pacer leaves out while nothing else wants a GPU that is time-sliced.
#include "tests/support/catch.hpp"
#include "tests/unit/made_up_stream.hpp"
#include "tests/unit/pacer_lab.hpp"

namespace pacer_lab {

TEST_CASE("a calm GPU does not wait for the next piece to be enqueued") {
    Lab lab("");
    lab.gpu.enqueue_time = 200us;
    lab.run(1ms, 135ms);
    const Time began = lab.host.time;
    const auto wake_ups = lab.host.wake_ups;
    const auto pieces = count_pieces(lab.gpu);
    CHECK(lab.run(1s, 135ms) > 0.995);
    CHECK(deepest_queue(lab.gpu, began) <= scaled(2 * calm_burst, 1.2));
    CHECK(static_cast<double>(lab.host.wake_ups - wake_ups) <
          2.2 * static_cast<double>(count_pieces(lab.gpu) - pieces));
}

TEST_CASE("a thread that barely keeps ahead of a calm GPU loses nothing at the ends of bursts") {
    Lab lab("");
    lab.gpu.enqueue_time = 30us;
    const std::size_t other_queue = GENERATE(as<std::size_t>(), 0, 1);
    const auto step = [&] {
        lab.launch(200us, other_queue);
        for (int i = 0; i < 10; ++i) lab.launch(10us);
    };
    lab.repeat(50ms, step);
    CHECK(lab.repeat(500ms, step) > 0.99 * 300 / 330);
}

TEST_CASE("one burst is in flight at a time under a share, a given burst, or another driver") {
    const auto [configuration, driver] = GENERATE(
        std::pair("time = '95%'", Driver::nvidia), std::pair("ceiling = '95%'", Driver::nvidia),
        std::pair("compute_units = 7", Driver::nvidia), std::pair("burst = '4ms'", Driver::nvidia),
        std::pair("", Driver::without_times));
    CAPTURE(configuration);
    Lab lab(configuration + std::string("\nmethod = 'pace'"), driver);
    lab.run(1ms, 135ms);
    lab.run(300ms, GENERATE(as<Duration>(), 1ms, 135ms));
    CHECK(deepest_queue(lab.gpu) <= scaled(calm_burst, 1.2));
}

TEST_CASE("a launch of a few bursts runs whole until a frame is drawn") {
    Lab lab("");
    const auto step = [&] { lab.wait(lab.launch(15ms)); };
    lab.repeat(50ms, step);
    const Time known = lab.host.time;
    CHECK(lab.repeat(500ms, step) > 0.995);
    CHECK(count_pieces(lab.gpu, known) == 0);

    lab.gpu.next_frame = lab.host.time;
    lab.repeat(500ms, step);
    REQUIRE(lab.gpu.frame_waits.size() > 20);
    CHECK(*std::max_element(lab.gpu.frame_waits.begin() + 2, lab.gpu.frame_waits.end()) <=
          scaled(busy_burst, 1.2));
}

TEST_CASE("frames are noticed at whichever point of a burst they begin") {
    const Duration launch = GENERATE(as<Duration>(), 20us, 400us, 3ms, 135ms);
    const Duration onset = GENERATE(range(0, 12)) * 370us;
    CAPTURE(launch.count(), onset.count());
    Lab lab("");
    lab.run(30ms, launch);
    lab.gpu.next_frame = lab.host.time + 20ms + onset;
    lab.run(launch == 3ms ? 300ms : 200ms, launch);
    REQUIRE(lab.gpu.frame_waits.size() > 6);
    // Two long bursts may be queued, and they run in the gaps between frames.
    CHECK(*std::max_element(lab.gpu.frame_waits.begin() + 4, lab.gpu.frame_waits.end()) <=
          scaled(busy_burst, 1.2));
}

TEST_CASE("a cut launch's profile counts pieces that were in flight when the last was sent") {
    const bool hurried = GENERATE(false, true);
    Lab lab("");
    lab.run(1ms, 135ms);
    lab.play([&] {
        const Enqueued launch = lab.launch(135ms);
        lab.host.idle_for(50ms);
        if (hurried) lab.lane().submit_list(true);
        lab.lane().finish();
        std::array<cl_ulong, 2> at{};
        REQUIRE(launch.listed->profile(CL_PROFILING_COMMAND_START, 8, at.data(), nullptr) == 0);
        REQUIRE(launch.listed->profile(CL_PROFILING_COMMAND_END, 8, &at[1], nullptr) == 0);
        CHECK(at[1] - at[0] == 135'000'000);
    });
}

TEST_CASE("bursts that are seen to end together leave no debt") {
    Lab lab("");
    const auto step = [&] {
        lab.launch(3ms);
        const Enqueued last = lab.launch(20ms);
        lab.transfer(23ms, 1, true);
        lab.wait(last);
    };
    lab.repeat(200ms, step);
    CHECK(lab.repeat(500ms, step) > 0.99);
}

TEST_CASE("a transfer in the burst ahead does not make a wait oversleep") {
    Lab lab("");
    const auto step = [&] {
        for (int i = 0; i < 15; ++i) lab.launch(200us);
        lab.transfer(200us);
        for (int i = 0; i < 15; ++i) lab.launch(200us);
        lab.launch(20us);
        lab.lane().finish();
    };
    lab.repeat(1500ms, step);
    CHECK(lab.repeat(500ms, step) > 0.95);
}

TEST_CASE("a wait for a launch does not sleep through the one behind it") {
    Lab lab("");
    lab.repeat(100ms, [&] { lab.wait(lab.launch(3ms)); });
    lab.play([&] {
        const Time began = lab.host.time;
        const Enqueued first = lab.launch(3ms);
        lab.launch(20ms);
        lab.wait(first);
        CHECK(lab.host.time - began < 3200us);
        lab.lane().finish();
    });
}

TEST_CASE("a wait notices within 2 ms that two bursts have ended early") {
    Lab lab("");
    lab.repeat(100ms, [&] { lab.wait(lab.launch(4ms)); });
    lab.gpu.group_time /= 10;
    lab.play([&] {
        const Time began = lab.host.time;
        lab.launch(400us);
        lab.wait(lab.launch(400us));
        CHECK(lab.host.time - began < 2200us);
    });
}

TEST_CASE("a burst behind one with another clock is charged in full, and is not late") {
    const BarePacer lab(true);
    const auto first = lab.new_stream();
    const auto second = lab.new_stream();
    first->clock_offset = 24h;
    lab.warm_up(first, 200us, 400);
    lab.launch(first, 200us, 20);
    second->end = first->end;
    lab.launch(second, 200us, 20);
    lab.pacer.wait_for_burst(never);
    CHECK(lab.turns.charged > 7500us);
    CHECK_FALSE(lab.pacer.device_is_wanted());
}

TEST_CASE("a wait for a burst goes on when another thread queues one behind it") {
    const BarePacer lab(true);
    const auto stream = lab.new_stream();
    lab.warm_up(stream, 4ms, 20);
    lab.launch(stream, 4ms);
    const Time end = stream->end;
    lab.host.start_thread("other", [&] { lab.launch(stream, 4ms); });
    lab.pacer.wait_for_burst(never);
    CHECK(lab.host.time >= end);
    CHECK(lab.host.time < end + 1ms);
    lab.host.idle_for(50ms);
}

TEST_CASE("a burst behind an overdue one says nothing of whether its kernel waits for others") {
    const bool same_kernel = GENERATE(false, true);
    BarePacer lab(true);
    const auto stream = lab.new_stream();
    lab.launch(stream, 3ms, 20);
    const auto overdue = std::exchange(lab.model, std::make_shared<KernelModel>());
    const auto queued = lab.model = same_kernel ? overdue : lab.model;
    lab.warm_up(stream, 3ms, 20);
    lab.model = overdue;
    lab.launch(stream, 1050ms);
    lab.model = queued;
    lab.launch(stream, 3ms);
    lab.model = std::make_shared<KernelModel>();
    lab.launch(lab.new_stream(), 1ms);
    lab.host.idle_for(300ms);
    CHECK(overdue->waits_for_others);
    CHECK(queued->waits_for_others == same_kernel);
}

}  // namespace pacer_lab
