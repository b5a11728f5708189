// One measurement of one limit, made in a process of its own: the driver takes its limits as it
// starts, and a driver that hangs must not take doctor with it.
#pragma once

#include <string>

namespace clsplit::cli {

// Holds the platform's and the device's place in the survey, as "0 1".
inline constexpr const char* trial_variable = "CLSPLIT_TRIAL";
// What precedes the trial's JSON, since drivers write to stdout too.
inline constexpr std::string_view trial_heading = "\nclsplit trial: ";

// Runs a kernel natively, then under the limits in the environment, and prints what it saw. Throws
// std::runtime_error.
void print_trial(const std::string& place);

}  // namespace clsplit::cli
