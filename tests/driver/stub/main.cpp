#include "os/environment.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/suite.hpp"

int main(int argc, char** argv) {
    using namespace clsplit::test;
    const TemporaryFolder folder;
    if (!inside_suite()) {
        const auto icd =
            folder.write("stub.icd", built_library("libstub_vendor.so").string() + '\n');
        clsplit::os::set_variable("CLSPLIT_TEST_DRIVER", icd);
    }
    const auto playing = [](const char* kind) { return Environment{{"STUB_VENDOR", kind}}; };
    const char* unpaced = "burst = 'off'";
    return run_suite(argc, argv,
                     {.settings = {
                          {"plain", unpaced, playing("3.0"), "[slots]"},
                          {"paced", "time = '50%'", playing("3.0"), "[slots],[hints]"},
                          {"icd2", unpaced, playing("icd2"), "[slots]"},
                          {"1.1", unpaced, playing("1.1"), "[short]"},
                          {"hints", "", playing("hints"), "[hints]"},
                          {"twice", "", playing("twice"), "[twice]"},
                          {"folded", "compute_units = [4, 8]", playing("3.0"), "[folded]"},
                      }});
}
