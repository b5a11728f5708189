#pragma once

#include <atomic>

#include "partition/core/host.hpp"

namespace clsplit::partition {

// Keeps one device's enqueues, flushes and waits from meeting in the driver. Once two have met,
// NVIDIA's OpenCL (580) keeps a thread of its own spinning for up to seconds, even while the GPU
// idles. Queries do no harm. Only CPU time depends on it, so every wait for it is bounded, and a
// thread that cannot have it goes on without.
class Turnstile {
public:
    enum class Call {
        none,
        brief,
        blocking,  // nobody waits for the turnstile meanwhile
    };

    class Hold {
    public:
        Hold(Turnstile& turnstile, Call call, bool waits = true);
        Hold(const Hold&) = delete;
        Hold& operator=(const Hold&) = delete;
        ~Hold();

        // Whether this thread's call will meet no other.
        explicit operator bool() const { return alone_; }

    private:
        Turnstile* taken_ = nullptr;
        bool alone_ = true;
    };

    explicit Turnstile(Host& host) : host_(host) {}

private:
    Host& host_;
    std::atomic<Call> current_{Call::none};
};

}  // namespace clsplit::partition
