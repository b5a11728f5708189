#include "partition/core/cadence.hpp"

#include "tests/support/catch.hpp"

namespace cadence_test {

using namespace clsplit;
using namespace clsplit::partition;
using namespace std::chrono_literals;

TEST_CASE("a tiny launch that ends early brings no long one's wait forward") {
    Cadence cadence;
    cadence.ended(20us, 10us);
    CHECK(cadence.soonest_end({}, 8ms) == Time(8ms));
    cadence.ended(2ms, 1ms);
    CHECK(cadence.soonest_end({}, 8ms) == Time(4ms));
}

TEST_CASE("the fit of batches falls slowly and rises fast") {
    Cadence cadence;
    cadence.batch_ended(6ms, 3ms);
    CHECK(cadence.fit() > 0.9);
    for (int i = 0; i < 50; ++i) cadence.batch_ended(6ms, 3ms);
    CHECK(cadence.fit() < 0.51);
    for (int i = 0; i < 3; ++i) cadence.batch_ended(6ms, 6ms);
    CHECK(cadence.fit() > 0.9);
}

}  // namespace cadence_test
