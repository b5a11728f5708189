// Work-groups that share state or wait on each other.
#include <set>

#include "tests/twins/trial.hpp"

namespace clsplit::test {

TEST_CASE("a chain of groups that each wait on the one before") {
    if (!on_nvidia() && !on_driver("Oclgrind")) {
        return report_skip("this driver does not start groups in order, so it hangs natively");
    }
    const ProgramPair program(R"(kernel void chain(volatile global uint* out) {
        uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0), before = 0;
        if (get_local_id(0) != 0) return;
        while (group > 0 && (before = atomic_or(&out[group - 1], 0)) == 0) {}
        atomic_xchg(&out[group], before + 1);
    })");
    const size_t columns = groups_beyond_device();
    const Words words = program.check_cut({"chain", {{columns * 2, 2}, {2, 1}}, columns * 2});
    CHECK(words.back() == columns * 2);
}

TEST_CASE("exactly one group finds that it is the last") {
    const ProgramPair program(R"(kernel void last_done(volatile global uint* out) {
        if (get_local_id(0) != 0) return;
        atomic_add(&out[1], get_group_id(0));
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(&out[0]) == get_num_groups(0) - 1) atomic_add(&out[2], atomic_or(&out[1], 0));
    })");
    const size_t groups = groups_beyond_device();
    const Words words = program.check_cut({"last_done", {{groups * 4}, {4}}, 3});
    CHECK(words[2] == groups * (groups - 1) / 2);
}

TEST_CASE("a launch that may hold a grid-wide barrier runs whole") {
    // A CPU's threads may take the groups one after another, so there the barrier does not wait.
    const ProgramPair program(R"(kernel void meet(volatile global uint* out) {
        if (get_local_id(0) == 0) {
            atomic_inc(&out[0]);
            while (WAITS && atomic_or(&out[0], 0) < get_num_groups(0)) {}
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[1 + get_global_id(0)] = WAITS ? out[0] : 1;
    })",
                              on_nvidia() ? "-DWAITS=1" : "-DWAITS=0");
    const size_t groups =
        size_t{4} * info<cl_uint>(clGetDeviceInfo, native_device(), CL_DEVICE_MAX_COMPUTE_UNITS);
    program.check_whole({"meet", {{groups * 32}, {32}}, groups * 32 + 1}, "grid-wide barrier");
}

TEST_CASE("a program with program-scope variables runs whole") {
    if (!on_nvidia() && !on_driver("Intel") && !on_driver("Oclgrind")) {
        return report_skip("this driver has no program-scope variables");
    }
    const ProgramPair program(R"(
        uint kept[64];
        kernel void save(global uint* out) { out[get_global_id(0)] = kept[get_global_id(0)] = 7; }
        kernel void load(global uint* out) { out[get_global_id(0)] = kept[get_global_id(0)]; })",
                              "-cl-std=CL2.0");
    program.check_whole({"save", {{64}, {4}}}, "program-scope variables");
    // One group cannot be cut, so this would miss what a twin had saved.
    CHECK(run_trial(sliced_rig(), program.sliced, {"load", {{64}, {64}}}) == Words(64, 7));
}

TEST_CASE("a pinned slice works on exactly its SMs") {
    if (current_setting() != "pinned") return report_skip("needs a pinned slice of an NVIDIA GPU");
    const Rig& rig = sliced_rig();
    const Program program = rig.build(R"(kernel void where(global uint* out) {
        uint sm, x = get_global_id(0);
        for (int i = 0; i < 2000; ++i) x = x * x + 1;
        asm("mov.u32 %0, %%smid;" : "=r"(sm));
        if (get_local_id(0) == 0 || x == 3) out[get_group_id(0)] = sm + 1;
    })");
    const size_t groups = groups_beyond_device();
    const Words sms = run_trial(rig, program, {"where", {{groups * 256}, {256}}, groups});
    CHECK(std::ranges::count(sms, 0U) == 0);
    CHECK(std::set(sms.begin(), sms.end()).size() ==
          info<cl_uint>(clGetDeviceInfo, rig.device, CL_DEVICE_MAX_COMPUTE_UNITS));
}

}  // namespace clsplit::test
