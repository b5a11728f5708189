#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/error.hpp"
#include "config/facts.hpp"
#include "config/options.hpp"

namespace clsplit::config {

// One option given a value that it accepts.
struct Assignment {
    // Throws Error at `position` when the option does not accept `value`.
    Assignment(const Option& option, std::string_view value, Position position);

    const Option* option;
    std::string value;
    Position position;
};

// Values, and the devices or programs that they are for.
struct Rule {
    enum class Kind {
        top_level,
        device,
        app,
        flags,
        stand_in  // for a broken file: it lowers `time` and never raises it
    };

    Kind kind = Kind::top_level;
    Position position{};
    // Patterns. Those that are not empty must all fit.
    std::string match{};
    std::string boinc_project{};
    std::string boinc_app{};
    std::vector<Assignment> assignments{};

    bool applies_to(const DeviceFacts& device, const ProgramFacts& program) const;
    const Assignment* assignment_of(const Option& option) const;

    std::string title() const;  // [[app]] match = "hashcat*"
};

// Whether all of `text` fits `pattern`, where * is any run of letters and ? any one, in either
// case.
bool fits(std::string_view pattern, std::string_view text);

}  // namespace clsplit::config
