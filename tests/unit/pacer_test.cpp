#include <algorithm>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/unit/pacer_lab.hpp"

namespace pacer_lab {

// Short kernels of several lengths, a transfer on a second queue, and a wait for a read.
void simulation_step(Lab& lab) {
    for (const Duration length : {10us, 160us, 20us, 40us}) lab.launch(length);
    const Enqueued read = lab.transfer(2us);
    lab.transfer(5us, 1);
    for (const Duration length : {80us, 10us, 20us}) lab.launch(length);
    lab.wait(read);
}

TEST_CASE("the pacer gives the share of time asked for, whatever the length of a launch") {
    const Driver driver = GENERATE(Driver::nvidia, Driver::without_times);
    const int percent = GENERATE(10, 25, 50, 75);
    const Duration launch = GENERATE(as<Duration>(), 20us, 1ms, 100ms);
    CAPTURE(driver, percent, launch.count());
    Lab lab("time = '" + std::to_string(percent) + "%'", driver);
    lab.run(100ms, launch);  // spends the credit that an idle program has
    // Without the device's times, the host's delays are charged too.
    const double tolerance = driver == Driver::nvidia ? 2 : std::max(2.0, 0.08 * percent);
    CHECK(std::abs(100 * lab.run(launch < 1ms ? 500ms : 1s, launch) - percent) < tolerance);
}

TEST_CASE("launches that cannot be cut keep to the share too") {
    Lab lab("time = '25%'", GENERATE(Driver::nvidia, Driver::without_times));
    lab.has_twin = false;
    lab.run(1s, 100ms);
    CHECK(std::abs(lab.run(5s, 100ms) - 0.25) < 0.02);
    CHECK(deepest_queue(lab.gpu) == 100ms);
}

TEST_CASE("a long launch runs each group once, in ascending pieces of one burst") {
    Lab lab("", GENERATE(Driver::nvidia, Driver::without_times));
    lab.run(300ms, 100ms);
    std::uint64_t next = 0;
    const bool ascending = std::ranges::all_of(lab.gpu.kernels, [&](const auto& piece) {
        return piece.first_group ==
               std::exchange(next, (next + piece.groups) % lab.groups_in(100ms));
    });
    CHECK(ascending);
    CHECK(next == 0);
    CHECK(longest_kernel(lab.gpu) <= scaled(calm_burst, 1.2));
}

TEST_CASE("a burst that the user gives is never passed") {
    const Duration launch = GENERATE(as<Duration>(), 20us, 900us, 1100us, 50ms);
    CAPTURE(launch.count());
    Lab lab("burst = '1ms'");
    lab.run(1ms, launch);
    const Time known = lab.host.time;
    CHECK(lab.run(200ms, launch) > 0.85);
    CHECK(deepest_queue(lab.gpu, known) <= 1ms);
}

TEST_CASE("short launches go to the driver whole, in the caller's thread, a burst at a time") {
    Lab lab("");
    std::thread::id caller;
    const double speed = lab.repeat(200ms, [&] {
        caller = std::this_thread::get_id();
        for (int i = 0; i < 500; ++i) REQUIRE_FALSE(lab.launch(20us).listed);
        lab.transfer(2us, 0, true);
    });
    CHECK(speed > 0.97);
    CHECK(count_pieces(lab.gpu) == 0);
    CHECK(std::ranges::all_of(lab.gpu.kernels,
                              [&](const auto& each) { return each.submitter == caller; }));
    CHECK(deepest_queue(lab.gpu) <= calm_burst + times::bridge + 20us);
}

TEST_CASE("kernels mixed with transfers and waits keep their speed, and their share") {
    const auto speed_under = [](const char* configuration) {
        Lab lab(configuration);
        lab.repeat(50ms, [&] { simulation_step(lab); });
        return lab.repeat(500ms, [&] { simulation_step(lab); });
    };
    CHECK(speed_under("") > 0.97);
    CHECK(std::abs(speed_under("time = '25%'") - 0.25) < 0.02);
}

TEST_CASE("a program that works while its launches run keeps its speed, and frames keep theirs") {
    Lab lab("", GENERATE(Driver::nvidia, Driver::without_times));
    const Duration length = GENERATE(as<Duration>(), 150us, 400us);
    const bool awaits_earlier_batch = GENERATE(false, true);
    CAPTURE(length.count(), awaits_earlier_batch);
    Enqueued earlier;
    const auto step = [&] {
        Enqueued last;
        for (Duration batch{}; batch < 24ms; batch += length) last = lab.launch(length);
        if (awaits_earlier_batch && (earlier.event || earlier.listed)) lab.wait(earlier);
        lab.host.idle_for(20ms);
        if (!awaits_earlier_batch) lab.wait(last);
        earlier = last;
    };
    lab.repeat(100ms, step);
    CHECK(lab.repeat(1s, step) > 0.96);

    lab.gpu.next_frame = lab.host.time;
    lab.repeat(500ms, step);
    REQUIRE(lab.gpu.frame_waits.size() > 20);
    CHECK(*std::max_element(lab.gpu.frame_waits.begin() + 2, lab.gpu.frame_waits.end()) <=
          scaled(busy_burst, 1.2));
}

TEST_CASE("a program that works only on finished results keeps its short launches direct") {
    Lab lab(GENERATE("", "time = '25%'"));
    const bool ends_with_long_launch = GENERATE(false, true);
    const bool by_read = GENERATE(false, true);
    CAPTURE(ends_with_long_launch, by_read);
    lab.repeat(1s, [&] {
        for (int i = 0; i < 60; ++i) REQUIRE_FALSE(lab.launch(400us).listed);
        if (ends_with_long_launch) REQUIRE(lab.launch(30ms).listed);
        REQUIRE((by_read ? lab.transfer(2us, 0, true).status : lab.lane().finish()) == CL_SUCCESS);
        lab.host.idle_for(20ms);
    });
}

TEST_CASE("launches stay direct where listing would cost more than the thread has lost") {
    const auto [length, batch, absence] =
        GENERATE(table<Duration, Duration, Duration>({{20us, 24ms, 20ms}, {400us, 400ms, 6ms}}));
    CAPTURE(length.count());
    Lab lab("");
    lab.repeat(1s, [&, length = length, batch = batch, absence = absence] {
        for (Duration sent{}; sent < batch; sent += length)
            REQUIRE_FALSE(lab.launch(length).listed);
        lab.host.idle_for(absence);
    });
}

TEST_CASE("a program that seldom uses the device is not slowed by a share") {
    Lab lab("time = '25%'", GENERATE(Driver::nvidia, Driver::without_times));
    const Duration pause = GENERATE(as<Duration>(), 600us, 3ms);
    const double used = lab.repeat(500ms, [&] {
        lab.launch(50us);
        lab.host.idle_for(pause);
    });
    CHECK(used > 0.9 * ratio(50us, pause));
}

TEST_CASE("a burst costs few wake-ups and hardly any spinning") {
    const auto [configuration, share] =
        GENERATE(std::pair("", 0.98), std::pair("time = '25%'", 0.24));
    Lab lab(configuration);
    const Time began = lab.host.time;
    CHECK(lab.run(1s, 135ms) > share);
    CHECK(lab.host.wake_ups < lab.gpu.kernels.size() * 6);
    CHECK(ratio(lab.host.spun, lab.host.time - began) < 0.02);
}

TEST_CASE("a wait for a launch that cannot be cut is slept, not spun") {
    Lab lab("");
    lab.has_twin = false;
    const auto step = [&] { lab.wait(lab.launch(100ms)); };
    lab.repeat(100ms, step);
    lab.host.spun = {};
    CHECK(lab.repeat(1s, step) > 0.99);
    CHECK(lab.host.spun < 10ms);
    // Nor is it slept for long past the end of a launch that has become short.
    lab.gpu.group_time = 100ns;
    const Time began = lab.host.time;
    lab.repeat(1ns, [&] { lab.wait(lab.launch(1ms)); });
    CHECK(lab.host.time - began < 4ms);
}

TEST_CASE("a short launch now and then does not make waits for the long ones spin") {
    Lab lab("");
    const auto round = [&] {
        for (int i = 0; i < 17; ++i) lab.wait(lab.launch(14ms));
        lab.gpu.group_time /= 8;
        lab.wait(lab.launch(14'000us / 8));
        lab.gpu.group_time *= 8;
    };
    lab.repeat(500ms, round);
    lab.host.spun = {};
    const Time began = lab.host.time;
    CHECK(lab.repeat(1s, round) > 0.985);
    CHECK(ratio(lab.host.spun, lab.host.time - began) < 0.08);
}

TEST_CASE("a wait of under a millisecond is left to the driver") {
    Lab lab("");
    const auto step = [&] { lab.wait(lab.launch(400us)); };
    lab.repeat(50ms, step);
    lab.host.spun = {};
    const Time began = lab.host.time;
    lab.repeat(200ms, step);
    CHECK(ratio(lab.host.spun, lab.host.time - began) > 0.9);
}

TEST_CASE("no thread of clsplit's flushes while the program waits in NVIDIA's driver") {
    Lab lab("");
    lab.repeat(500ms, [&] {
        lab.wait(lab.launch(14ms));
        lab.launch(20us);
        lab.transfer(6ms, 0, true);
    });
    CHECK(lab.gpu.flushes_during_waits == 0);
}

TEST_CASE("a wait for a hurried launch behind a long transfer is slept too") {
    Lab lab("");
    lab.run(50ms, 30ms);
    lab.host.spun = {};
    lab.play([&] {
        lab.transfer(200ms);
        REQUIRE(lab.launch(30ms).listed);
        lab.lane().submit_list(true);
        lab.launch(100us);
    });
    CHECK(lab.host.spun < 1ms);
    lab.play([&] { lab.lane().finish(); });
}

TEST_CASE("transfers on one queue overlap a cut launch on another") {
    Lab lab("");
    std::array<Enqueued, 2> reads;
    std::size_t round = 0;
    const auto step = [&] {
        const std::size_t queue = round++ % 2;
        if (round > 2) lab.wait(reads[queue], queue);
        lab.transfer(8ms, queue);
        lab.launch(30ms, queue);
        reads[queue] = lab.transfer(8ms, queue);
    };
    lab.repeat(100ms, step);
    CHECK(lab.repeat(2s, step) > 0.97);
    CHECK(longest_kernel(lab.gpu, lab.host.time - 1s) <= scaled(calm_burst, 1.2));
}

TEST_CASE("transfers beside a cut launch follow each other without a pause") {
    Lab lab("");
    lab.run(100ms, 20ms);
    lab.play([&] {
        lab.launch(200ms);
        const Time began = lab.host.time;
        for (int i = 0; i < 100; ++i) lab.transfer(700us, 1, true);
        CHECK(lab.host.time - began < 71ms);
        lab.lane().finish();
    });
}

TEST_CASE("the time that launches wait for the program's own transfers is not charged") {
    Lab lab("time = '25%'");
    const auto step = [&] {
        lab.transfer(4ms);
        for (int i = 0; i < 25; ++i) lab.launch(20us);
        lab.lane().finish();
    };
    CHECK(lab.repeat(1s, step) > 0.105);
}

TEST_CASE("one thread that feeds two devices gets each its share") {
    const auto clock = std::make_shared<MadeUpHost>();
    Lab slow("time = '10%'", Driver::nvidia, clock);
    Lab fast("time = '50%'", Driver::nvidia, clock);
    std::array<Enqueued, 2> last;
    const auto feed = [&](Lab& lab, Enqueued& batch) {
        const auto status = batch.listed  ? batch.listed->status()
                            : batch.event ? status_of(lab.gpu, batch.event.get())
                                          : CL_COMPLETE;
        for (int i = 0; i < 100 && status == CL_COMPLETE; ++i) batch = lab.launch(200us);
    };
    const Time began = clock->time;
    slow.play([&] {
        for (Lab* lab : {&slow, &fast}) lab->launch(200us);
        for (; clock->time < began + 2s; clock->idle_for(200us)) {
            feed(slow, last[0]);
            feed(fast, last[1]);
        }
        CHECK(std::abs(ratio(slow.gpu.worked, 2s) - 0.1) < 0.02);
        CHECK(std::abs(ratio(fast.gpu.worked, 2s) - 0.5) < 0.02);
        for (Lab* lab : {&slow, &fast}) lab->lane().finish();
    });
}

TEST_CASE("pieces shrink again when a kernel's cost jumps") {
    const Driver driver = GENERATE(Driver::nvidia, Driver::without_times);
    Lab lab("", driver);
    lab.run(150ms, 30ms);
    const Time jumped = lab.host.time;
    lab.gpu.group_time *= 10;
    lab.run(600ms, 300ms);
    // On NVIDIA one more is queued before the first has ended.
    CHECK(std::ranges::count_if(lab.gpu.kernels, [&](const auto& piece) {
              return piece.start > jumped && piece.end - piece.start > scaled(calm_burst, 1.2);
          }) == (driver == Driver::nvidia ? 2 : 1));
}

TEST_CASE("a kernel that is long now and then is soon cut every time") {
    Lab lab(GENERATE("", "burst = '5ms'"), GENERATE(Driver::nvidia, Driver::without_times));
    const int period = GENERATE(2, 10);
    int step = 0;
    const auto swing = [&] {
        lab.gpu.group_time = ++step % period == 0 ? 500us : 500ns;
        lab.launch(200 * lab.gpu.group_time);
        lab.lane().finish();
    };
    lab.repeat(2s, swing);
    // The first may have been batched, and only have raised the doubt.

    CHECK(std::ranges::count_if(
              lab.gpu.kernels, [](const auto& each) { return each.end - each.start > 50ms; }) <= 2);
}

TEST_CASE(
    "an untimed launch that is long now and then is charged, though the program waits for it") {
    Lab lab("time = '25%'");
    lab.has_twin = false;
    int round = 0;
    const auto step = [&] {
        lab.launch(10us);
        lab.gpu.group_time = ++round % 50 == 0 ? 40ms : 10us;
        lab.launch(lab.gpu.group_time);
        lab.gpu.group_time = 10us;
        lab.lane().finish();
    };
    CHECK(lab.repeat(4s, step) < 0.28);
}

TEST_CASE("batched launches that become long are soon cut") {
    Lab lab("", GENERATE(Driver::nvidia, Driver::without_times));
    lab.kernel_for_each_launch = GENERATE(false, true);
    lab.gpu.group_time = 5us;
    lab.run(20ms, 20us);
    lab.gpu.group_time = 4ms;
    lab.repeat(1ns, [&] {
        for (int i = 0; i < 250; ++i) lab.launch(4 * lab.gpu.group_time);
    });
    CHECK(count_pieces(lab.gpu) > 0);
}

TEST_CASE("pieces are longer where a submission is dear") {
    Lab lab("", Driver::without_times);
    lab.gpu.submission = GENERATE(as<Duration>(), 1ms, 15ms);
    lab.run(1ms, 1s);
    CHECK(lab.run(3s, 1s) > 0.92);
    CHECK(count_pieces(lab.gpu) > 6);
}

TEST_CASE("a launch that is refused in both forms does not cost its kernel the twin") {
    Lab lab("burst = '4ms'");
    lab.run(50ms, 10ms);
    lab.gpu.refusals = 2;
    lab.play([&] {
        const Enqueued refused = lab.launch(10ms);
        CHECK(lab.lane().finish() == CL_OUT_OF_RESOURCES);
        CHECK(refused.listed->status() == CL_OUT_OF_RESOURCES);
        CHECK(lab.lane().finish() == CL_SUCCESS);
    });
    const Time since = lab.host.time;
    lab.run(20ms, 10ms);
    CHECK(deepest_queue(lab.gpu, since) <= scaled(calm_burst, 1.2));
}

TEST_CASE("a short launch gets the driver's refusal at once") {
    Lab lab("");
    lab.run(5ms, 100us);
    lab.gpu.refusals = 1;
    lab.play([&] {
        CHECK(lab.launch(100us).status == CL_OUT_OF_RESOURCES);
        CHECK(lab.launch(100us).status == CL_SUCCESS);
        CHECK(lab.lane().finish() == CL_SUCCESS);
    });
}

TEST_CASE("a launch that fails for want of a thread never runs") {
    Lab lab("");
    lab.play([&] {
        lab.host.out_of_threads = true;
        CHECK_THROWS(lab.launch(100us));
        lab.host.out_of_threads = false;
        lab.wait(lab.launch(100us));
    });
    CHECK(lab.gpu.worked == 100us);
}

TEST_CASE("an enqueue does not wait long for a kernel, which may be waiting for the host") {
    Lab lab("");
    lab.has_twin = false;
    lab.gpu.group_time = 30s;
    lab.play([&] {
        const Time began = lab.host.time;
        for (int i = 0; i < 3; ++i) lab.launch(30s);
        CHECK(lab.host.time - began < 60ms);
        lab.lane().finish();
    });
    CHECK(deepest_queue(lab.gpu) == 30s);
}

TEST_CASE("bursts are short from the first late one, and long again once frames stop") {
    Lab lab(GENERATE("", "time = '75%'"));
    const Duration launch = GENERATE(as<Duration>(), 0us, 20us, 135ms);
    CAPTURE(launch.count());
    const auto run = [&](Duration span) {
        return launch != 0us ? lab.run(span, launch)
                             : lab.repeat(span, [&] { simulation_step(lab); });
    };
    run(200ms);
    lab.gpu.next_frame = lab.host.time + 10ms;
    CHECK(run(1s) > 0.05);
    REQUIRE(lab.gpu.frame_waits.size() > 40);

    // The second may still meet the long burst that the first made late.
    CHECK(lab.gpu.frame_waits.front() < scaled(calm_burst, 1.2));
    CHECK(*std::max_element(lab.gpu.frame_waits.begin() + 2, lab.gpu.frame_waits.end()) <=
          scaled(busy_burst, 1.2));

    lab.gpu.next_frame = never;
    run(1200ms);
    const auto submitted = lab.gpu.kernels.size();
    run(135ms);
    if (launch == 135ms) CHECK(lab.gpu.kernels.size() - submitted < 80);  // for two launches
    if (launch == 20us) CHECK(deepest_queue(lab.gpu, lab.host.time - 100ms) > 2ms);
}

TEST_CASE("a pause of the program's own makes no burst late") {
    Lab lab("");
    lab.gpu.marker_delay = 10us;
    int round = 0;
    const auto step = [&] {
        for (int i = 0; i < 1020 + round % 7; ++i) lab.launch(20us);
        lab.host.idle_for(3ms + ++round % 7 * 1ms);
    };
    lab.repeat(500ms, step);
    for (int stretch = 0; stretch < 10; ++stretch) {
        const Time since = lab.host.time;
        lab.repeat(100ms, step);
        CHECK(deepest_queue(lab.gpu, since) > 2ms);
    }
}

TEST_CASE("busy_time holds while frames are drawn, and only then") {
    Lab lab("busy_time = '2%'");
    CHECK(lab.run(1s, 2ms) > 0.94);
    lab.gpu.next_frame = lab.host.time;
    lab.run(500ms, 2ms);
    CHECK(lab.run(2s, 2ms) < 0.03);
    lab.gpu.next_frame = never;
    lab.run(2s, 2ms);
    CHECK(lab.run(1s, 2ms) > 0.94);
}

}  // namespace pacer_lab
