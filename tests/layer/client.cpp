// Takes a device in each way that a loader offers, and prints its units and a kernel's result.
#include <iostream>

#include "tests/support/cl.hpp"

namespace {

using namespace clsplit::test;

void report(const char* way, cl_device_id device) {
    const Rig rig(device);
    const Memory total = rig.buffer(std::vector<cl_uint>{0});
    const Kernel kernel =
        rig.kernel("kernel void sum(global uint* t) { atomic_add(t, get_global_id(0)); }", "sum");
    set_arguments(kernel, total);
    launch(rig.queue, kernel, {{100}, {1}});
    std::cout << way << ' ' << info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
              << ' ' << rig.read<cl_uint>(total).front() << '\n';
}

void report(const char* way, cl_context made) {
    const Context context(made);
    report(way, query_list<cl_device_id>(clGetContextInfo, made, CL_CONTEXT_DEVICES).at(0));
}

}  // namespace

int main() try {
    report("type", create(clCreateContextFromType, nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr));
    report("default", devices(nullptr).at(0));
    std::cout << query_text(clGetPlatformInfo, cl_platform_id{}, CL_PLATFORM_NAME) << '\n';
    for (cl_platform_id platform : platforms()) {
        const cl_context_properties named[] = {
            CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
        cl_device_id device = devices(platform).at(0);
        report("listed", create(clCreateContext, named, 1, &device, nullptr, nullptr));
        report("named",
               create(clCreateContextFromType, named, CL_DEVICE_TYPE_ALL, nullptr, nullptr));
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
