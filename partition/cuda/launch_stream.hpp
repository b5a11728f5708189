#pragma once

#include "partition/cuda/card.hpp"
#include "partition/cuda/events.hpp"
#include "partition/cuda/open_ends.hpp"

namespace clsplit::partition::cuda {

// What a plain launch of a kernel is given, from which its pieces can be made.
struct KernelCall {
    Extent grid, block;
    unsigned shared_bytes;
    void** arguments;
    void** extra;
};

// A kernel or a graph that the program asks for.
struct Launch {
    Opaque what;
    CUstream stream;
    std::uint64_t blocks = 0;   // zero for a graph
    std::uint64_t threads = 0;  // in each block; zero where the call does not say
    const KernelCall* plain = nullptr;
    std::string_view why_whole{};  // where it is not plain
};

// The program's own call to the driver.
using DriverCall = std::function<Result()>;

struct Marks;

// One of the program's streams, as the pacer sees it. Its fences are events, and they are recorded
// only inside a launch into it, or a wait for it. At any other time the stream may be destroyed,
// being captured or another thread's, and an event in it could tie other streams together.
class LaunchStream final : public Stream, public std::enable_shared_from_this<LaunchStream> {
public:
    LaunchStream(Card& card, std::shared_ptr<Events> events, CUstream handle)
        : card_(card),
          events_(std::move(events)),
          handle_(handle),
          end_(OpenEnds::instance().end_of(card.device(), events_->context(), handle)) {}
    ~LaunchStream();

    Card& card() const { return card_; }

    // Makes `call` once the pacer has let it in, or else launches pieces and answers in its place.
    std::optional<Result> launch(const Launch& launch, Time delayed_until, const DriverCall& call);

    // This thread is about to wait for that stream. True if its launches there have long to run.
    static bool begins_long_wait(CUstream stream);
    // Sleeps through most of such a wait, which the driver would spin through.
    void doze();

    // Its events are about to be closed, and the pacer will take their work to have ended.
    void lose_fences() {
        if (fences_held_ != 0) end_->add_launch();
    }

    bool in_order() const override { return true; }
    void flush() override {}
    Fence mark() override;
    Fence mark_others() override;
    bool has_ended(Fence fence) override;
    std::optional<DeviceSpan> span_of(Fence fence) override;
    void release(Fence fence) override;

private:
    friend class CutLaunch;

    // A kernel of one thread may be there to hold the stream until the host has launched more, as
    // XLA's and TensorRT's are when they time kernels. So one is waited for only briefly, until it
    // has been seen to end by itself.
    struct Gate {
        std::shared_ptr<Kernel> kernel;  // null when there is none
        CUevent end = nullptr;
        Time deadline = never;
        int moves = 0;  // to a later kernel, since it was last seen open
    };

    bool is_crowded() const;
    Fence fence_of(std::unique_ptr<Marks> marks);
    bool launch_briefly(const BriefWork& work, const std::shared_ptr<Kernel>& kernel,
                        CUstream stream, Time now, const DriverCall& call);
    Pacer::Pass admit(const Work& work);
    Result submit(const Launch& launch, const std::shared_ptr<Kernel>& kernel, Pacer::Pass& pass,
                  const DriverCall& call);
    Gate shut_gate();
    void note_launched(const std::shared_ptr<Kernel>& kernel, StreamEnd::Count count, bool timed,
                       bool may_be_gate, Time soonest_end);

    Card& card_;
    const std::shared_ptr<Events> events_;
    CUstream handle_;
    const std::shared_ptr<StreamEnd> end_;

    std::atomic<int> fences_held_{0};  // by the pacer
    // The last launch was let in behind overdue work, and with no event.
    std::atomic<bool> sparing_{false};

    // The kernel in the last burst, unless others were with it, and how long more launches of it
    // wait once it is overdue. The first is only compared.
    std::atomic<const KernelModel*> last_in_turn_{nullptr};
    std::atomic<Time> repeats_wait_until_{never};

    std::mutex mutex_;
    std::shared_ptr<Kernel> last_;
    CUevent tail_ = nullptr;  // behind `last_`, if any
    StreamEnd::Count before_tail_{};
    Time soonest_end_{};
    Gate gate_;
};

}  // namespace clsplit::partition::cuda
