// OpenCL through the real loader, for tests. A call that must work and does not throws.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "dispatch/query.hpp"

namespace clsplit::test {

using dispatch::query_list;
using dispatch::query_text;

// Throws std::runtime_error unless `code` is CL_SUCCESS.
void must(cl_int code, const char* file = __builtin_FILE(), int line = __builtin_LINE());

// info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
template <class Value, class Function, class... Keys>
Value info(Function get, Keys... keys) {
    Value value{};
    must(get(dispatch::query_key(keys)..., sizeof value, &value, nullptr));
    return value;
}

// One reference to an object. It converts to the handle.
template <class Handle, cl_int(CL_API_CALL* release)(Handle)>
class Ref {
public:
    Ref() = default;
    explicit Ref(Handle handle) : handle_(handle) {}
    Ref(Ref&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Ref() { reset(); }

    void reset() {
        if (handle_ != nullptr) release(std::exchange(handle_, nullptr));
    }

    Handle get() const { return handle_; }
    operator Handle() const { return handle_; }

    // The handle as a list of one.
    const Handle* list() const { return &handle_; }

    // For a call to fill.
    Handle* out() {
        reset();
        return &handle_;
    }

private:
    Handle handle_ = nullptr;
};

using Device = Ref<cl_device_id, clReleaseDevice>;
using Context = Ref<cl_context, clReleaseContext>;
using Queue = Ref<cl_command_queue, clReleaseCommandQueue>;
using Memory = Ref<cl_mem, clReleaseMemObject>;
using Sampler = Ref<cl_sampler, clReleaseSampler>;
using Program = Ref<cl_program, clReleaseProgram>;
using Kernel = Ref<cl_kernel, clReleaseKernel>;
using Event = Ref<cl_event, clReleaseEvent>;

// Calls a function whose last parameter takes the error code:
//   Event gate(create(clCreateUserEvent, context));
template <class Result, class... Parameters, class... Arguments>
Result create(Result(CL_API_CALL* function)(Parameters...), Arguments&&... arguments) {
    cl_int code = CL_SUCCESS;
    // Literals such as 1 and CL_MEM_READ_WRITE convert here as they would in a direct call.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    Result result = function(std::forward<Arguments>(arguments)..., &code);
#pragma GCC diagnostic pop
    must(code);
    return result;
}

std::vector<cl_platform_id> platforms();
std::vector<cl_device_id> devices(cl_platform_id platform,
                                  cl_device_type type = CL_DEVICE_TYPE_ALL);
bool is_clsplit(cl_platform_id platform);

// The first platform of each kind that has a device, and its first device.
cl_platform_id native_platform();
cl_platform_id clsplit_platform();
cl_device_id native_device();
cl_device_id clsplit_device();

// 120 for OpenCL 1.2.
int version_of(cl_device_id device);

// A __local argument.
struct LocalBytes {
    size_t count;
};

template <class Value>
void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
    must(clSetKernelArg(kernel, index, sizeof value, &value));
}

template <class Handle, auto release>
void set_argument(cl_kernel kernel, cl_uint index, const Ref<Handle, release>& object) {
    set_argument(kernel, index, object.get());
}

inline void set_argument(cl_kernel kernel, cl_uint index, LocalBytes local) {
    must(clSetKernelArg(kernel, index, local.count, nullptr));
}

template <class... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
    cl_uint index = 0;
    (set_argument(kernel, index++, values), ...);
}

// A launch's shape. An empty `local` or `offset` is passed as NULL.
struct Range {
    std::vector<size_t> global;
    std::vector<size_t> local = {};
    std::vector<size_t> offset = {};
};

Event launch(cl_command_queue queue, cl_kernel kernel, const Range& range,
             const std::vector<cl_event>& after = {});

// The same, for a launch that may be refused.
cl_int try_launch(cl_command_queue queue, cl_kernel kernel, const Range& range,
                  const std::vector<cl_event>& after = {}, cl_event* event = nullptr);

cl_int status_of(cl_event event);

// A context and an in-order queue with profiling on one device.
struct Rig {
    explicit Rig(cl_device_id on);

    // A failed build throws with its log.
    Program build(const std::string& source, const std::string& options = "") const;
    Kernel kernel(const std::string& source, const char* name,
                  const std::string& options = "") const;

    Queue new_queue(cl_command_queue_properties properties = 0) const;
    Event user_event() const;

    template <class Value>
    Memory buffer(std::vector<Value> content) const {
        return Memory(create(clCreateBuffer, context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                             content.size() * sizeof(Value), content.data()));
    }

    // The whole buffer, by a blocking read on `queue`.
    template <class Value>
    std::vector<Value> read(cl_mem memory) const {
        std::vector<Value> content(info<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE) /
                                   sizeof(Value));
        must(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, content.size() * sizeof(Value),
                                 content.data(), 0, nullptr, nullptr));
        return content;
    }

    cl_device_id device;
    Context context;
    Queue queue;
};

// The binary of a program built for one device.
std::string binary_of(cl_program program);
Program build_binary(cl_context context, cl_device_id device, const std::string& binary,
                     const std::string& options = "");

}  // namespace clsplit::test
