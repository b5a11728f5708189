#include "os/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "os/posix/signals.hpp"

namespace clsplit::os {
namespace {

// Read without a lock and never freed, since a program may exit from a signal handler.
struct Registration {
    void (*handler)();
    pid_t process;
    const Registration* earlier;
};

std::atomic<const Registration*> latest{nullptr};

void run_handlers() {
    for (const Registration* next = latest.exchange(nullptr); next != nullptr;
         next = next->earlier) {
        if (next->process == getpid()) next->handler();
    }
}

}  // namespace

void at_exit(void (*handler)()) {
    auto* const added = new Registration{handler, getpid(), latest};
    while (!latest.compare_exchange_weak(added->earlier, added)) {
    }
    put_exit_handlers_first();
}

// The last to be registered is the first to run. Registering takes the lock that exit() needs, and
// a signal's handler may exit.
void put_exit_handlers_first() {
    const SignalsBlocked meanwhile;
    on_exit([](int, void*) { run_handlers(); }, nullptr);
}

}  // namespace clsplit::os
