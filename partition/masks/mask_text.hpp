// The syntax of HSA_CU_MASK, as ROCR-Runtime reads it in core/util/flag.cpp.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace clsplit::partition {

// The CUs that are switched on, by GPU number. A GPU that is left out has them all.
using CuMasks = std::map<unsigned, std::set<unsigned>>;

// Like ROCm, it keeps what comes before the first mistake.
CuMasks parse_cu_masks(std::string_view text);

std::string cu_masks_text(const CuMasks& masks);  // 0:0-7;1:0-3,8-11

}  // namespace clsplit::partition
