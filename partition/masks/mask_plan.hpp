#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "partition/masks/topology.hpp"

namespace clsplit::partition {

struct GpuMask {
    AmdGpu gpu;
    unsigned units = 0;    // zero when it gets no mask
    std::string obstacle;  // why not
};

struct MaskPlan {
    std::vector<GpuMask> gpus;
    std::string variable;  // HSA_CU_MASK as it is to be; the user's own when no GPU gets a mask

    // Why `device` is not masked to `units` units, or nothing when it is.
    std::optional<std::string> obstacle_for(const RealDevice& device, unsigned units) const;
};

// `gpus` are those that ROCm will show, in its order. A slice lies within `users_mask`.
MaskPlan plan_masks(const std::vector<AmdGpu>& gpus, const std::string& users_mask,
                    const config::Settings& settings, const config::ProgramFacts& program);

}  // namespace clsplit::partition
