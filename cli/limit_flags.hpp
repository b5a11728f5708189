// The flags that set limits, and what commands say of the settings that result.
#pragma once

#include "cli/command.hpp"
#include "config/sources.hpp"
#include "partition/survey.hpp"

namespace clsplit::cli {

inline const Parameter config_flag{"--config", "Read FILE in place of the usual two files", "FILE"};

// One for each option that is a flag, and --config.
std::vector<Parameter> limit_flags();

// Puts those flags in the environment, where load_settings() and the library find them. Throws
// config::Error.
void export_limit_flags(const Arguments& arguments);

// The plan's errors for `device`, each at the place that set the option at fault.
std::vector<config::Error> placed_errors(const partition::SurveyedDevice& device,
                                         const config::Settings& settings,
                                         const config::ProgramFacts& program);

// Its name, with its address where it has one.
std::string label_of(const partition::RealDevice& device);

// "2 of 8 units by subdevice", with the share where time makes up a part of it.
std::string summary_of(const partition::SlicePlan& slice, const partition::RealDevice& device);

}  // namespace clsplit::cli
