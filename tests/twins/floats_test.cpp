// Floating-point results, which must have the same bits as natively.
#include "tests/twins/trial.hpp"

namespace clsplit::test {
namespace {

// Other sums than the probe's.
std::string float_source(const std::string& name) {
    return "kernel void " + name + R"((global float* out) {
        size_t i = get_global_id(0);
        float x = i * 0.0211f + get_global_id(1);
        out[get_global_id(1) * get_global_size(0) + i] =
            cos(x) * exp2(-x * 0.02f) + x * x / (x + 3) + native_cos(x) + native_recip(x + 2);
    })";
}

const Range sized_floats{{1024, 3}, {64, 1}};

// Intel's CPU runtime rounds otherwise in these cases, so there the probe must keep them whole.
void check_relaxed(const ProgramPair& program, const Trial& trial) {
    const bool rounds_otherwise =
        on_driver("Intel") || (on_nvidia() && current_setting() == "source");
    rounds_otherwise ? program.check_whole(trial, "rounds") : program.check_cut(trial);
}

}  // namespace

TEST_CASE("floats have native's bits, with a local size and without") {
    const ProgramPair program(float_source("strict"));
    program.check_cut({"strict", sized_floats});
    const Trial unsized{"strict", {{1000, 6}}};
    on_driver("Intel") ? program.check_whole(unsized, "no local size") : program.check_cut(unsized);
}

TEST_CASE("floats have native's bits under relaxed maths, from source and from a binary") {
    if (on_pocl()) return report_skip("PoCL cuts nothing");
    const ProgramPair program(float_source("relaxed") + float_source("reloaded"),
                              "-cl-fast-relaxed-math");
    check_relaxed(program, {"relaxed", sized_floats});

    const std::string binary = binary_of(program.sliced);
    const ProgramPair loaded(
        [&](const Rig& rig) { return build_binary(rig.context, rig.device, binary); });
    check_relaxed(loaded, {"reloaded", sized_floats});
}

}  // namespace clsplit::test
