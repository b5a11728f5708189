#include "partition/twins/twins.hpp"

namespace clsplit::partition {

struct ProgramTwins::State {};

ProgramTwins::ProgramTwins(const dispatch::Vendor&, cl_context, cl_program) {}
ProgramTwins::~ProgramTwins() = default;

void ProgramTwins::made_from_source(std::string) {}
void ProgramTwins::made_from_binary(const RealDevice&, std::span<const unsigned char>) {}
void ProgramTwins::linked(std::span<const TwinTarget>, std::span<const ProgramTwins* const>,
                          std::string_view) {}
void ProgramTwins::built(std::span<const TwinTarget>, std::string_view) {}
void ProgramTwins::compiled(std::span<const TwinTarget>, std::span<const Header>,
                            std::string_view) {}
void ProgramTwins::binary_read(const RealDevice&, std::span<const unsigned char>) {}

TwinOutcome ProgramTwins::twin_of(const TwinTarget&, const std::string&, std::optional<UnitRange>) {
    return {nullptr, "this driver's kernels cannot be rewritten"};
}

}  // namespace clsplit::partition
