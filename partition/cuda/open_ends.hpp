// Most short launches get no event behind them, so the pacer takes them to have ended as estimated.
// One may instead be waiting for the program. This keeps track of where that could be so.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "partition/cuda/api.hpp"

namespace clsplit::partition::cuda {

// What tells a context's streams apart. One handle stands for every thread's own.
const void* identity_of(CUstream stream);

// A stream's end is open while its last launch has neither been waited for nor been given a fence.
class StreamEnd {
public:
    enum class Count : std::uint64_t {};

    explicit StreamEnd(CUdevice device) : device(device) {}

    // Once the driver has taken a launch.
    Count add_launch() { return Count{++launches_}; }
    Count launches() const { return Count{launches_.load()}; }
    void close_up_to(Count count);
    bool is_open() const { return closed_ < launches_; }

    const CUdevice device;

private:
    std::atomic<std::uint64_t> launches_{0}, closed_{0};
};

// An open end is kept even if its stream is destroyed. Safe on any thread.
class OpenEnds {
public:
    // The launches that a call of the program's is about to wait for.
    class Awaited {
    public:
        void have_ended() const;

    private:
        friend OpenEnds;
        std::vector<std::pair<std::shared_ptr<StreamEnd>, StreamEnd::Count>> ends_;
    };

    static OpenEnds& instance();

    std::shared_ptr<StreamEnd> end_of(CUdevice device, CUcontext context, CUstream stream);
    // On the same card, since green contexts share their modules.
    bool any_beside(const StreamEnd& own);

    Awaited in_stream(CUcontext context, CUstream stream);
    Awaited in_context(CUcontext context);
    void drop_owned_by(CUcontext context);

private:
    std::mutex mutex_;
    std::map<std::pair<CUcontext, const void*>, std::shared_ptr<StreamEnd>> all_;
};

}  // namespace clsplit::partition::cuda
