#pragma once

#include <type_traits>

#include "dispatch/opencl.hpp"
#include "dispatch/slots.hpp"

namespace clsplit::dispatch {

// Signatures that not every system's headers declare. Direct3D objects pass through unopened.
using DevicesFromDirect3D = cl_int CL_API_CALL(cl_platform_id, cl_uint, void*, cl_uint, cl_uint,
                                               cl_device_id*, cl_uint*);
using DevicesFromMediaAdapter = cl_int CL_API_CALL(cl_platform_id, cl_uint, cl_uint*, void*,
                                                   cl_uint, cl_uint, cl_device_id*, cl_uint*);
using FromDirect3DBuffer = cl_mem CL_API_CALL(cl_context, cl_mem_flags, void*, cl_int*);
using FromDirect3DTexture = cl_mem CL_API_CALL(cl_context, cl_mem_flags, void*, cl_uint, cl_int*);
using FromMediaSurface = cl_mem CL_API_CALL(cl_context, cl_mem_flags, cl_uint, void*, cl_uint,
                                            cl_int*);
using HandOver = decltype(::clEnqueueAcquireGLObjects);
using SuggestLocalSize = cl_int CL_API_CALL(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                            const size_t*, size_t*);
using CreateBufferNV = cl_mem CL_API_CALL(cl_context, cl_mem_flags, cl_bitfield, size_t, void*,
                                          cl_int*);

// What stands in a slot that a driver lacks: it answers CL_INVALID_OPERATION.
template <class Function>
struct Absent;

template <class Result, class... Args>
struct Absent<Result CL_API_CALL(Args...)> {
    static Result CL_API_CALL call([[maybe_unused]] Args... args) {
        if constexpr (std::is_same_v<Result, cl_int>) {
            return CL_INVALID_OPERATION;
        } else {
            (refuse(args), ...);
            return Result();
        }
    }

private:
    template <class Other>
    static void refuse(Other) {}
    static void refuse(cl_int* error) {
        if (error != nullptr) *error = CL_INVALID_OPERATION;
    }
};

// A driver's functions. Every slot can be called. It begins as cl_icd_dispatch does.
struct Table {
#define CLSPLIT_LIKE(name, version, type) std::add_pointer_t<type> name = &Absent<type>::call;
#define CLSPLIT_SLOT(name, version) CLSPLIT_LIKE(name, version, decltype(::name))
    CLSPLIT_ICD_SLOTS(CLSPLIT_SLOT, CLSPLIT_LIKE)
    CLSPLIT_EXTENSION_SLOTS(CLSPLIT_LIKE)
#undef CLSPLIT_SLOT
#undef CLSPLIT_LIKE
};

template <class Function>
bool present(Function* slot) {
    return slot != &Absent<Function>::call;
}

}  // namespace clsplit::dispatch
