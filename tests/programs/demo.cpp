// The program that scripts/demo runs. It counts the steps of Mandelbrot's iteration over a picture,
// again and again, and knows nothing of clsplit.
#include <chrono>
#include <iostream>
#include <numeric>

#include "tests/support/cl.hpp"

namespace {

using namespace clsplit::test;
using Seconds = std::chrono::duration<double>;

constexpr const char* mandelbrot_source = R"(
kernel void mandelbrot(global uint* steps, uint most) {
    float2 at = (float2)(get_global_id(0), get_global_id(1));
    float2 c = at / get_global_size(0) * 2.5f - (float2)(2.0f, 1.25f);
    float2 z = 0;
    uint step = 0;
    for (; step < most && z.x * z.x + z.y * z.y < 4; ++step) {
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = step;
})";

cl_device_id best_device() {
    for (const cl_device_type type :
         {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_CPU}}) {
        for (cl_platform_id platform : platforms()) {
            if (const auto found = devices(platform, type); !found.empty()) return found.front();
        }
    }
    return nullptr;
}

double pictures_a_second(const Rig& rig, cl_kernel kernel, size_t side, Seconds span) {
    const auto start = std::chrono::steady_clock::now();
    for (int pictures = 1;; ++pictures) {
        launch(rig.queue, kernel, {{side, side}, {16, 8}});
        must(clFinish(rig.queue));
        const Seconds passed = std::chrono::steady_clock::now() - start;
        if (passed >= span) return pictures / passed.count();
    }
}

void show(cl_device_id device) {
    const bool gpu =
        info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
    const size_t side = gpu ? 4096 : 512;
    const Rig rig(device);
    const Memory picture = rig.buffer(std::vector<cl_uint>(side * side));
    const Kernel kernel = rig.kernel(mandelbrot_source, "mandelbrot");
    set_arguments(kernel, picture, gpu ? 4000U : 250U);
    pictures_a_second(rig, kernel, side, Seconds(0.5));  // drivers compile at the first launch
    const double speed = pictures_a_second(rig, kernel, side, Seconds(3));
    const auto steps = rig.read<cl_uint>(picture);

    auto* platform = info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    std::cout << "  platform  " << query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME)
              << "\n  device    " << query_text(clGetDeviceInfo, device, CL_DEVICE_NAME)
              << "\n  units     "
              << info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
              << "\n  speed     " << speed << " pictures a second"
              << "\n  result    " << std::accumulate(steps.begin(), steps.end(), cl_ulong{0})
              << " steps\n";
}

}  // namespace

int main(int argc, char** argv) try {
    cl_device_id device = best_device();
    if (argc > 1 && argv[1] == std::string("--has-device")) return device != nullptr ? 0 : 1;
    if (device == nullptr) throw std::runtime_error("no OpenCL driver shows a GPU or a CPU");
    show(device);
    return 0;
} catch (const std::exception& error) {
    std::cerr << "demo: " << error.what() << '\n';
    return 1;
}
