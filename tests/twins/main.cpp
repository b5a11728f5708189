#include "os/environment.hpp"
#include "tests/support/suite.hpp"
#include "tests/twins/trial.hpp"

int main(int argc, char** argv) {
    using namespace clsplit;
    os::set_variable("CLSPLIT_LOG", test::log_path());

    const std::string bursts = "burst = '5ms'\n";
    test::Suite suite{.drivers = {"rusticl", "oclgrind", "pocl", "extra"},
                      .settings = {{"cut", bursts, {{"CLSPLIT_FORCE_CUT", "3"}}},
                                   {"planned", "burst = '1ms'\ntime = '25%'", {}, "[planned]"},
                                   {"roomy", "burst = '60s'", {}, "[roomy]"},
                                   {"live", "burst = '1ms'\ntime = '1%'", {}, "[live]"}}};
    if (os::variable("CLSPLIT_TEST_DRIVER") == "nvidia") {
        const std::string pinned = bursts + "compute_units = '25%'\nmethod = 'pin'";
        suite.settings.push_back({"pinned", pinned, {{"CLSPLIT_FORCE_CUT", "2"}}});
        suite.settings.push_back(
            {"source", bursts, {{"CLSPLIT_FORCE_CUT", "7"}, {"CLSPLIT_TWINS", "source"}}});
    }
    return test::run_suite(argc, argv, suite);
}
