#include "os/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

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

// The last to be registered is the first to run.
void go_first() {
    on_exit([](int, void*) { run_handlers(); }, nullptr);
}

// exit() destroys its caller's thread_local objects before it runs any handler.
bool go_first_when_this_thread_ends() noexcept {
    thread_local const struct Farewell {
        ~Farewell() { go_first(); }
    } farewell;
    return true;
}

[[maybe_unused]] const bool loading_thread_is_watched = go_first_when_this_thread_ends();

}  // namespace

void at_exit(void (*handler)()) {
    auto* const added = new Registration{handler, getpid(), latest};
    while (!latest.compare_exchange_weak(added->earlier, added)) {
    }
    go_first();
    go_first_when_this_thread_ends();
}

}  // namespace clsplit::os
