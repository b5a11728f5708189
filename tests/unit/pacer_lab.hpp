// The whole of pacing, from a queue's lane to the governor, over a made-up GPU and a made-up clock.
#pragma once

#include <algorithm>

#include "os/files.hpp"
#include "partition/opencl/lane.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/unit/config_lab.hpp"
#include "tests/unit/made_up_gpu.hpp"

namespace pacer_lab {

enum class Driver { nvidia, without_times };

// One program on one GPU, with a few queues and one kernel.
class Lab {
public:
    explicit Lab(const std::string& configuration, Driver driver = Driver::nvidia,
                 std::shared_ptr<MadeUpHost> clock = std::make_shared<MadeUpHost>())
        : host(*clock),
          clock_(std::move(clock)),
          settings_({config::File(folder_.write("config.toml", configuration))}, {}),
          surveyed_(survey_gpu(driver)) {
        for (auto& [queue, lane] : queues_) {
            queue = gpu.new_queue();
            lane = std::make_shared<Lane>(pacer_, slice_, nullptr, queue, true);
        }
    }

    // On a thread of its own, since pacing remembers which devices a thread has fed.
    void play(const std::function<void()>& program) {
        bool ended = false;
        std::exception_ptr failure;
        os::Alarm end;
        host.start_thread("program", [&] {
            try {
                program();
            } catch (...) {
                failure = std::current_exception();
            }
            ended = true;
            host.ring(end);
        });
        while (!ended) host.sleep_until(end, never);
        if (failure) std::rethrow_exception(failure);
    }

    // Repeats `step` for `span`, and returns the part of that time for which the GPU computed.
    double repeat(Duration span, const std::function<void()>& step) {
        const Time began = host.time;
        const Duration worked_before = gpu.worked;
        play([&] {
            do step();
            while (host.time < began + span);
            for (const auto& [queue, lane] : queues_) lane->finish();
        });
        return ratio(gpu.worked - worked_before, host.time - began);
    }

    // The same for launches of `length`, keeping the queue fed.
    double run(Duration span, Duration length) {
        Enqueued batch_before;
        return repeat(span, [&] {
            Enqueued last;
            for (Duration batch{}; batch < 5ms; batch += length) last = launch(length);
            if (batch_before.event || batch_before.listed) wait(batch_before);
            batch_before = last;
        });
    }

    Enqueued launch(Duration length, std::size_t queue = 0) {
        Geometry shape;
        shape.has_local = true;
        shape.local[0] = 256;
        shape.global[0] = shape.local[0] * groups_in(length);
        if (!kernel_ || kernel_for_each_launch) kernel_ = new_kernel();
        kernel_->accepted(shape, {});
        const auto call = [&](auto, cl_event* event, bool) {
            return gpu.compute(queues_[queue].first, shape.groups(), std::nullopt, event);
        };
        const auto plainly = [&] { return call(0, nullptr, false); };
        if (!wants_events) {
            if (const auto status = lane(queue).launch_briefly(*kernel_, shape, plainly))
                return Enqueued::refused(*status);
        }
        return lane(queue).launch({{.bytes = 0}, call, {}, wants_events},
                                  {kernel_, shape, {}, [] { return nullptr; }});
    }

    // At 10 bytes a nanosecond.
    Enqueued transfer(Duration length, std::size_t queue = 0, bool blocking = false) {
        const VendorCall call = [=, this](auto, cl_event* event, bool block) {
            gpu.transfer(queues_[queue].first, length, event);
            return block ? gpu.clFinish(queues_[queue].first) : CL_SUCCESS;
        };
        const Traits traits{blocking, static_cast<std::size_t>(10 * length.count())};
        return lane(queue).forward({traits, call, {}, true, [&] { return Listable{0, call}; }});
    }

    void wait(const Enqueued& command, std::size_t queue = 0) {
        if (command.listed && !lane(queue).await_submission(*command.listed)) return;
        const auto& submitted = command.listed ? command.listed->submission() : command;
        cl_event event = submitted.event.get();
        const Time began = lane(queue).begin_wait(event, submitted.soonest_end);
        gpu.clWaitForEvents(1, &event);
        lane(queue).end_wait(began);
    }

    Lane& lane(std::size_t queue = 0) { return *queues_[queue].second; }

    std::size_t groups_in(Duration length) const {
        return static_cast<std::size_t>(length / gpu.group_time) * MadeUpGpu::units;
    }

    MadeUpHost& host;
    MadeUpGpu gpu{host};
    bool has_twin = true;
    bool wants_events = true;
    bool kernel_for_each_launch = false;

private:
    SurveyedDevice survey_gpu(Driver driver) const {
        RealDevice real;
        real.vendor = &gpu;
        real.name = real.key = "Made-up GPU";
        real.is_gpu = true;
        real.profile = dispatch::profile_of({driver == Driver::nvidia ? "NVIDIA CUDA" : "rusticl",
                                             "", "cl_nv_device_attribute_query",
                                             driver == Driver::nvidia ? 0x10DEU : 0, true});
        real.units = MadeUpGpu::units;
        const auto limits = settings_.current().limits_for(facts_of(real), {});
        return {real, limits, plan_slices(real, limits), {}};
    }

    std::shared_ptr<PacedKernel> new_kernel() {
        const auto twin = [this](auto) {
            return TwinOutcome{has_twin ? std::make_unique<MadeUpTwin>() : nullptr,
                               "it has no twin"};
        };
        return std::make_shared<PacedKernel>(slice_, nullptr, nullptr, nullptr, "load", twin,
                                             model_);
    }

    std::shared_ptr<MadeUpHost> clock_;
    test::TemporaryFolder folder_;
    test::VariableOverride cache_{"XDG_CACHE_HOME", os::text_of(folder_ / "cache")};
    config::LiveSettings settings_;
    SurveyedDevice surveyed_;
    SlicedDevice device_{surveyed_, settings_};
    Slice& slice_ = *device_.slices().front();
    Pacer& pacer_ = *new Pacer(host, surveyed_.real.profile);  // its watcher never ends
    std::array<std::pair<cl_command_queue, std::shared_ptr<Lane>>, 3> queues_;
    std::shared_ptr<KernelModel> model_ = std::make_shared<KernelModel>();
    std::shared_ptr<PacedKernel> kernel_;
};

inline constexpr Duration calm_burst = 4ms;
inline constexpr Duration busy_burst = 500us;

// The most work of ours that the GPU has held at once.
inline Duration deepest_queue(const MadeUpGpu& gpu, Time since = {}) {
    Duration deepest{};
    for (const auto& each : gpu.kernels) {
        if (each.start >= since)
            deepest = std::max(deepest, each.queued_ahead + (each.end - each.start));
    }
    return deepest;
}

inline Duration longest_kernel(const MadeUpGpu& gpu, Time since = {}) {
    Duration longest{};
    for (const auto& each : gpu.kernels) {
        if (each.start >= since) longest = std::max(longest, each.end - each.start);
    }
    return longest;
}

inline auto count_pieces(const MadeUpGpu& gpu, Time since = {}) {
    return std::ranges::count_if(
        gpu.kernels, [=](const auto& each) { return each.start >= since && each.first_group; });
}

}  // namespace pacer_lab
