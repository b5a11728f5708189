#include "partition/opencl/listed_launch.hpp"

#include <utility>

#include "os/log.hpp"
#include "partition/twins/ptx/rows.hpp"

namespace clsplit::partition {
namespace {

cl_int enqueue_barrier(const dispatch::Vendor& vendor, cl_command_queue queue, cl_event after) {
    return dispatch::present(vendor.clEnqueueBarrierWithWaitList)
               ? vendor.clEnqueueBarrierWithWaitList(queue, 1, &after, nullptr)
               : vendor.clEnqueueWaitForEvents(queue, 1, &after);
}

}  // namespace

ListedLaunch::ListedLaunch(Lane& lane, const Command& command, const Launch& launch)
    : ListedCommand(lane, command, CL_COMMAND_NDRANGE_KERNEL),
      kept_({launch.kernel,
             dispatch::Owned<cl_program>::retained(lane.vendor_, launch.kernel->program()),
             KeptObjects(lane.vendor_, launch.arguments), nullptr}),
      model_(launch.kernel->model()),
      geometry_(launch.geometry),
      arguments_(launch.arguments) {}

cl_int ListedLaunch::run(const Front& front) {
    Slice& slice = lane_->slice_;
    const bool free = outwait_gated(front);
    Work work = lane_->work_of(model_, geometry_);
    work.delayed_until = std::max(work.delayed_until, delayed_until_);

    if (!slice.always_uses_twins()) {
        work.may_cut = geometry_.groups() > slice.cores_in_use(false);
        Pacer::Pass pass = lane_->admit(work, front, !free, true);
        if (pass.too_long && !work.may_cut) why_whole_ = too_few_groups;
        if (pass.verdict == Pacer::Pass::Verdict::go) return run_whole(pass);
    }
    if (free) {
        if (const auto status = run_twin(front, work)) return *status;
    }
    work.may_cut = false;
    Pacer::Pass pass = lane_->admit(work, front, !free, true);
    return run_whole(pass);
}

std::optional<cl_int> ListedLaunch::run_twin(const Front& front, Work work) {
    PacedKernel& kernel = *kept_->kernel;
    front.sit_out_exit();
    kept_->twin = kernel.borrow_twin();
    Geometry shape = geometry_;
    const auto refusal = kept_->twin ? kept_->twin->refusal(shape) : *kernel.why_no_twin();
    why_whole_ = refusal.value_or("");
    if (refusal || !outwait_all(front)) return std::nullopt;

    twins_refusal_ = arguments_.apply(lane_->vendor_, kept_->twin->kernel());
    if (twins_refusal_ != CL_SUCCESS) return std::nullopt;
    const bool pinned = lane_->slice_.method() == config::Method::pin;
    work.weight = lane_->slice_.weight(shape.groups(), pinned);
    work.exclusive = pinned;
    work.delayed_until = {};
    lane_->outwait_visits();
    const cl_int status = run_pieces(front, work, shape);
    return twins_refusal_ == CL_SUCCESS ? std::optional(status) : std::nullopt;
}

cl_int ListedLaunch::run_pieces(const Front& front, Work& work, const Geometry& shape) {
    Slice& slice = lane_->slice_;
    const dispatch::Vendor& vendor = lane_->vendor_;
    const std::uint64_t groups = shape.groups();
    std::uint64_t row = slice.cores_in_use(work.exclusive);
    if (slice.real().is_gpu) row *= shape.groups_to_fill_gpu_core();
    if (slice.forced_pieces() != 0) row = 1;
    const auto begin_cut = [&] { work.cut = Cut::of(groups, row, slice.forced_pieces()); };
    // A pinned launch may be short enough to go in one.
    work.may_cut = true;
    if (!work.exclusive || slice.forced_pieces() != 0) begin_cut();

    VendorEvent piece;
    ListedEvent::EarlierPieces earlier{};
    for (std::uint64_t next = 0;;) {
        const Duration spent_before = work.cut ? work.cut->spent.load() : Duration::zero();
        Pacer::Pass pass = lane_->admit(work, front, false, true);
        if (pass.verdict == Pacer::Pass::Verdict::cut) {
            begin_cut();
            continue;
        }
        if (work.exclusive && work.cut &&
            work.cut->spent.load() - spent_before > ptx::pinning_patience) {
            slice.governor().warn(kept_->kernel->name() + ptx::may_have_left_sms);
        }
        cl_int status = piece ? status_of(vendor, piece.get()) : CL_COMPLETE;
        if (status > CL_COMPLETE) {
            status = work.stream->in_order() ? CL_SUCCESS : lane_->apart([&] {
                return enqueue_barrier(vendor, queue_->get(), piece.get());
            });
        }
        if (status != CL_SUCCESS) return status;

        const GroupRange range{next, work.cut ? std::min(groups - next, pass.rows * row) : groups};
        cl_event made = nullptr;
        status =
            lane_->apart([&] { return kept_->twin->enqueue(queue_->get(), shape, range, &made); });
        if (status != CL_SUCCESS) return next == 0 ? twins_refusal_ = status : status;
        earlier.in_flight = {std::exchange(piece, {vendor, made}), std::move(earlier.in_flight[0])};
        next += range.count;
        if (next == groups) {
            if (range.first != 0 && kept_->kernel->first_cut()) {
                os::log("cut " + kept_->kernel->name() + " into " +
                        std::to_string(work.cut->pieces) + " pieces");
            }
            earlier.took = pass.earlier_pieces;
            for (auto ended = pass.pieces_in_flight; ended < earlier.in_flight.size(); ++ended)
                earlier.in_flight[ended] = {};
            finish(pass, std::move(piece), std::move(earlier));
            return CL_SUCCESS;
        }
        work.cut->rows_left -= pass.rows;
        if (range.first == 0) event_->began(piece);
        lane_->hand_in(pass, piece);
        keep_ahead_of_drivers_exit();
    }
}

cl_int ListedLaunch::run_whole(Pacer::Pass& pass) {
    PacedKernel& kernel = *kept_->kernel;
    cl_event made = nullptr;
    const cl_int status = lane_->apart(
        [&] { return kernel.enqueue_whole(queue_->get(), geometry_, arguments_, waits_, &made); });
    if (status != CL_SUCCESS) return status;
    VendorEvent event(lane_->vendor_, made);
    // Had the original been refused too, the launch would be at fault, and not the twin.
    if (twins_refusal_ != CL_SUCCESS) {
        why_whole_ = "the driver refused its twin with error " + std::to_string(twins_refusal_);
        kernel.drop_twin(why_whole_);
    }
    if (!why_whole_.empty()) lane_->slice_.governor().note_whole_launch(kernel.name(), why_whole_);
    finish(pass, std::move(event), {});
    return CL_SUCCESS;
}

void ListedLaunch::finish(Pacer::Pass& pass, VendorEvent last, ListedEvent::EarlierPieces earlier) {
    if (kept_->twin) kept_->kernel->give_back(std::move(kept_->twin), arguments_);
    // Clover 22.3 keeps neither the kernel nor the buffers of a launch.
    if (!lane_->quirks_.single_threaded) kept_.reset();
    const bool gated = is_gated();
    if (gated) lane_->gated_ = true;
    event_->submitted({last, gated, pass.soonest_end}, std::move(earlier));
    lane_->hand_in(pass, std::move(last));
    lane_->stream_->flush();
    keep_ahead_of_drivers_exit();
}

}  // namespace clsplit::partition
