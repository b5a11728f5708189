#include "tests/support/session.hpp"

#include <iostream>
#include <set>

#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

namespace clsplit::test {

int run_catch(int argc, char** argv) {
    return Catch::Session().run(argc, argv);
}

void report_skip(const std::string& reason) {
    static std::set<std::string> reported;
    const std::string line = Catch::getResultCapture().getCurrentTestName() + ": " + reason;
    if (reported.insert(line).second) std::cout << "SKIPPED: " << line << std::endl;
}

}  // namespace clsplit::test
