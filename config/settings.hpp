#pragma once

#include <string>

#include "config/limits.hpp"

namespace clsplit::config {

// What a [[device]] rule can match. Unknown facts are empty.
struct DeviceFacts {
    std::string name;
    std::string pci;
    std::string uuid;
};

// What an [[app]] rule can match. Unknown facts are empty.
struct ProgramFacts {
    std::string executable;  // the whole path
    std::string boinc_project;
    std::string boinc_app;
};

// Defaults, files and flags together. Immutable.
class Settings {
public:
    Limits limits_for(const DeviceFacts& device, const ProgramFacts& program) const;
    bool keep_platform_name() const;
};

}  // namespace clsplit::config
