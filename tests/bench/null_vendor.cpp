// An OpenCL driver that accepts the calls of costs.cpp and does nothing, so that whatever they take
// through clsplit is clsplit's own. Its objects share nothing between threads. The stress tests run
// over it too, so they are freed, events apart.
#include <array>
#include <atomic>
#include <cstring>
#include <string_view>
#include <tuple>

#include "dispatch/table.hpp"

namespace {

using clsplit::dispatch::Table;

const Table* null_table();

// A cache line each, so that threads do not meet in one.
struct alignas(64) Object {
    const Table* table = null_table();
    std::atomic<int> references = 1;
};

template <class Handle>
Handle sole() {
    static Object object;
    return reinterpret_cast<Handle>(&object);
}

struct Answer {
    size_t room;
    void* to;
    size_t* size;

    cl_int bytes(const void* from, size_t count) const {
        if (size != nullptr) *size = count;
        if (to == nullptr) return CL_SUCCESS;
        if (room < count) return CL_INVALID_VALUE;
        std::memcpy(to, from, count);
        return CL_SUCCESS;
    }
    cl_int text(const char* letters) const { return bytes(letters, std::strlen(letters) + 1); }
    template <class Value>
    cl_int value(Value known) const {
        return bytes(&known, sizeof known);
    }
};

// Each kind of object has its own range of parameter names, so one function answers for all.
cl_int answer(cl_uint name, Answer with) {
    switch (name) {
        case CL_PLATFORM_NAME:
        case CL_PLATFORM_VENDOR:
        case CL_PLATFORM_ICD_SUFFIX_KHR:
        case CL_DEVICE_NAME:
        case CL_DEVICE_VENDOR:
        case CL_DRIVER_VERSION:
            return with.text("Null");
        case CL_PLATFORM_VERSION:
        case CL_DEVICE_VERSION:
            return with.text("OpenCL 1.2 Null");
        case CL_PLATFORM_EXTENSIONS:
        case CL_DEVICE_EXTENSIONS:
            return with.text("cl_khr_icd");
        case CL_DEVICE_TYPE:
            return with.value<cl_device_type>(CL_DEVICE_TYPE_CPU);
        case CL_DEVICE_PLATFORM:
            return with.value(sole<cl_platform_id>());
        case CL_DEVICE_MAX_COMPUTE_UNITS:
        case CL_CONTEXT_NUM_DEVICES:
        case CL_PROGRAM_NUM_DEVICES:
            return with.value<cl_uint>(1);
        case CL_CONTEXT_DEVICES:
        case CL_PROGRAM_DEVICES:
            return with.value(sole<cl_device_id>());
        case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        case CL_KERNEL_WORK_GROUP_SIZE:
            return with.value<size_t>(256);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES:
            return with.value(std::array<size_t, 3>{256, 256, 256});
        case CL_DEVICE_LOCAL_MEM_SIZE:
        case CL_DEVICE_GLOBAL_MEM_SIZE:
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
            return with.value<cl_ulong>(1U << 30);
        case CL_KERNEL_LOCAL_MEM_SIZE:
            return with.value<cl_ulong>(0);
        case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
            return with.value(std::array<size_t, 3>{});
        case CL_PROGRAM_BUILD_STATUS:
            return with.value<cl_build_status>(CL_BUILD_SUCCESS);
        case CL_KERNEL_FUNCTION_NAME:
            return with.text("store");
        case CL_KERNEL_NUM_ARGS:
            return with.value<cl_uint>(2);
        case CL_EVENT_COMMAND_EXECUTION_STATUS:
            return with.value<cl_int>(CL_COMPLETE);
        default:
            return CL_INVALID_VALUE;
    }
}

template <class Handle>
cl_int list_sole(Handle* list, cl_uint* count) {
    if (list != nullptr) *list = sole<Handle>();
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

cl_int CL_API_CALL list_platforms(cl_uint, cl_platform_id* list, cl_uint* count) {
    return list_sole(list, count);
}

template <class Handle>
cl_int CL_API_CALL get_info(Handle, cl_uint name, size_t room, void* to, size_t* size) {
    return answer(name, {room, to, size});
}

template <class... Args>
void succeeds(cl_int(CL_API_CALL*& slot)(Args...)) {
    slot = [](Args...) { return CL_SUCCESS; };
}

template <class Handle, class... Args>
void creates(Handle(CL_API_CALL*& slot)(Args...)) {
    slot = [](Args... args) {
        cl_int* const code = std::get<sizeof...(Args) - 1>(std::tuple(args...));
        if (code != nullptr) *code = CL_SUCCESS;
        return reinterpret_cast<Handle>(new Object);
    };
}

template <class Handle>
void counts(cl_int(CL_API_CALL*& retain)(Handle), cl_int(CL_API_CALL*& release)(Handle)) {
    retain = [](Handle handle) {
        ++reinterpret_cast<Object*>(handle)->references;
        return CL_SUCCESS;
    };
    release = [](Handle handle) {
        auto* const object = reinterpret_cast<Object*>(handle);
        if (--object->references == 0) delete object;
        return CL_SUCCESS;
    };
}

template <class... Args>
void enqueues(cl_int(CL_API_CALL*& slot)(cl_command_queue, Args...)) {
    slot = [](cl_command_queue, Args... args) {
        cl_event* const event = std::get<sizeof...(Args) - 1>(std::tuple(args...));
        if (event != nullptr) *event = sole<cl_event>();
        return CL_SUCCESS;
    };
}

Table filled_table() {
    Table table;
    table.clGetPlatformInfo = get_info;
    table.clGetDeviceInfo = get_info;
    table.clGetContextInfo = get_info;
    table.clGetProgramInfo = get_info;
    table.clGetKernelInfo = get_info;
    table.clGetEventInfo = get_info;
    table.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id, auto... rest) {
        return get_info(kernel, rest...);
    };
    table.clGetProgramBuildInfo = [](cl_program program, cl_device_id, auto... rest) {
        return get_info(program, rest...);
    };
    table.clGetDeviceIDs = [](cl_platform_id, cl_device_type type, cl_uint, auto... results) {
        const bool fits = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT)) != 0;
        return fits ? list_sole(results...) : CL_DEVICE_NOT_FOUND;
    };
    table.clSetEventCallback = [](cl_event event, cl_int status, auto notify, void* data) {
        notify(event, status, data);
        return CL_SUCCESS;
    };
    creates(table.clCreateContext);
    creates(table.clCreateCommandQueue);
    creates(table.clCreateBuffer);
    creates(table.clCreateProgramWithSource);
    creates(table.clCreateKernel);
    table.clCreateUserEvent = [](cl_context, cl_int* code) {
        if (code != nullptr) *code = CL_SUCCESS;
        return sole<cl_event>();
    };
    counts(table.clRetainContext, table.clReleaseContext);
    counts(table.clRetainCommandQueue, table.clReleaseCommandQueue);
    counts(table.clRetainMemObject, table.clReleaseMemObject);
    counts(table.clRetainProgram, table.clReleaseProgram);
    counts(table.clRetainKernel, table.clReleaseKernel);
    enqueues(table.clEnqueueNDRangeKernel);
    enqueues(table.clEnqueueMarkerWithWaitList);
    [](auto&... slots) { (succeeds(slots), ...); }(
        table.clBuildProgram, table.clSetKernelArg, table.clFlush, table.clFinish,
        table.clWaitForEvents, table.clSetUserEventStatus, table.clSetMemObjectDestructorCallback,
        table.clRetainDevice, table.clReleaseDevice, table.clRetainEvent, table.clReleaseEvent);
    return table;
}

const Table* null_table() {
    static const Table table = filled_table();
    return &table;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
    const std::string_view wanted = name;
    if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(list_platforms);
    if (wanted == "clGetPlatformInfo")
        return reinterpret_cast<void*>(null_table()->clGetPlatformInfo);
    return nullptr;
}
