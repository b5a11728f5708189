#include "partition/core/turnstile.hpp"

#include <thread>

#include "partition/core/times.hpp"

namespace clsplit::partition {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_call_to_spin_for = 200us;
constexpr Duration longest_call_to_wait_for = 10ms;

thread_local bool holds_one = false;

}  // namespace

Turnstile::Hold::Hold(Turnstile& turnstile, Call call, bool waits) {
    if (holds_one) return;
    Time began = never;
    for (Call found = Call::none; !turnstile.current_.compare_exchange_strong(found, call);
         found = Call::none) {
        const Time now = turnstile.host_.now();
        began = std::min(began, now);
        alone_ = waits && found == Call::brief && now < began + longest_call_to_wait_for;
        if (!alone_) return;
        if (now < began + longest_call_to_spin_for) {
            turnstile.host_.spin_until(now + times::shortest_spin);
        } else {
            std::this_thread::sleep_for(times::shortest_poll);
        }
    }
    taken_ = &turnstile;
    holds_one = true;
}

Turnstile::Hold::~Hold() {
    if (taken_ == nullptr) return;
    holds_one = false;
    taken_->current_.store(Call::none, std::memory_order_release);
}

}  // namespace clsplit::partition
