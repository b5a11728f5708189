#include "partition/mask.hpp"

namespace clsplit::partition {

void apply_masks(const config::Settings&, const config::ProgramFacts&) {}

std::optional<std::string> mask_obstacle(const RealDevice&, unsigned) {
    return "no mask was set";
}

std::optional<std::string> mask_failure(const RealDevice& device, unsigned units) {
    return mask_obstacle(device, units);
}

}  // namespace clsplit::partition
