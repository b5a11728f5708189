#include "tests/support/suite.hpp"

#include <algorithm>
#include <iostream>

#include "os/environment.hpp"
#include "tests/support/cl.hpp"
#include "tests/support/paths.hpp"

namespace clsplit::test {
namespace {

// Set in the processes that run the test cases.
constexpr const char* inside_variable = "CLSPLIT_TEST_INSIDE";

int run_one(std::vector<std::string> arguments, const Suite& suite, const Driver& driver,
            const Setting& setting) {
    const bool names_tests = arguments.size() > 1 && !arguments[1].starts_with('-');
    if (!names_tests && !setting.filter.empty())
        arguments.insert(arguments.begin() + 1, setting.filter);
    const Sandbox sandbox({driver}, setting.config);
    const Environment identity{{inside_variable, "1"},
                               {"CLSPLIT_TEST_DRIVER", driver.name},
                               {"CLSPLIT_TEST_SETTING", setting.name}};
    const Outcome outcome =
        run({.arguments = arguments,
             .environment = sandbox.environment(Shown::both) + setting.environment + identity,
             .timeout = suite.timeout,
             .capture = false});
    if (outcome.timed_out) std::cout << "timed out" << std::endl;
    return outcome.status;
}

bool native_device_exists() {
    const auto all = platforms();
    return std::any_of(all.begin(), all.end(), [](cl_platform_id platform) {
        return !is_clsplit(platform) && !devices(platform).empty();
    });
}

}  // namespace

int run_suite(int argc, char** argv, const Suite& suite) {
    if (inside_suite()) {
        return native_device_exists() ? run_catch(argc, argv) : all_skipped;
    }
    std::vector<std::string> arguments(argv, argv + argc);
    arguments[0] = own_path();
    const auto asked = listed_in("CLSPLIT_TEST_SETTING", ',');

    bool ran = false;
    std::string failures;
    for (const std::string& name : chosen_drivers(suite.drivers)) {
        const auto driver = find_driver(name);
        for (const Setting& setting : suite.settings) {
            if (!asked.empty() && std::count(asked.begin(), asked.end(), setting.name) == 0) {
                continue;
            }
            const std::string title = name + ", " + setting.name;
            std::cout << "== " << title << std::endl;
            const int status = driver ? run_one(arguments, suite, *driver, setting) : all_skipped;
            if (status == all_skipped) {
                std::cout << "SKIPPED: the driver is not installed or has no device" << std::endl;
                break;
            }
            ran = true;
            if (status != 0) {
                failures += "FAILED: " + title + " (status " + std::to_string(status) + ")\n";
            }
        }
    }
    std::cout << failures;
    if (!failures.empty()) return 1;
    return ran ? 0 : all_skipped;
}

bool inside_suite() {
    return os::variable(inside_variable).has_value();
}

Driver current_driver() {
    return find_driver(os::variable("CLSPLIT_TEST_DRIVER").value_or("")).value();
}

std::string current_setting() {
    return os::variable("CLSPLIT_TEST_SETTING").value_or("");
}

}  // namespace clsplit::test
