// The parts of Catch2 that are compiled once.
#pragma once

#include <string>

namespace clsplit::test {

// Runs the test cases in this process.
int run_catch(int argc, char** argv);

// Says that the running test case leaves something out, and why. The caller then returns.
void report_skip(const std::string& reason);

}  // namespace clsplit::test
