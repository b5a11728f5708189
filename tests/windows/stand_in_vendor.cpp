// A driver for tests under Wine. Wine's opencl.dll reaches the host's PoCL but is no ICD, so this
// gives it a platform with a table. It is found beside this DLL, in wine\opencl.dll.
// STAND_IN_GPU, a vendor id in hex, makes the device pass for that maker's GPU at 0000:41:00.0.
#include <array>
#include <cstdlib>

#include "dispatch/query.hpp"
#include "dispatch/table.hpp"
#include "icd/answer.hpp"
#include "os/windows/win32.hpp"

namespace {

using clsplit::dispatch::Table;
using clsplit::icd::Answer;

HMODULE this_dll;
Table host;
Table own;
Table* platform = &own;
cl_platform_id host_platform;

cl_int CL_API_CALL list_platforms(cl_uint, cl_platform_id* out, cl_uint* count) {
    if (out != nullptr) *out = reinterpret_cast<cl_platform_id>(&platform);
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

cl_int CL_API_CALL platform_info(cl_platform_id, cl_platform_info name, size_t room, void* value,
                                 size_t* size) {
    const Answer answer{room, value, size};
    if (name == CL_PLATFORM_NAME) return answer.with("Stand-in");
    if (name == CL_PLATFORM_VERSION) return answer.with("OpenCL 1.2 over Wine");
    return host.clGetPlatformInfo(host_platform, name, room, value, size);
}

cl_int CL_API_CALL list_devices(cl_platform_id, cl_device_type, cl_uint room, cl_device_id* out,
                                cl_uint* count) {
    return host.clGetDeviceIDs(host_platform, CL_DEVICE_TYPE_ALL, room, out, count);
}

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info name, size_t room, void* value,
                               size_t* size) {
    const Answer answer{room, value, size};
    if (const char* maker = std::getenv("STAND_IN_GPU")) {
        constexpr cl_device_info pci_bus_info = 0x410F;
        if (name == CL_DEVICE_TYPE) return answer.with(cl_device_type{CL_DEVICE_TYPE_GPU});
        if (name == CL_DEVICE_VENDOR_ID) return answer.with(std::strtoul(maker, nullptr, 16));
        if (name == CL_DEVICE_EXTENSIONS) return answer.with("cl_khr_pci_bus_info");
        if (name == pci_bus_info) return answer.with(std::array<cl_uint, 4>{0, 0x41, 0, 0});
    }
    return host.clGetDeviceInfo(device, name, room, value, size);
}

cl_context CL_API_CALL make_context(const cl_context_properties*, cl_uint count,
                                    const cl_device_id* devices,
                                    void(CL_CALLBACK*)(const char*, const void*, size_t, void*),
                                    void*, cl_int* error) {
    return host.clCreateContext(nullptr, count, devices, nullptr, nullptr, error);
}

bool start() {
    std::filesystem::path path = clsplit::os::filled_by(
        [](wchar_t* text, DWORD room) { return GetModuleFileNameW(this_dll, text, room); });
    const HMODULE wine = LoadLibraryW(path.replace_filename("wine\\opencl.dll").c_str());
#define CLSPLIT_SLOT(name, version)                                         \
    if (auto* found = reinterpret_cast<void*>(GetProcAddress(wine, #name))) \
        host.name = reinterpret_cast<decltype(host.name)>(found);
#define CLSPLIT_LIKE(name, version, type)
    CLSPLIT_ICD_SLOTS(CLSPLIT_SLOT, CLSPLIT_LIKE)
    own = host;
    own.clGetPlatformInfo = platform_info;
    own.clGetDeviceIDs = list_devices;
    own.clGetDeviceInfo = device_info;
    own.clCreateContext = make_context;
    own.clGetExtensionFunctionAddressForPlatform = nullptr;
    return host.clGetPlatformIDs(1, &host_platform, nullptr) == CL_SUCCESS;
}

}  // namespace

extern "C" {

void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
    if (name != std::string_view("clIcdGetPlatformIDsKHR")) return nullptr;
    static const bool started = start();
    return started ? reinterpret_cast<void*>(list_platforms) : nullptr;
}

BOOL WINAPI DllMain(HINSTANCE dll, DWORD, void*) {
    this_dll = dll;
    return TRUE;
}
}
