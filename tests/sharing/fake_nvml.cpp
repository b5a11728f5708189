// Stands in for NVIDIA's management library, with one GPU at 0000:41:00.0.
#include <cstring>

namespace {

constexpr int not_supported = 3;
constexpr int not_found = 6;
int the_gpu;

struct ProcessInfo {
    unsigned id;
    unsigned long long memory;
    unsigned gpu_instance;
    unsigned compute_instance;
};

int answer(void* gpu, unsigned* result, unsigned value) {
    *result = value;
    return gpu == &the_gpu ? 0 : not_found;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** gpu) {
    *gpu = &the_gpu;
    return std::strcmp(address, "0000:41:00.0") == 0 ? 0 : not_found;
}

int nvmlDeviceGetTemperature(void* gpu, int, unsigned* degrees) {
    return answer(gpu, degrees, 83);
}

int nvmlDeviceGetPowerUsage(void* gpu, unsigned* milliwatts) {
    return answer(gpu, milliwatts, 250500);
}

int nvmlDeviceGetFanSpeed(void*, unsigned*) {
    return not_supported;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void* gpu, unsigned* count, ProcessInfo* found) {
    found[0] = {700, 1, 0, 0};
    found[1] = {1, 1, 0, 0};
    return answer(gpu, count, 2);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(void* gpu, unsigned* count, ProcessInfo* found) {
    found[0] = {700, 1, 0, 0};
    return answer(gpu, count, 1);
}
}
#pragma GCC visibility pop
