// Which of a vendor's extensions a program may see. Extension functions bypass the loader and take
// handles, so one that clsplit does not wrap would hand a wrapper to the vendor.
#pragma once

#include <string>
#include <vector>

#include "dispatch/opencl.hpp"

namespace clsplit::icd {

std::string allowed_extensions(const std::string& names);
std::vector<cl_name_version> allowed_extensions(std::vector<cl_name_version> extensions);

}  // namespace clsplit::icd
