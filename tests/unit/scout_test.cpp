#include "tests/support/catch.hpp"
#include "tests/unit/made_up_stream.hpp"

namespace pacer_lab {

TEST_CASE("work that is longer than a short burst is not queued while a frame is drawn") {
    const BarePacer lab(false);
    const auto stream = lab.new_stream();
    stream->next_frame = lab.host.time + 50ms;
    while (stream->frames < 60) lab.launch(stream, 1700us);
    CHECK(stream->kernels_behind_frames < 6);
}

}  // namespace pacer_lab
