#include "tests/support/session.hpp"

#include <iostream>

#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

namespace clsplit::test {

int run_catch(int argc, char** argv) {
    return Catch::Session().run(argc, argv);
}

void report_skip(const std::string& reason) {
    std::cout << "SKIPPED: " << Catch::getResultCapture().getCurrentTestName() << ": " << reason
              << std::endl;
}

}  // namespace clsplit::test
