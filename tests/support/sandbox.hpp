#pragma once

#include <string_view>

#include "tests/support/drivers.hpp"

namespace clsplit::test {

// Which platforms the loader shows.
enum class Shown { native, clsplit, both };

// A machine of a test's own: chosen drivers, a configuration, and a private cache and shared state.
class Sandbox {
public:
    explicit Sandbox(const std::vector<Driver>& drivers, std::string_view config = "");

    // For a child process. Shown::native also suits `clsplit run` and the other commands.
    Environment environment(Shown shown) const;

    // Replaces the configuration file as an editor would.
    void configure(std::string_view config) const;

    std::filesystem::path config_file() const { return folder_ / "config.toml"; }
    const TemporaryFolder& folder() const { return folder_; }

private:
    TemporaryFolder folder_;
    Environment needs_;
};

}  // namespace clsplit::test
