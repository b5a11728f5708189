// How a test steers the failing vendor.
#pragma once

#include <map>
#include <string>

namespace clsplit::test {

struct Failure {
    enum class Kind {
        refusal,      // this one call does nothing, and returns an error
        lost_device,  // so does every call from then on
        dead_launch,  // the launch is taken and never runs, as only its event tells
    };

    Kind kind = Kind::refusal;
    std::string function;     // empty for any
    unsigned occurrence = 0;  // of that function's calls, from 1; 0 for none
};

struct FailureReport {
    bool happened = false;
    std::map<std::string, unsigned> calls;
};

// Exported as "plan_failure". It reports on the time since the last plan.
using PlanFailure = void(const Failure* next, FailureReport* last);

}  // namespace clsplit::test
