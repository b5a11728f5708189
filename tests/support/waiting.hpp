#pragma once

#include <chrono>
#include <thread>

namespace clsplit::test {

// Whether `condition` came true in time. The default suits a machine under heavy load.
template <class Condition>
bool eventually(Condition condition, std::chrono::nanoseconds patience = std::chrono::minutes(1)) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!condition()) {
        if (std::chrono::steady_clock::now() >= deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

}  // namespace clsplit::test
