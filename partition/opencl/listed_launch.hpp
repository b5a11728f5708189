#pragma once

#include "partition/opencl/listed_command.hpp"
#include "partition/twins/common/rules.hpp"

namespace clsplit::partition {

// A launch with the arguments that it had at its enqueue. It runs whole, or as its twin's pieces.
class ListedLaunch final : public ListedCommand {
public:
    ListedLaunch(Lane& lane, const Command& command, const Launch& launch);

private:
    cl_int run(const Front& front) override;
    // Nothing, where the launch must run whole after all.
    std::optional<cl_int> run_twin(const Front& front, Work work);
    cl_int run_pieces(const Front& front, Work& work, const Geometry& shape);
    cl_int run_whole(Pacer::Pass& pass);
    void finish(Pacer::Pass& pass, VendorEvent last, ListedEvent::EarlierPieces earlier);

    // A program that has seen the launch end may rebuild, which drivers refuse while any of its
    // kernels is alive. So all this goes before the event can end.
    struct Kept {
        std::shared_ptr<PacedKernel> kernel;
        dispatch::Owned<cl_program> program;
        KeptObjects objects;
        std::unique_ptr<KernelTwin> twin;
    };

    std::optional<Kept> kept_;
    const std::shared_ptr<KernelModel> model_;
    const Geometry geometry_;
    const Arguments arguments_;
    std::string why_whole_;
    cl_int twins_refusal_ = CL_SUCCESS;
};

}  // namespace clsplit::partition
