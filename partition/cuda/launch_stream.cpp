#include "partition/cuda/launch_stream.hpp"

#include <utility>

#include "partition/core/head_start.hpp"
#include "partition/core/process.hpp"
#include "partition/cuda/cutting/cut_launch.hpp"

namespace clsplit::partition::cuda {
namespace {

using namespace std::chrono_literals;

// About what two events add to the kernel between them (H200, driver 580).
constexpr Duration events_own_time = 3us;
constexpr Duration patience_at_gate = 2ms;
constexpr int launches_to_fence = 64;
// A launch blocks once about a thousand commands are queued in its stream, events among them. So
// behind a kernel that waits for the program, too many of clsplit's would hang it.
constexpr int most_fences = 64;
constexpr int most_gate_moves = 32;

}  // namespace

// What a fence points to.
struct Marks {
    CUevent start = nullptr;  // null for a point
    CUevent end = nullptr;
    Duration idle = events_own_time;  // how much of the time between them is not work
};

namespace {

Marks& marks_of(Fence fence) {
    return *static_cast<Marks*>(fence.handle);
}

// The stream for which this thread is inside a call of the program's.
thread_local const LaunchStream* in_call = nullptr;

struct InCall {
    explicit InCall(const LaunchStream& stream) { in_call = &stream; }
    InCall(const InCall&) = delete;
    InCall& operator=(const InCall&) = delete;
    ~InCall() { in_call = nullptr; }
};

// This thread's launches. A cut one, and one that is too long, are judged by an Overlap instead.
thread_local constinit struct {
    HeadStart head_start{times::shortest_sleep};
    CUstream last_stream = nullptr;
    Time soonest_end{};
} own_launches;

void note_own_launch(CUstream stream, const auto& pass) {
    own_launches.last_stream = stream;
    own_launches.soonest_end = pass.ends_are_its_streams ? pass.soonest_end : Time();
}

// A launch takes either kind of handle, and each query refuses the other's.
std::string_view name_of(const Launch& launch) {
    if (launch.blocks == 0) return "a graph";
    for (const auto query : {driver.cuFuncGetName, driver.cuKernelGetName}) {
        const char* name = nullptr;
        const Result result = query != nullptr ? query(&name, launch.what) : Result::not_found;
        if (result == Result::success && name != nullptr) return name;
        if (result != Result::invalid_handle && result != Result::invalid_value) break;
    }
    return "a kernel";
}

}  // namespace

LaunchStream::~LaunchStream() {
    events_->give_back(tail_);
    events_->give_back(gate_.end);
}

std::optional<Result> LaunchStream::launch(const Launch& launch, Time delayed_until,
                                           const DriverCall& call) {
    const InCall until_it_returns(*this);
    const Time arrived = Clock::now();
    HeadStart& head_start = own_launches.head_start;
    head_start.returns(arrived);
    card_.launch_arrives(delayed_until);
    const auto kernel = card_.kernel(launch.what);
    const std::uint64_t units = card_.units();
    const std::uint64_t occupied = launch.blocks != 0 ? std::min(launch.blocks, units) : units;
    const bool forced = card_.forced_pieces() != 0;
    const std::uint64_t items =
        std::max<std::uint64_t>(launch.blocks, 1) * std::max<std::uint64_t>(launch.threads, 1);
    const double weight = card_.plan().weight(occupied, card_.units());
    const bool runs_ahead = head_start.is_needed(arrived);
    if (!forced && launch_briefly({*this, *kernel->model, items, weight, delayed_until, runs_ahead},
                                  kernel, launch.stream, arrived, call)) {
        return std::nullopt;
    }

    Work work{.stream = shared_from_this(),
              .turns = card_.governor(),
              .model = kernel->model,
              .items = items,
              .weight = weight,
              .may_cut = launch.plain != nullptr && (launch.blocks > card_.units_shown() || forced),
              .runs_ahead = runs_ahead,
              .delayed_until = delayed_until};
    // Most large launches are short, and a twin takes long to build. Only the user's own limit is
    // worth that before the kernel has been timed.
    work.huge = work.may_cut && work.items > huge_per_core * units &&
                card_.governor().burst_setting().kind == BurstSetting::Kind::fixed;

    std::string_view why_whole = launch.plain != nullptr ? too_few_groups : launch.why_whole;
    // False if it turns out to need cutting.
    const auto run_whole = [&] {
        const StreamOrder::Visit visit(card_.order());
        Pacer::Pass pass = admit(work);
        if (pass.verdict == Pacer::Pass::Verdict::cut) return false;
        head_start.launched(Clock::now() - arrived, {}, pass.likely_end);
        if (pass.too_long || pass.likely_end == Time()) head_start.forget();
        if (submit(launch, kernel, pass, call) != Result::success) return true;
        if (pass.too_long) card_.long_launch_sent(kernel, {.end = pass.soonest_end});
        if (pass.too_long || forced) card_.governor().note_whole_launch(name_of(launch), why_whole);
        return true;
    };
    if (!(forced && work.may_cut) && run_whole()) return std::nullopt;

    head_start.forget();
    work.may_cut = work.huge = false;
    CutLaunch cut(*this, launch, kernel, work);
    if (const auto result = cut.run()) return result;
    why_whole = cut.why_whole();
    run_whole();
    return std::nullopt;
}

bool LaunchStream::launch_briefly(const BriefWork& work, const std::shared_ptr<Kernel>& kernel,
                                  CUstream stream, Time now, const DriverCall& call) {
    const bool may_be_gate = work.items == 1 && !kernel->ends_unaided;
    if (may_be_gate || card_.order().is_claimed()) return false;
    const StreamOrder::Visit visit(card_.order());
    const auto pass = card_.pacer().admit_briefly(work, now);
    if (!pass) return false;
    if (last_in_turn_ != &work.model) last_in_turn_.store(nullptr, std::memory_order_relaxed);
    own_launches.head_start.launched({}, {}, pass->likely_end);
    if (call() != Result::success) return true;
    note_launched(kernel, end_->add_launch(), false, false, pass->soonest_end);
    note_own_launch(stream, *pass);
    return true;
}

Result LaunchStream::submit(const Launch& launch, const std::shared_ptr<Kernel>& kernel,
                            Pacer::Pass& pass, const DriverCall& call) {
    const bool to_time = pass.wants_fence() && !sparing_;
    auto marks = to_time ? std::make_unique<Marks>() : nullptr;
    if (marks) marks->start = events_->record(handle_);
    // The driver loads a kernel inside its first launch, while the device stands idle.
    const bool loads = !kernel->loaded && pass.rows == 0;
    const Time began = loads ? Clock::now() : never;
    if (const Result result = call(); result != Result::success) {
        const std::lock_guard lock(mutex_);
        if (marks) events_->give_back(std::exchange(tail_, marks->start));
        return result;
    }
    const auto count = end_->add_launch();
    if (marks && loads) marks->idle += Clock::now() - began;
    if (loads) kernel->loaded = true;

    if (marks) marks->end = events_->record(handle_);
    if (marks && marks->end == nullptr) {
        events_->give_back(marks->start);
        marks.reset();
    }
    const bool may_be_gate = launch.blocks == 1 && launch.threads == 1 && !kernel->ends_unaided;
    note_launched(kernel, count, marks != nullptr, may_be_gate, pass.soonest_end);
    note_own_launch(launch.stream, pass);
    const bool unmeasured = to_time && !marks;
    pass.submitted(fence_of(std::move(marks)));

    keep_ahead_of_drivers_exit();
    if (unmeasured && events_->is_open())
        card_.governor().warn("the driver refused an event, so a launch was not measured");
    return Result::success;
}

bool LaunchStream::begins_long_wait(CUstream stream) {
    if (stream != own_launches.last_stream) return false;
    const Time now = Clock::now();
    own_launches.head_start.returns(now);
    own_launches.head_start.forget();
    return own_launches.soonest_end > now + times::quiet;
}

void LaunchStream::doze() {
    const InCall until_it_returns(*this);
    card_.pacer().stream_ends(*this);
    card_.pacer().wait_for_burst(own_launches.soonest_end - times::most_oversleep);
}

bool LaunchStream::is_crowded() const {
    return fences_held_ >= most_fences;
}

Fence LaunchStream::fence_of(std::unique_ptr<Marks> marks) {
    if (marks) ++fences_held_;
    return {marks.release()};
}

Pacer::Pass LaunchStream::admit(const Work& work) {
    // Launches that cannot be measured pass a gate only once it is overdue, like any other kernel.
    const Gate gate = is_crowded() ? Gate() : shut_gate();
    bool waited = false;
    bool overdue = false;
    const auto patience = [&](Pacer::Obstacle obstacle, Time now) {
        if (obstacle == Pacer::Obstacle::turn) return true;
        waited = true;
        overdue = obstacle == Pacer::Obstacle::straggler;
        if (!overdue) return now < gate.deadline;
        // A kernel that is launched again is more likely long than waiting, and all its launches
        // would get in before the first was charged.
        if (work.model.get() != last_in_turn_ || work.model->waits_for_others || work.cut)
            return false;
        if (repeats_wait_until_.load() == never)
            repeats_wait_until_ = now + times::longest_expected;
        return now < std::min(repeats_wait_until_.load(), gate.deadline);
    };
    Pacer::Pass pass = card_.pacer().admit(work, std::cref(patience));
    if (pass.verdict == Pacer::Pass::Verdict::cut) return pass;
    if (pass.verdict == Pacer::Pass::Verdict::go) {
        if (waited && gate.kernel && !shut_gate().kernel) gate.kernel->ends_unaided = true;
        const bool alone = fences_held_ == 0 || last_in_turn_ == work.model.get();
        last_in_turn_.store(alone ? work.model.get() : nullptr, std::memory_order_relaxed);
        repeats_wait_until_.store(never, std::memory_order_relaxed);
        sparing_.store(false, std::memory_order_relaxed);
        return pass;
    }
    if (overdue) {
        card_.governor().warn(
            "launches were not kept to bursts, because work ahead of them was long overdue");
    }
    sparing_ = is_crowded();
    return card_.pacer().admit_loose(work);
}

// The gate, unless it has ended.
LaunchStream::Gate LaunchStream::shut_gate() {
    const std::lock_guard lock(mutex_);
    if (gate_.kernel && events_->has_ended(gate_.end))
        events_->give_back(std::exchange(gate_, {}).end);
    return gate_;
}

void LaunchStream::note_launched(const std::shared_ptr<Kernel>& kernel, StreamEnd::Count count,
                                 bool timed, bool may_be_gate, Time soonest_end) {
    if (timed) end_->close_up_to(count);
    const bool fenced = !timed && !sparing_ && kernel->to_fence > 0 && kernel->to_fence-- > 0;
    CUevent tail = fenced ? events_->record(handle_) : nullptr;
    const auto gate_can_move = [this] {
        const std::lock_guard lock(mutex_);
        return gate_.moves < most_gate_moves;
    };
    CUevent gate_end =
        may_be_gate && !sparing_ && gate_can_move() ? events_->record(handle_) : nullptr;

    const std::lock_guard lock(mutex_);
    if (last_ != kernel) last_ = kernel;
    events_->give_back(std::exchange(tail_, tail));
    before_tail_ = count;
    if (gate_end != nullptr) {
        events_->give_back(gate_.end);
        const Time deadline = std::max(Clock::now(), soonest_end_) + patience_at_gate;
        gate_ = {kernel, gate_end, std::min(gate_.deadline, deadline), gate_.moves + 1};
    }
    soonest_end_ = soonest_end;
}

Fence LaunchStream::mark() {
    std::unique_lock lock(mutex_);
    CUevent end = std::exchange(tail_, nullptr);
    if (end == nullptr && sparing_) return {};
    if (end == nullptr && in_call != this) {
        // The program has paused here, or gone on in another stream, and is likely to again.
        if (last_) last_->to_fence = launches_to_fence;
        return {};
    }
    const auto count = before_tail_;
    lock.unlock();
    if (end == nullptr) end = events_->record(handle_);
    if (end == nullptr) return {};
    std::unique_ptr<Marks> marks(new (std::nothrow) Marks{nullptr, end});
    if (marks) end_->close_up_to(count);
    return fence_of(std::move(marks));
}

Fence LaunchStream::mark_others() {
    const auto look = [this] { return driver.cuStreamQuery(handle_); };
    return beside_captures(look) == Result::success ? mark() : Fence();
}

bool LaunchStream::has_ended(Fence fence) {
    return events_->has_ended(marks_of(fence).end);
}

std::optional<DeviceSpan> LaunchStream::span_of(Fence fence) {
    const Marks& marks = marks_of(fence);
    const auto start = events_->time_of(marks.start != nullptr ? marks.start : marks.end);
    const auto end = marks.start != nullptr ? events_->time_of(marks.end) : start;
    if (!start || !end || *end < *start) return std::nullopt;
    return DeviceSpan{std::max(*start, std::min(*start + marks.idle, *end - 1us)), *end};
}

void LaunchStream::release(Fence fence) {
    const std::unique_ptr<Marks> marks(&marks_of(fence));
    events_->give_back(marks->start);
    events_->give_back(marks->end);
    --fences_held_;
}

}  // namespace clsplit::partition::cuda
