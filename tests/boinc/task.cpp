// A BOINC task that takes its GPU as real ones do, and knows nothing of clsplit. It fails when its
// result is wrong, and says on stderr what it ran on.
#include <algorithm>
#include <iostream>

#include "tests/support/cl.hpp"

// After the above, which chooses the version of OpenCL.
#include <boinc_api.h>
#include <boinc_opencl.h>

namespace {

using namespace clsplit::test;

// `seen` counts the groups in flight and their peak; on NVIDIA it marks the SMs instead.
constexpr const char* task_source = R"(
kernel void churn(global uint* out, global int* seen, uint steps) {
#ifdef __NV_CL_C_VERSION
    uint sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    seen[2 + sm] = 1;
#else
    atomic_max(seen + 1, atomic_inc(seen) + 1);
#endif
    uint x = get_global_id(0);
    for (uint i = 0; i < steps; ++i) x = (x ^ x >> 7) * 1664525u + i;
    out[get_global_id(0)] = x;
#ifndef __NV_CL_C_VERSION
    atomic_dec(seen);
#endif
})";

cl_uint churned(cl_uint x, cl_uint steps) {
    for (cl_uint i = 0; i < steps; ++i) x = (x ^ x >> 7) * 1664525U + i;
    return x;
}

bool compute() {
    cl_device_id device = nullptr;
    cl_platform_id platform = nullptr;
    must(boinc_get_opencl_ids(&device, &platform));
    const bool nvidia =
        query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME).starts_with("NVIDIA");
    const size_t groups = nvidia ? 1 << 16 : 48;
    const cl_uint steps = nvidia ? 1000 : 1000000;

    const Rig rig(device);
    const Memory out = rig.buffer(std::vector<cl_uint>(groups));
    const Memory marks = rig.buffer(std::vector<cl_int>(1024));
    const Kernel kernel = rig.kernel(task_source, "churn");
    set_arguments(kernel, out, marks, steps);
    launch(rig.queue, kernel, {{groups}, {1}});
    const auto values = rig.read<cl_uint>(out);
    const auto seen = rig.read<cl_int>(marks);

    std::cerr << "platform=" << query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)
              << "\nsuffix=" << query_text(clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR)
              << "\nplatforms=" << platforms().size()
              << "\nunits=" << info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
              << "\nunits_used=" << seen[1] + std::count(seen.begin() + 2, seen.end(), 1) << '\n';
    for (cl_uint i = 0; i < groups; ++i) {
        if (values[i] != churned(i, steps)) return false;
    }
    std::cerr << "result=right\n";
    return true;
}

}  // namespace

int main() {
    boinc_init();
    try {
        return boinc_finish(compute() ? 0 : 1);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return boinc_finish(2);
    }
}
