#include "os/thread.hpp"

#include <pthread.h>
#include <sys/prctl.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "os/posix/signals.hpp"

namespace clsplit::os {
namespace {

// Linux lets a timer run 50 us late by default, a tenth of a burst. The sleeper may be one of the
// program's threads, so its own setting comes back afterwards.
class NoTimerSlack {
public:
    NoTimerSlack() { prctl(PR_SET_TIMERSLACK, 1UL); }
    ~NoTimerSlack() { prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(before_)); }

private:
    int before_ = prctl(PR_GET_TIMERSLACK);
};

}  // namespace

void start_thread(const char* name, std::function<void()> body) {
    const SignalsBlocked inherited_by_the_thread;
    std::thread([name, body = std::move(body)] {
        pthread_setname_np(pthread_self(), name);
        body();
    }).detach();
}

struct Alarm::State {
    std::mutex mutex;
    std::condition_variable changed;
    bool rung = false;
};

Alarm::Alarm() : state_(std::make_unique<State>()) {}
Alarm::~Alarm() = default;

void Alarm::ring() {
    {
        const std::lock_guard lock(state_->mutex);
        state_->rung = true;
    }
    state_->changed.notify_one();
}

void Alarm::sleep_until(Time deadline) {
    const auto rung = [this] { return state_->rung; };
    std::unique_lock lock(state_->mutex);
    if (deadline == never) {
        state_->changed.wait(lock, rung);
    } else if (!rung()) {
        const NoTimerSlack precise;
        state_->changed.wait_until(lock, deadline, rung);
    }
    state_->rung = false;
}

}  // namespace clsplit::os
