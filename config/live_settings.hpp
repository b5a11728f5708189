#pragma once

#include "config/settings.hpp"

namespace clsplit::config {

// The settings of the program that the library is loaded into. A broken file never throws here: it
// costs one line on stderr, and the last good settings stand. For one thread at a time.
class LiveSettings {
public:
    LiveSettings();

    const Settings& current() const;
    const ProgramFacts& program() const;

    // Reads the files again if they have changed, and says whether the settings did.
    bool refresh();
};

}  // namespace clsplit::config
