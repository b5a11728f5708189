// As much of a driver as clsplit needs to see: answers to queries, and references.
#include <cstring>

#include "tests/driver/stub/objects.hpp"

namespace clsplit::test::stub {
namespace {

using dispatch::Table;

// The last three arguments of a query.
struct Reply {
    cl_int bytes(const void* data, size_t length) const {
        if (place != nullptr && room < length) return CL_INVALID_VALUE;
        if (place != nullptr && length > 0) std::memcpy(place, data, length);
        if (size != nullptr) *size = length;
        return CL_SUCCESS;
    }
    template <class Value>
    cl_int value(Value answer) const {
        return bytes(&answer, sizeof answer);
    }
    template <class Value>
    cl_int list(const std::vector<Value>& answer) const {
        return bytes(answer.data(), answer.size() * sizeof(Value));
    }
    cl_int text(const std::string& answer) const {
        return bytes(answer.c_str(), answer.size() + 1);
    }

    size_t room;
    void* place;
    size_t* size;
};

std::string version() {
    return state().kind == "1.1" ? "OpenCL 1.1 stub" : "OpenCL 3.1 stub";
}

std::string extensions() {
    return std::string(
               "cl_khr_icd cl_khr_pci_bus_info cl_khr_gl_sharing cl_khr_gl_event cl_khr_egl_image "
               "cl_khr_egl_event cl_khr_il_program cl_khr_create_command_queue cl_nv_create_buffer "
               "cl_khr_suggested_local_work_size cl_khr_command_buffer cl_stub_unheard_of") +
           (state().kind == "hints" ? " cl_khr_priority_hints cl_khr_throttle_hints" : "");
}

cl_int about(cl_platform_id, cl_uint fact, const Reply& reply) {
    switch (fact) {
        case CL_PLATFORM_VERSION:
            return reply.text(version());
        case CL_PLATFORM_EXTENSIONS:
            return reply.text(extensions());
        case CL_PLATFORM_NAME:
        case CL_PLATFORM_VENDOR:
        case CL_PLATFORM_PROFILE:
        case CL_PLATFORM_ICD_SUFFIX_KHR:
            return reply.text("Stub");
        default:
            return CL_INVALID_VALUE;
    }
}

cl_int about(cl_device_id device, cl_uint fact, const Reply& reply) {
    switch (fact) {
        case CL_DEVICE_NAME:
        case CL_DEVICE_VENDOR:
        case CL_DRIVER_VERSION:
            return reply.text("Stub");
        case CL_DEVICE_VERSION:
            return reply.text(version());
        case CL_DEVICE_EXTENSIONS:
            return reply.text(extensions());
        case CL_DEVICE_TYPE:
            return reply.value<cl_device_type>(CL_DEVICE_TYPE_GPU);
        case CL_DEVICE_PLATFORM:
            return reply.value(state().platform);
        case CL_DEVICE_PARENT_DEVICE:
            return reply.value(object(device).parent);
        case CL_DEVICE_MAX_COMPUTE_UNITS:
            return reply.value<cl_uint>(16);
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
            return reply.value<cl_uint>(3);
        case CL_DEVICE_MAX_WORK_GROUP_SIZE:
            return reply.value<size_t>(256);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES:
            return reply.list<size_t>({256, 256, 256});
        case CL_DEVICE_GLOBAL_MEM_SIZE:
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
            return reply.value<cl_ulong>(1 << 30);
        case CL_DEVICE_PCI_BUS_INFO_KHR:
            return reply.list<cl_uint>({0, object(device).bus, 0, 0});
        default:
            return CL_INVALID_VALUE;
    }
}

cl_int about(cl_context context, cl_uint fact, const Reply& reply) {
    return fact == CL_CONTEXT_DEVICES ? reply.list(object(context).devices) : CL_INVALID_VALUE;
}

cl_int about(cl_command_queue, cl_uint fact, const Reply& reply) {
    return fact == CL_QUEUE_PROPERTIES_ARRAY ? reply.value<cl_queue_properties>(0)
                                             : CL_INVALID_VALUE;
}

cl_int about(cl_program program, cl_uint fact, const Reply& reply) {
    return fact == CL_PROGRAM_DEVICES ? reply.list(object(program).devices) : CL_INVALID_VALUE;
}

cl_int about(cl_kernel, cl_uint fact, const Reply& reply) {
    if (fact == CL_KERNEL_FUNCTION_NAME) return reply.text("stub");
    return fact == CL_KERNEL_NUM_ARGS ? reply.value<cl_uint>(3) : CL_INVALID_VALUE;
}

cl_int about(cl_event, cl_uint fact, const Reply& reply) {
    return fact == CL_EVENT_COMMAND_EXECUTION_STATUS ? reply.value<cl_int>(CL_COMPLETE)
                                                     : CL_INVALID_VALUE;
}

// Other queries, and unknown facts, get what a driver gives for a fact that it does not know.
template <class... Keys>
cl_int about(Keys...) {
    return CL_INVALID_VALUE;
}

template <class Subject>
cl_int CL_API_CALL get_info(Subject subject, cl_uint fact, size_t room, void* place, size_t* size) {
    return about(subject, fact, Reply{room, place, size});
}

template <class Subject, class Key>
cl_int CL_API_CALL know_nothing(Subject, Key, cl_uint, size_t, void*, size_t*) {
    return CL_INVALID_VALUE;
}

template <class Subject>
cl_int CL_API_CALL retain(Subject subject) {
    ++object(subject).references;
    return CL_SUCCESS;
}

template <class Subject>
cl_int CL_API_CALL release(Subject subject) {
    if (object(subject).bus == 0) --object(subject).references;
    return CL_SUCCESS;
}

template <class Value>
cl_int give(const std::vector<Value>& values, cl_uint room, Value* place, cl_uint* count) {
    for (size_t i = 0; place != nullptr && i < room && i < values.size(); ++i) place[i] = values[i];
    if (count != nullptr) *count = static_cast<cl_uint>(values.size());
    return CL_SUCCESS;
}

template <class Property>
void keep_properties(const Property* properties) {
    for (; properties != nullptr && *properties != 0; properties += 2) {
        state().current.hidden.push_back(static_cast<std::uint64_t>(properties[0]));
        state().current.hidden.push_back(static_cast<std::uint64_t>(properties[1]));
    }
}

void keep_handle(const void* handle) {
    state().current.hidden.push_back(reinterpret_cast<std::uintptr_t>(handle));
}

template <class Property>
cl_int CL_API_CALL partition(cl_device_id whole, const Property*, cl_uint room, cl_device_id* parts,
                             cl_uint* count) {
    void* part = parts != nullptr ? make_object() : nullptr;
    if (part != nullptr) object(part).parent = &object(whole);
    state().current.made = part;
    return give({static_cast<cl_device_id>(part)}, room, parts, count);
}

void fill_queries(Table& table) {
    table.clGetPlatformInfo = get_info;
    table.clGetDeviceInfo = get_info;
    table.clGetContextInfo = get_info;
    table.clGetCommandQueueInfo = get_info;
    table.clGetMemObjectInfo = get_info;
    table.clGetImageInfo = get_info;
    table.clGetSamplerInfo = get_info;
    table.clGetProgramInfo = get_info;
    table.clGetKernelInfo = get_info;
    table.clGetEventInfo = get_info;
    table.clGetEventProfilingInfo = get_info;
    table.clGetProgramBuildInfo = know_nothing;
    table.clGetKernelArgInfo = know_nothing;
    table.clGetKernelWorkGroupInfo = know_nothing;
    table.clGetExtensionFunctionAddress = function_named;
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
        return function_named(name);
    };
}

void fill_references(Table& table) {
    table.clRetainDevice = table.clRetainDeviceEXT = retain;
    table.clReleaseDevice = table.clReleaseDeviceEXT = release;
#define STUB_COUNT(Noun)           \
    table.clRetain##Noun = retain; \
    table.clRelease##Noun = release
    STUB_COUNT(Context);
    STUB_COUNT(CommandQueue);
    STUB_COUNT(MemObject);
    STUB_COUNT(Sampler);
    STUB_COUNT(Program);
    STUB_COUNT(Kernel);
    STUB_COUNT(Event);
#undef STUB_COUNT
}

// Calls that give devices. Sharing with a graphics API always names the second GPU.
void fill_devices(Table& table) {
    table.clGetDeviceIDs = [](cl_platform_id, cl_device_type type, cl_uint room,
                              cl_device_id* found, cl_uint* count) {
        if (type == CL_DEVICE_TYPE_DEFAULT) return give({state().devices[0]}, room, found, count);
        if ((type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
        return give(state().devices, room, found, count);
    };
    table.clCreateSubDevices = partition;
    table.clCreateSubDevicesEXT = partition;
    table.clGetDeviceIDsFromD3D10KHR = table.clGetDeviceIDsFromD3D11KHR =
        [](cl_platform_id, cl_uint, void*, cl_uint, cl_uint room, cl_device_id* found,
           cl_uint* count) { return give({state().devices[1]}, room, found, count); };
    table.clGetDeviceIDsFromDX9MediaAdapterKHR =
        [](cl_platform_id, cl_uint, cl_uint*, void*, cl_uint, cl_uint room, cl_device_id* found,
           cl_uint* count) { return give({state().devices[1]}, room, found, count); };
    table.clGetGLContextInfoKHR = [](const cl_context_properties* properties, cl_uint, size_t room,
                                     void* place, size_t* size) {
        keep_properties(properties);
        return Reply{room, place, size}.value(state().devices[1]);
    };
}

// Calls with handles inside other arguments.
void fill_hidden_handles(Table& table) {
    table.clCreateContext = [](const cl_context_properties* properties, cl_uint count,
                               const cl_device_id* members, auto, void*, cl_int*) {
        keep_properties(properties);
        void* context = make_object();
        object(context).devices.assign(members, members + count);
        return static_cast<cl_context>(context);
    };
    table.clCreateCommandQueueWithProperties = table.clCreateCommandQueueWithPropertiesKHR =
        [](cl_context, cl_device_id, const cl_queue_properties* properties, cl_int*) {
            keep_properties(properties);
            return static_cast<cl_command_queue>(make_object());
        };
    table.clCreateImage = [](cl_context, cl_mem_flags, const cl_image_format*,
                             const cl_image_desc* shape, void*, cl_int*) {
        keep_handle(shape->buffer);
        return static_cast<cl_mem>(make_object());
    };
    table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties*,
                                           auto... rest) {
        return behaviour().clCreateImage(context, rest...);
    };
    table.clSetKernelArg = [](cl_kernel, cl_uint, size_t size, const void* value) {
        if (size == sizeof(void*) && value != nullptr)
            keep_handle(*static_cast<void* const*>(value));
        return CL_SUCCESS;
    };
    table.clEnqueueNativeKernel = [](cl_command_queue, auto, void*, size_t, cl_uint count,
                                     const cl_mem*, const void** places, cl_uint, const cl_event*,
                                     cl_event*) {
        for (cl_uint i = 0; i < count; ++i) keep_handle(*static_cast<void* const*>(places[i]));
        return CL_SUCCESS;
    };
}

// Each callback comes at once, with the stub's own handle.
template <class Subject>
cl_int CL_API_CALL call_back(Subject subject, void(CL_CALLBACK* callback)(Subject, void*),
                             void* data) {
    if (callback != nullptr) callback(subject, data);
    return CL_SUCCESS;
}

Table new_behaviour() {
    Table table;
    fill_queries(table);
    fill_references(table);
    fill_devices(table);
    fill_hidden_handles(table);
    table.clCreateKernelsInProgram = [](cl_program, cl_uint room, cl_kernel* made, cl_uint* count) {
        state().current.made = made != nullptr ? make_object() : nullptr;
        return give({static_cast<cl_kernel>(state().current.made)}, room, made, count);
    };
    table.clSetEventCallback = [](cl_event event, cl_int status, auto callback, void* data) {
        callback(event, status, data);
        return CL_SUCCESS;
    };
    table.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id*, const char*,
                              auto callback,
                              void* data) { return call_back(program, callback, data); };
    table.clCompileProgram = [](cl_program program, cl_uint, const cl_device_id*, const char*,
                                cl_uint, const cl_program*, const char**, auto callback,
                                void* data) { return call_back(program, callback, data); };
    return table;
}

}  // namespace

const Table& behaviour() {
    static const Table table = new_behaviour();
    return table;
}

}  // namespace clsplit::test::stub
