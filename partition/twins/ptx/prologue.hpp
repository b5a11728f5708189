// The PTX that a twin runs before the program's own.
#pragma once

#include <string>

#include "partition/twins/ptx/rewrite.hpp"
#include "partition/twins/ptx/usage.hpp"

namespace clsplit::partition::ptx {

// Every added name starts with this, after any % or $.
inline constexpr std::string_view name_prefix = "clsplit_";

// The register that holds a grid value, and the parameter that brings it to a helper function.
std::string grid_register(std::size_t value);
std::string grid_parameter(std::size_t value);

std::string kernel_parameters(const Module& module, Form form);
std::string kernel_prologue(const Module& module, const Function& kernel, const Usage& usage,
                            Form form, Groups groups);
std::string helper_prologue(GridValues values);

}  // namespace clsplit::partition::ptx
