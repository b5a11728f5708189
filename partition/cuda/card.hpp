#pragma once

#include <set>
#include <unordered_map>

#include "partition/core/pacer.hpp"
#include "partition/cuda/cutting/overlap.hpp"
#include "partition/cuda/cutting/stream_order.hpp"
#include "partition/cuda/driver.hpp"
#include "partition/sharing/governor.hpp"
#include "partition/sharing/memory_account.hpp"
#include "partition/twins/common/rules.hpp"

namespace clsplit::partition::cuda {

// What has been learnt of one function, or of one graph.
struct Kernel {
    const std::shared_ptr<KernelModel> model = std::make_shared<KernelModel>();
    std::atomic<bool> loaded{false};
    // It has been seen to end while the thread that launched it was kept waiting.
    std::atomic<bool> ends_unaided{false};
    // How many more of its launches get an event behind them, as one was missed there.
    std::atomic<int> to_fence{0};
    Overlap overlap;  // under its card's lock
};

// A GPU that CUDA shows this process, and the first slice of it. It lives as long as the process.
class Card {
public:
    // Null until the program has started the driver.
    static Card* of(std::optional<CUdevice> device);
    // Of all the cards, as 86 for sm_86.
    static std::set<int> architectures();
    // Whether a launch may skip pacing, whichever card it is for. It is on the path of every
    // launch.
    static bool all_run_free();
    // False where the program's call must go to the driver untouched, with no lock taken.
    static bool may_hold_call();

    Card(CUdevice device, const DeviceFacts& facts);

    // Takes a seat on the card, if the process has none yet.
    void activate();
    bool paced() const { return always_paced_ || governor_->limits_time(); }

    CUdevice device() const { return device_; }
    unsigned units() const { return capacity_.units; }
    unsigned units_shown() const { return units_shown_; }
    const Capacity& capacity() const { return capacity_; }
    int architecture() const { return architecture_; }
    // Whether launches that are cut are to be kept on the slice's SMs too.
    bool pins() const { return pins_; }
    unsigned forced_pieces() const { return forced_pieces_; }
    StreamOrder& order() { return order_; }
    const SlicePlan& plan() const { return plan_; }
    Governor& governor() const { return *governor_; }
    Pacer& pacer() const { return pacer_; }
    MemoryAccount& memory() const { return *memory_; }

    // A handle that the driver gives out again inherits a model, which then learns anew.
    std::shared_ptr<Kernel> kernel(Opaque handle);

    // What cutting `kernel` costs is learnt from how long the card waits for the launch after it.
    void long_launch_sent(const std::shared_ptr<Kernel>& kernel, const Overlap::Sent& sent);
    void launch_arrives(Time delayed_until);
    bool is_worth_cutting(Kernel& kernel);

private:
    const CUdevice device_;
    const Capacity capacity_;
    const int architecture_;
    const unsigned forced_pieces_ = forced_cut();
    Pacer& pacer_;
    const std::shared_ptr<MemoryAccount> memory_;
    SlicePlan plan_;
    std::shared_ptr<Governor> governor_;
    bool pins_ = false;
    unsigned units_shown_ = capacity_.units;
    bool always_paced_ = false;  // whatever the limits on time are
    std::atomic<bool> active_{false};
    StreamOrder order_;
    std::atomic<bool> awaits_launch_{false};

    std::mutex mutex_;
    std::unordered_map<Opaque, std::shared_ptr<Kernel>> kernels_;
    std::shared_ptr<Kernel> last_long_;
    Overlap::Sent last_long_sent_;
};

}  // namespace clsplit::partition::cuda
