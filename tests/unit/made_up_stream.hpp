// The pacer by itself, over streams whose fences wait for other programs' frames, as CUDA's do.
#pragma once

#include <deque>

#include "partition/core/pacer.hpp"
#include "tests/unit/made_up_host.hpp"

namespace pacer_lab {

struct FreeTurns final : TurnSource {
    BurstSetting burst_setting() const override { return {BurstSetting::Kind::automatic}; }
    void note_burst(Duration) override {}
    Time request_turn(Time now, Duration) override { return now; }
    Time keep_turn(Time now) override { return now + 1s; }
    void end_turn(Time, const BurstCost& burst) override { charged += burst.charge; }
    void withdraw() override {}
    bool has_peers() const override { return false; }
    bool has_all_time() const override { return true; }

    Duration charged{};
};

// A frame of 14 ms begins whenever one is due and the stream is empty.
struct MadeUpStream final : Stream {
    explicit MadeUpStream(MadeUpHost& clock) : host(clock) {}

    Fence add(Duration length) {
        const Time now = host.time += 5us;
        if (next_frame < now && end < now) {
            end = std::max(next_frame, end) + 14ms;
            next_frame += 16'667us;
            ++frames;
            if (length != 0ns) ++kernels_behind_frames;
        }
        const Duration start = std::max(now, end).time_since_epoch() + clock_offset;
        end = std::max(now, end) + length;
        return {&spans.emplace_back(DeviceSpan{start, start + length})};
    }

    bool in_order() const override { return true; }
    Fence mark_others() override { return mark(); }
    void flush() override {}
    Fence mark() override { return add(0ns); }
    bool has_ended(Fence fence) override {
        return (host.time += 500ns) + clock_offset >= Time(span_of(fence)->end);
    }
    std::optional<DeviceSpan> span_of(Fence fence) override {
        return *static_cast<DeviceSpan*>(fence.handle);
    }
    void release(Fence) override {}

    MadeUpHost& host;
    Time next_frame = never;
    Duration clock_offset{};
    Time end{};
    std::deque<DeviceSpan> spans;
    int frames = 0;
    int kernels_behind_frames = 0;
};

// The watcher never ends, so nothing that it uses does.
struct BarePacer {
    explicit BarePacer(bool time_sliced) : pacer(*new Pacer(host, profile(time_sliced))) {}

    static dispatch::Profile profile(bool time_sliced) {
        dispatch::Profile made;
        made.bursts.time_sliced = time_sliced;
        return made;
    }

    auto new_stream() const { return std::make_shared<MadeUpStream>(host); }

    void launch(const std::shared_ptr<MadeUpStream>& stream, Duration length, int times = 1) const {
        const Work work{.stream = stream, .turns = turns, .model = model};
        for (int i = 0; i < times; ++i) {
            Pacer::Pass pass = pacer.admit(work, [](auto, auto) { return true; });
            pass.submitted(stream->add(length));
        }
    }

    // The kernel's cost is known afterwards, and nothing is in flight or charged.
    void warm_up(const std::shared_ptr<MadeUpStream>& stream, Duration length, int times) const {
        launch(stream, length, times);
        pacer.wait_for_burst(never);
        turns.charged = {};
    }

    MadeUpHost& host = *new MadeUpHost;
    FreeTurns& turns = *new FreeTurns;
    Pacer& pacer;
    std::shared_ptr<KernelModel> model = std::make_shared<KernelModel>();
};

}  // namespace pacer_lab
