#include "partition/cuda/cutting/cut_launch.hpp"

#include "os/environment.hpp"
#include "os/log.hpp"

namespace clsplit::partition::cuda {
namespace {

// Shared memory may leave room for fewer than would use all its lanes.
std::uint64_t blocks_to_fill_sm(Opaque function, const KernelCall& call) {
    const Geometry block{.local = {call.block.x, call.block.y, call.block.z}};
    const unsigned room = room_on_an_sm(function, call);
    if (room == 0 || block.group_size() == 0) throw NoTwin("its sizes are not valid");
    return std::min<std::uint64_t>(block.groups_to_fill_gpu_core(), room);
}

}  // namespace

std::optional<Result> CutLaunch::run() try {
    // Pieces would queue behind it, and loading a twin could wait for it.
    if (has_unseen_work) throw NoTwin("the program's streams may wait for the host");
    find_twin();
    twin_->check(*launch_.plain);
    const bool asked_for = twin_->is_pinned() || card_.forced_pieces() != 0 ||
                           card_.governor().burst_setting().kind == BurstSetting::Kind::fixed;
    if (!asked_for && !card_.is_worth_cutting(*kernel_))
        throw NoTwin(
            "cutting it would keep the program from other work; set `burst` to cut anyway");

    if (!claims_card()) throw NoTwin("another thread was waiting for the card");
    twin_->prepare(*launch_.plain, launch_.stream, routine_->cache_config);
    Result result = Result::success;
    try {
        result = send_pieces();
    } catch (const std::exception&) {
        // The blocks that have run must not run again.
        if (sent_ == 0) throw;
        if (left() != 0) result = send(left());
    }
    if (sent_ != 0) return answer_for(result);
    throw NoTwin("the driver refused its twin with error " +
                 std::to_string(static_cast<int>(result)));
} catch (const NoTwin& reason) {
    claim_.reset();
    why_whole_ = reason.what();
    return std::nullopt;
}

void CutLaunch::find_twin() {
    if (current_context() != stream_.events_->context())
        throw NoTwin("its stream belongs to another context");
    const auto found = Modules::instance().find(launch_.what);
    routine_ = found.routine;
    if (!routine_)
        throw NoTwin("clsplit did not see it loaded, as with CUDA 11's runtime or older");

    Opaque function = launch_.what;
    const auto in_this_context = [&] {
        return driver.cuKernelGetFunction(&function, launch_.what);
    };
    if (!found.is_function && beside_captures(in_this_context) != Result::success)
        throw NoTwin("the driver would not load it");
    blocks_an_sm_ = blocks_to_fill_sm(function, *launch_.plain);
    const bool is_one_row = launch_.blocks <= card_.units() * blocks_an_sm_;
    if (is_one_row && !card_.pins() && card_.forced_pieces() == 0)
        throw NoTwin("all its blocks run at once, so no piece would be shorter");
    twin_ =
        routine_->twin(card_, function, *launch_.plain, [this] { return card_comes_to_rest(); });
    if (!twin_)
        throw NoTwin("its twin is not loaded while other work may be waiting for the program");
}

bool CutLaunch::claims_card() {
    if (!claim_) claim_.emplace(card_.order(), launch_.stream);
    return static_cast<bool>(*claim_);
}

// Loading a module may wait for all work in the context, some of which may wait for this thread.
bool CutLaunch::card_comes_to_rest() {
    if (!claims_card() || has_unseen_work || stream_.shut_gate().kernel) return false;
    Pacer& pacer = card_.pacer();
    pacer.wait_for_burst(never);
    if (pacer.has_overdue_work() || OpenEnds::instance().any_beside(*stream_.end_)) return false;
    const auto look = [this] { return driver.cuStreamQuery(launch_.stream); };
    for (const Time deadline = Clock::now() + times::callers_patience; Clock::now() < deadline;) {
        const Result state = beside_captures(look);
        if (state != Result::not_ready) return state == Result::success;
        pacer.sleep_until(Clock::now() + times::longest_poll);
    }
    return false;
}

Result CutLaunch::send_pieces() {
    const bool pinned = twin_->is_pinned();
    const unsigned units = pinned ? card_.plan().units.count : card_.units();
    const unsigned forced = card_.forced_pieces();
    const std::uint64_t row = forced != 0 ? 1 : units * blocks_an_sm_;
    work_.cut = Cut::of(launch_.blocks, row, forced);
    work_.weight =
        card_.plan().weight(std::min<std::uint64_t>(launch_.blocks, units), card_.units());
    work_.exclusive = pinned;

    const Time began = Clock::now();
    Time end = began;
    std::uint64_t pieces = 0;
    const unsigned most_parts = twin_->most_parts(*launch_.plain);
    while (left() != 0) {
        if (work_.cut->parts != most_parts && (forced != 0 ? sent_ != 0 : blocks_are_too_long(row)))
            go_on_in_parts(most_parts, row);
        const Duration spent_before = work_.cut->spent;
        Pacer::Pass pass = stream_.admit(work_);
        if (pinned && work_.cut->spent.load() - spent_before > ptx::pinning_patience)
            card_.governor().warn(routine_->name + ptx::may_have_left_sms);

        const auto piece = [&] { return send(std::min(left(), pass.rows * row)); };
        const Result result = stream_.submit(launch_, kernel_, pass, std::cref(piece));
        if (result != Result::success) return result;
        work_.cut->rows_left -= pass.rows;
        ++pieces;
        end = std::max(pass.soonest_end, Clock::now());
    }

    card_.long_launch_sent(kernel_, {.end = end, .kept_thread = end - began});
    if ((pieces > 1 || pinned) && !routine_->has_been_cut.exchange(true)) {
        os::log("cut " + routine_->name + " into " + std::to_string(pieces) + " pieces" +
                (pinned ? ", on " + std::to_string(units) + " SMs" : ""));
    }
    return Result::success;
}

// Parts fill an SM less well, so they are only for when something else is kept waiting.
bool CutLaunch::blocks_are_too_long(std::uint64_t row) const {
    Pacer& pacer = card_.pacer();
    if (!pacer.device_is_wanted()) return false;
    const auto cost = pacer.estimate(*work_.model, work_.items);
    const auto rows = static_cast<Duration::rep>((launch_.blocks + row - 1) / row);
    const Duration bearable = std::max(times::late, card_.governor().burst_setting().length);
    return cost && cost->worst / rows > bearable;
}

void CutLaunch::go_on_in_parts(unsigned parts, std::uint64_t row) {
    // The pieces in flight must not teach the planner about rows of another size.
    if (sent_ != 0) card_.pacer().wait_for_burst(never);
    const auto before = work_.cut;
    const auto forced = static_cast<unsigned>(
        before->forced_pieces != 0 ? before->forced_pieces - before->pieces : 0);
    work_.cut = Cut::of(left() * parts, row, forced);
    work_.cut->parts = parts;
    work_.cut->spent = before->spent.load();
    sent_ *= parts;
    if (!routine_->has_been_parted.exchange(true))
        os::log("ran each block of " + routine_->name + " in " + std::to_string(parts) + " parts");
}

Result CutLaunch::send(std::uint64_t count) {
    const Result result =
        twin_->launch(*launch_.plain, launch_.stream, &stream_, {sent_, count}, work_.cut->parts);
    if (result == Result::success) sent_ += count;
    return result;
}

// A fault in a piece lasts, and natively it shows only in the calls after the launch, unless
// launches block. Any other refusal has left blocks unrun, which the program must learn.
Result CutLaunch::answer_for(Result later_piece) const {
    if (later_piece == Result::success || os::variable("CUDA_LAUNCH_BLOCKING") == "1")
        return later_piece;
    const auto look = [this] { return driver.cuStreamQuery(launch_.stream); };
    return beside_captures(look) == later_piece ? Result::success : later_piece;
}

}  // namespace clsplit::partition::cuda
