// The start-up of Khronos's loader, which Debian does not ship for Windows: the same sources in the
// same order, read in the same code page. It shares no code with clsplit's own discovery. It is
// built with and without WITH_LAYERS. Wine counts as elevated, where a real loader ignores
// variables; this one does so only under STAND_IN_ELEVATED.
#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>
#include <vector>

#include "dispatch/table.hpp"
#include "os/windows/win32.hpp"

namespace {

using clsplit::dispatch::Table;
using Names = std::vector<std::string>;

std::vector<cl_platform_id> platforms;
Table bottom;
const Table* top = &bottom;
cl_command_queue queue_for_exit;

void add_from_variable(Names& names, const char* variable) {
    const char* value = std::getenv("STAND_IN_ELEVATED") ? nullptr : std::getenv(variable);
    std::istringstream list(value != nullptr ? value : "");
    for (std::string name; std::getline(list, name, ';');) names.push_back(name);
}

void add_from_key(Names& names, const std::string& leaf) {
    HKEY key = nullptr;
    if (RegOpenKeyA(HKEY_LOCAL_MACHINE, (R"(SOFTWARE\Khronos\OpenCL\)" + leaf).c_str(), &key) != 0)
        return;
    for (DWORD index = 0;; ++index) {
        std::array<char, 1024> name{};
        DWORD length = name.size(), type = 0, value = 0, size = sizeof value;
        if (RegEnumValueA(key, index, name.data(), &length, nullptr, &type,
                          reinterpret_cast<BYTE*>(&value), &size) != 0) {
            break;
        }
        if (type == REG_DWORD && (value == 0 || leaf != "Vendors")) names.emplace_back(name.data());
    }
    RegCloseKey(key);
}

std::vector<HMODULE> load_each_once(const Names& names) {
    std::vector<HMODULE> libraries;
    for (const std::string& name : names) {
        const HMODULE library =
            LoadLibraryExA(name.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
        if (library != nullptr && std::ranges::count(libraries, library) == 0)
            libraries.push_back(library);
    }
    return libraries;
}

template <class Function>
Function* exported(HMODULE library, const char* name) {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(library, name)));
}

cl_int CL_API_CALL list_all(cl_uint room, cl_platform_id* out, cl_uint* count) {
    std::copy_n(platforms.begin(), std::min<size_t>(room, platforms.size()), out);
    *count = static_cast<cl_uint>(platforms.size());
    return CL_SUCCESS;
}

void add_drivers() {
    Names names;
    add_from_variable(names, "OCL_ICD_FILENAMES");
    add_from_key(names, "Vendors");
    for (const HMODULE driver : load_each_once(names)) {
        auto* find =
            exported<void * CL_API_CALL(const char*)>(driver, "clGetExtensionFunctionAddress");
        auto* list = reinterpret_cast<decltype(list_all)*>(find("clIcdGetPlatformIDsKHR"));
        std::array<cl_platform_id, 8> found{};
        cl_uint count = 0;
        if (list != nullptr && list(found.size(), found.data(), &count) == CL_SUCCESS)
            platforms.insert(platforms.end(), found.begin(), found.begin() + count);
    }
}

void add_layers() {
#ifdef WITH_LAYERS
    Names names;
    add_from_key(names, "Layers");
    add_from_variable(names, "OPENCL_LAYERS");
    for (const HMODULE layer : load_each_once(names)) {
        auto* info =
            exported<cl_int CL_API_CALL(cl_uint, size_t, void*, size_t*)>(layer, "clGetLayerInfo");
        auto* start = exported<cl_int CL_API_CALL(cl_uint, const Table*, cl_uint*, const Table**)>(
            layer, "clInitLayer");
        cl_uint version = 0;
        cl_uint count = 0;
        info(0x4240, sizeof version, &version, nullptr);
        if (version != 100 || start(149, top, &count, &top) != CL_SUCCESS) FreeLibrary(layer);
    }
#endif
}

}  // namespace

extern "C" {

// Once a process.
cl_int CL_API_CALL clGetPlatformIDs(cl_uint room, cl_platform_id* out, cl_uint* count) {
    bottom.clGetPlatformIDs = list_all;
    add_drivers();
    add_layers();
    return top->clGetPlatformIDs(room, out, count);
}

// As a DLL of the program's might, from a destructor that runs after clsplit's end.
void finish_at_exit(cl_command_queue queue) {
    queue_for_exit = queue;
}

BOOL WINAPI DllMain(HINSTANCE, DWORD reason, void*) {
    if (reason != DLL_PROCESS_DETACH || queue_for_exit == nullptr) return TRUE;
    const Table& cl = **reinterpret_cast<Table**>(queue_for_exit);
    const cl_int finished = cl.clFinish(queue_for_exit);
    std::printf("late finish %d, release %d\n", finished, cl.clReleaseCommandQueue(queue_for_exit));
    std::fflush(stdout);
    return TRUE;
}
}
