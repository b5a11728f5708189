// Runs one Catch2 program once for each driver and setting, each time in a process of its own in
// which the native platform stands beside clsplit's. Link test_suite and write:
//
//   int main(int argc, char** argv) {
//       return test::run_suite(argc, argv, {.settings = {{"paced", "time = '50%'"}}});
//   }
//
// CLSPLIT_TEST_DRIVER (drivers.hpp) and CLSPLIT_TEST_SETTING, lists separated by commas, narrow it.
#pragma once

#include <string>
#include <vector>

#include "tests/support/sandbox.hpp"
#include "tests/support/session.hpp"

namespace clsplit::test {

struct Setting {
    std::string name;
    std::string config;  // the file's text
    Environment environment = {};
    std::string filter = {};  // Catch2's test specification, unless the first argument is one
};

struct Suite {
    std::vector<std::string> drivers = {"pocl", "rusticl", "clover", "oclgrind", "extra"};
    std::vector<Setting> settings;
    std::chrono::milliseconds timeout = std::chrono::minutes(10);  // for each process
};

// The exit code when no driver was there to run on.
inline constexpr int all_skipped = 77;

int run_suite(int argc, char** argv, const Suite& suite);

// Whether this is one of the processes that run_suite() starts.
bool inside_suite();

// Inside a test case: what this process was started for.
Driver current_driver();
std::string current_setting();

}  // namespace clsplit::test
