#pragma once

#include "partition/cuda/cutting/modules.hpp"

namespace clsplit::partition::cuda {

// Sends one plain launch as its twin's pieces, from the program's thread and into its stream.
class CutLaunch {
public:
    CutLaunch(LaunchStream& stream, const Launch& launch, const std::shared_ptr<Kernel>& kernel,
              Work work)
        : stream_(stream),
          card_(stream.card()),
          launch_(launch),
          kernel_(kernel),
          work_(std::move(work)) {}

    // The answer for the program, or nothing if none of the launch has run.
    std::optional<Result> run();
    std::string_view why_whole() const { return why_whole_; }

private:
    void find_twin();
    bool claims_card();
    bool card_comes_to_rest();
    Result send_pieces();
    bool blocks_are_too_long(std::uint64_t row) const;
    void go_on_in_parts(unsigned parts, std::uint64_t row);
    std::uint64_t left() const { return launch_.blocks * work_.cut->parts - sent_; }
    Result send(std::uint64_t count);
    Result answer_for(Result later_piece) const;

    LaunchStream& stream_;
    Card& card_;
    const Launch& launch_;
    const std::shared_ptr<Kernel>& kernel_;
    Work work_;

    std::shared_ptr<Routine> routine_;
    std::shared_ptr<Twin> twin_;
    std::optional<StreamOrder::Claim> claim_;
    std::uint64_t blocks_an_sm_ = 1;
    std::uint64_t sent_ = 0;  // in parts, like left()
    std::string why_whole_;
};

}  // namespace clsplit::partition::cuda
