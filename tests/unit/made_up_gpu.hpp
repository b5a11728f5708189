#pragma once

#include <deque>
#include <thread>

#include "dispatch/vendor.hpp"
#include "partition/twins/common/kernel_twin.hpp"
#include "tests/unit/made_up_host.hpp"

namespace pacer_lab {

// In-order queues over one engine for kernels and one for transfers. It runs another program's
// frame when it has none of our kernels, or between two once a time slice is over. Its waits spin.
class MadeUpGpu : public dispatch::Vendor {
public:
    static constexpr unsigned units = 8;  // each runs one group at a time
    static constexpr Duration frame = 14ms;
    static constexpr Duration time_slice = 2ms;

    struct Command {
        MadeUpGpu* gpu;
        Time start;
        Time end;
        Duration queued_ahead{};                     // of our kernels, when it was enqueued
        std::uint64_t groups = 0;                    // of a kernel
        std::optional<std::uint64_t> first_group{};  // set for a piece
        std::thread::id submitter = std::this_thread::get_id();
    };
    struct Queue {
        MadeUpGpu* gpu;
        Time end{};
    };

    explicit MadeUpGpu(MadeUpHost& host) : host_(host) {
        clFlush = [](cl_command_queue queue) {
            ++of(queue).gpu->flushes;
            of(queue).gpu->flushes_during_waits += of(queue).gpu->waits_;
            return CL_SUCCESS;
        };
        clFinish = [](cl_command_queue queue) {
            of(queue).gpu->wait_until(of(queue).end);
            return CL_SUCCESS;
        };
        clWaitForEvents = [](cl_uint, const cl_event* event) {
            of(*event).gpu->wait_until(of(*event).end);
            return CL_SUCCESS;
        };
        clCreateKernel = [](cl_program, const char*, cl_int*) {
            static int kernel;
            return reinterpret_cast<cl_kernel>(&kernel);
        };
        clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel, cl_uint, const size_t*,
                                    const size_t* global, const size_t* local, cl_uint,
                                    const cl_event*, cl_event* event) {
            return of(queue).gpu->compute(queue, *global / *local, std::nullopt, event);
        };
        clEnqueueMarkerWithWaitList = [](cl_command_queue queue, cl_uint, const cl_event*,
                                         cl_event* event) {
            return of(queue).gpu->transfer(queue, 0ns, event);
        };
        clGetEventInfo = [](cl_event event, cl_event_info, size_t, void* value, size_t*) {
            const bool ended = (of(event).gpu->host_.time += 500ns) >= of(event).end;
            *static_cast<cl_int*>(value) = ended ? CL_COMPLETE : CL_RUNNING;
            return CL_SUCCESS;
        };
        clGetEventProfilingInfo = [](cl_event event, cl_profiling_info moment, size_t, void* value,
                                     size_t*) {
            const Time time =
                moment == CL_PROFILING_COMMAND_START ? of(event).start : of(event).end;
            *static_cast<cl_ulong*>(value) = static_cast<cl_ulong>(time.time_since_epoch().count());
            return CL_SUCCESS;
        };
    }

    cl_command_queue new_queue() {
        return reinterpret_cast<cl_command_queue>(&queues_.emplace_back(Queue{this}));
    }
    static Queue& of(cl_command_queue queue) { return *reinterpret_cast<Queue*>(queue); }
    static Command& of(cl_event event) { return *reinterpret_cast<Command*>(event); }

    cl_int compute(cl_command_queue queue, std::uint64_t groups, std::optional<std::uint64_t> first,
                   cl_event* event) {
        if (refusals > 0) {
            --refusals;
            return CL_OUT_OF_RESOURCES;
        }
        const Time now = host_.time += enqueue_time;
        const Time ready = std::max(now, of(queue).end);
        while (next_frame < ready && (ours_end_ < ready || next_frame < ready - time_slice)) {
            const Time start = std::max(next_frame, ours_end_);
            frame_waits.push_back(start - next_frame);
            free_at_ = start + frame;
            while (next_frame < free_at_) next_frame += 16'667us;
        }
        const Time start = std::max(ready, free_at_);
        const Duration length = group_time * static_cast<int>((groups + units - 1) / units);
        worked += length;
        kernels.push_back({this, start, start + length + submission, std::max(ours_end_ - now, 0ns),
                           groups, first});
        ours_end_ = free_at_ = kernels.back().end;
        return give(queue, kernels.back(), event);
    }

    cl_int transfer(cl_command_queue queue, Duration length, cl_event* event) {
        Time start = std::max(host_.time += 3us, of(queue).end);
        if (length != 0ns) {
            start = std::max(start, bus_free_at_);
            bus_free_at_ = start + length;
        } else {
            start = std::max(start, host_.time + marker_delay);
        }
        return give(queue, others_.emplace_back(Command{this, start, start + length}), event);
    }

    Duration group_time = 10us;
    Duration enqueue_time = 5us;
    Duration submission{};  // what each launch costs besides its groups
    Duration marker_delay{};
    Time next_frame = never;
    unsigned refusals = 0;  // of the next launches

    std::deque<Command> kernels;
    std::vector<Duration> frame_waits;
    Duration worked{};
    unsigned flushes = 0;
    unsigned flushes_during_waits = 0;

private:
    void wait_until(Time end) {
        ++waits_;
        host_.spin_until(end);
        --waits_;
    }

    static cl_int give(cl_command_queue queue, Command& command, cl_event* event) {
        of(queue).end = command.end;
        if (event != nullptr) *event = reinterpret_cast<cl_event>(&command);
        return CL_SUCCESS;
    }

    MadeUpHost& host_;
    std::deque<Queue> queues_;
    std::deque<Command> others_;
    unsigned waits_ = 0;
    Time ours_end_;
    Time free_at_;
    Time bus_free_at_;
};

struct MadeUpTwin : KernelTwin {
    cl_kernel kernel() const override { return nullptr; }
    std::optional<std::string> refusal(Geometry&) override { return std::nullopt; }
    cl_int enqueue(cl_command_queue queue, const Geometry&, GroupRange groups,
                   cl_event* event) override {
        return MadeUpGpu::of(queue).gpu->compute(queue, groups.count, groups.first, event);
    }
};

}  // namespace pacer_lab
