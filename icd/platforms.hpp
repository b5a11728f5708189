#pragma once

#include "icd/wrappers.hpp"

namespace clsplit::icd {

// One virtual platform for each real one. The first call reads the settings and loads the drivers.
const std::vector<cl_platform_id>& platforms();

}  // namespace clsplit::icd
