#pragma once

#include <functional>
#include <memory_resource>
#include <string>
#include <vector>

#include "partition/core/burst.hpp"
#include "partition/core/turnstile.hpp"

namespace clsplit::partition {

// Gives one device its work a burst at a time, in the turns that each slice is granted. A thread
// with work asks admit(), which waits if the burst is full, and then calls the driver itself. The
// threads that wait look after the burst in flight; when there are none, the watcher does.
class Pacer {
public:
    // What keeps work waiting.
    enum class Obstacle {
        burst,      // the one in flight, which has no room
        turn,       // the budget, or another program
        straggler,  // overdue work ahead in its own in-order stream, which may never end
    };
    // Says whether to go on waiting. It is asked under the lock, each time the thread wakes.
    using Patience = std::function<bool(Obstacle, Time now)>;

    // Leave to submit one launch or piece, or the reason why not.
    class Pass {
    public:
        enum class Verdict { go, cut, gave_up };

        bool wants_fence() const { return fence_ != nullptr; }
        // The driver has taken the work. The pacer takes over the fence.
        void submitted(Fence fence);

        const Verdict verdict;
        std::uint64_t rows = 0;  // of a piece
        bool too_long = false;   // for a burst, and yet it runs whole
        Time soonest_end{};
        Time likely_end{};
        bool ends_are_its_streams = false;  // and not those of other streams' work too
        // What its launch's earlier pieces took, without those that are still in flight.
        Duration earlier_pieces{};
        std::uint64_t pieces_in_flight = 0;

    private:
        friend class Pacer;
        explicit Pass(Verdict why_not) : verdict(why_not) {}
        Pass(Pacer& pacer, Burst& burst, const Work& work, const Burst::Entry& entry, Time now);

        // Tells the burst that the driver has answered.
        struct Leave {
            void operator()(Burst* burst) const;
            Pacer* to_rouse;  // null where the watcher need not hear of it
        };

        std::unique_ptr<Burst, Leave> burst_{nullptr, Leave{}};
        Stream* stream_ = nullptr;
        Fence* fence_ = nullptr;
        bool flushes_ = false;
        bool scouts_ = false;
    };

    // Leave to submit a brief launch. Its burst cannot be closed while this lives.
    struct BriefPass {
        struct Leave {
            void operator()(Burst* left) const { left->submitted(); }
        };

        std::unique_ptr<Burst, Leave> burst;
        Time soonest_end;
        Time likely_end;
        bool ends_are_its_streams;
        bool ran_dry;  // the device is likely to be waiting for it
    };

    // The one for `device` in this process. A forked child has its own.
    static Pacer& of(const std::string& device, const dispatch::Profile& profile);

    // It must outlast the threads that `host` starts.
    Pacer(Host& host, const dispatch::Profile& profile);

    Host& host() const { return host_; }
    Turnstile& turnstile() { return turnstile_; }

    // The short way in, for in-order streams: most launches only join the open burst. A program
    // that is bound by its launches pays for all the code that each one passes through.
    std::optional<BriefPass> admit_briefly(const BriefWork& work, Time now);
    Pass admit(const Work& work, const Patience& patience);
    // For work that cannot be kept from the driver. It waits only for time that is owed, and is
    // charged when it ends.
    Pass admit_loose(const Work& work);

    // It may return early.
    void sleep_until(Time deadline);
    // Sleeps while the bursts now in flight run, until `deadline`, or until one is overdue.
    void wait_for_burst(Time deadline);
    // How long wait_for_burst() may sleep for a launch: until its likely end if it is the newest
    // burst by itself, since an earlier end would then be seen.
    Time watched_end(Time soonest_end);
    // Whether any work in flight may be waiting for something that is not submitted yet.
    bool has_overdue_work();
    // Whether another program has made a burst late recently.
    bool device_is_wanted();
    std::optional<Estimate> estimate(const KernelModel& model, std::uint64_t items);
    // A thread of the program's has waited in the driver for its work, from `since` until now.
    void waited(Time since, Time delayed_until);
    // The stream is about to end, to be waited for, or to be given a command that may wait for the
    // program. A fence put into it later would tell nothing.
    void stream_ends(const Stream& stream);
    // The stream is about to be given a transfer that may last until then.
    void stream_is_delayed(const Stream& stream, Time until);
    // Something that work waits for has happened, or a patience has changed.
    void take_news();

private:
    struct Waiter {
        const Work* work;
        bool behind_straggler = false;
    };
    class InLine;
    using Bursts = std::pmr::list<Burst>;

    Pass await_room(const Work& work, const Patience& patience);
    void scout(Stream& stream);
    Grant grant_for(const Work& work, Time now) const;
    Burst::Entry plan(const Work& work, const Grant& grant) const;
    Pass start_burst(const Work& work, const Grant& grant, const Burst::Entry& entry, Time now,
                     bool loose);
    Burst* in_flight() { return current_.empty() ? nullptr : &current_.front(); }
    Burst* follower() { return current_.size() > 1 ? &current_.back() : nullptr; }
    Burst* newest() { return current_.empty() ? nullptr : &current_.back(); }
    bool may_follow(const Work& work, const Grant& grant, const Burst::Entry& entry, Time now);
    std::optional<Obstacle> ahead_in_stream(const Work& work, Time now);
    bool comes_first(const Waiter& waiter, bool in_own_slice) const;

    Time due_for_look(const Burst& burst);
    Time step(Lock& lock);
    bool look_at(Lock& lock, Burst& burst);
    void retire(const Burst& burst, const Burst::Outcome& outcome, Time now);
    void look_at_overtaken(Lock& lock);
    void rest(Lock& lock, Time until);
    bool closing_can_wait(Time now) const;
    void rouse_watcher(Time by);
    void watch();

    Host& host_;
    const bool has_watcher_;
    Turnstile turnstile_;

    std::mutex mutex_;
    Sleepers sleepers_;
    std::vector<Waiter*> waiters_;  // in the order in which they are served

    std::pmr::unsynchronized_pool_resource burst_memory_;
    Bursts current_{&burst_memory_};  // the one in flight, and at most one that follows it
    Bursts stragglers_{&burst_memory_};

    Policy policy_;
    Cadence cadence_;
    bool device_gives_times_;
    // After a burst that overran for no known reason, so many launches are all timed.
    unsigned to_time_ = 0;
    unsigned next_to_time_ = 0;

    Sleepers watcher_;
    bool watcher_started_ = false;
    Time watcher_wakes_ = never;
    std::uint64_t bursts_begun_ = 0;
    std::uint64_t bursts_ended_ = 0;
};

}  // namespace clsplit::partition
