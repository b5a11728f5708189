#pragma once

#include "partition/twins/ptx/module.hpp"

namespace clsplit::partition::ptx {

// False when the function reads its place in the grid only to form global ids, sizes and offsets.
bool sees_local_size(const Function& function);

}  // namespace clsplit::partition::ptx
