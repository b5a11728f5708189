#pragma once

#include <thread>

#include "os/thread.hpp"

namespace clsplit::partition {

// The clock, the sleeps and the thread that a pacer runs on. Tests put made-up ones in their place.
class Host {
public:
    virtual ~Host() = default;

    virtual Time now() { return Clock::now(); }
    virtual void sleep_until(os::Alarm& alarm, Time deadline) { alarm.sleep_until(deadline); }
    virtual void yield() { std::this_thread::yield(); }
    virtual void start_thread(std::function<void()> body) {
        os::start_thread("clsplit-pacer", std::move(body));
    }
};

}  // namespace clsplit::partition
