// The pacer over a stream whose fences wait for other programs' frames, as CUDA's do.
#include <deque>

#include "partition/core/pacer.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/made_up_host.hpp"

namespace scout_test {

using namespace pacer_lab;

struct FreeTurns final : TurnSource {
    BurstSetting burst_setting() const override { return {BurstSetting::Kind::automatic}; }
    void note_burst(Duration) override {}
    Time request_turn(Time now, Duration) override { return now; }
    Time keep_turn(Time now) override { return now + 1s; }
    void end_turn(Time, const BurstCost&) override {}
    void withdraw() override {}
    bool has_peers() const override { return false; }
    bool has_all_time() const override { return true; }
};

// A frame of 14 ms begins whenever one is due and the stream is empty.
struct StreamBesideFrames final : Stream {
    explicit StreamBesideFrames(MadeUpHost& clock) : host(clock), next_frame(clock.time + 50ms) {}

    Fence add(Duration length) {
        const Time now = host.time += 5us;
        if (next_frame < now && end < now) {
            end = std::max(next_frame, end) + 14ms;
            next_frame += 16'667us;
            ++frames;
            if (length != 0ns) ++kernels_behind_frames;
        }
        const Duration start = std::max(now, end).time_since_epoch();
        end = Time(start + length);
        return {&spans.emplace_back(DeviceSpan{start, start + length})};
    }

    bool in_order() const override { return true; }
    Fence mark_others() override { return mark(); }
    void flush() override {}
    Fence mark() override { return add(0ns); }
    bool has_ended(Fence fence) override { return host.time >= Time(span_of(fence)->end); }
    std::optional<DeviceSpan> span_of(Fence fence) override {
        return *static_cast<DeviceSpan*>(fence.handle);
    }
    void release(Fence) override {}

    MadeUpHost& host;
    Time next_frame;
    Time end{};
    std::deque<DeviceSpan> spans;
    int frames = 0;
    int kernels_behind_frames = 0;
};

TEST_CASE("work that is longer than a short burst is not queued while a frame is drawn") {
    // The watcher never ends.
    auto& host = *new MadeUpHost;
    auto& pacer = *new Pacer(host, {});
    const auto stream = std::make_shared<StreamBesideFrames>(host);
    const auto model = std::make_shared<KernelModel>();
    const Work work{.stream = stream, .turns = *new FreeTurns, .model = model};
    while (stream->frames < 60) {
        Pacer::Pass pass = pacer.admit(work, [](auto, auto) { return true; });
        pass.submitted(stream->add(1700us));
    }
    CHECK(stream->kernels_behind_frames < 6);
}

}  // namespace scout_test
