#include "partition/core/turnstile.hpp"

#include <future>

#include "tests/support/catch.hpp"

namespace turnstile_test {

using namespace clsplit;
using namespace clsplit::partition;
using Call = Turnstile::Call;

bool another_thread_gets(Turnstile& turnstile) {
    const auto call = [&] { return static_cast<bool>(Turnstile::Hold(turnstile, Call::brief)); };
    return std::async(std::launch::async, call).get();
}

TEST_CASE("a turnstile is one thread's at a time, and keeps no thread out for good") {
    Host host;
    Turnstile turnstile(host);
    {
        const Turnstile::Hold first(turnstile, GENERATE(Call::brief, Call::blocking));
        CHECK(first);
        CHECK(Turnstile::Hold(turnstile, Call::brief));
        CHECK_FALSE(another_thread_gets(turnstile));
    }
    CHECK(another_thread_gets(turnstile));
}

TEST_CASE("a brief call is waited for") {
    // The first call ends as the second begins to spin.
    struct Stepping : Host {
        Time now() override { return Time(); }
        void spin_until(Time) override {
            if (!std::exchange(spun, true)) spinning.set_value();
        }
        bool spun = false;
        std::promise<void> spinning;
    } host;
    Turnstile turnstile(host);
    std::future<bool> second;
    {
        const Turnstile::Hold first(turnstile, Call::brief);
        second = std::async(std::launch::async, [&] { return another_thread_gets(turnstile); });
        host.spinning.get_future().wait();
    }
    CHECK(second.get());
}

}  // namespace turnstile_test
