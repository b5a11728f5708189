// The part of CUDA's driver API that clsplit touches, as it is on 64-bit Linux. It is declared here
// so that a build needs no toolkit; tests/cuda/abi_check.cpp compares it with NVIDIA's header.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

namespace clsplit::partition::cuda {

// Any other code of the driver's passes through as it is.
enum class Result : int {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_context = 201,
    invalid_handle = 400,
    not_found = 500,
    not_ready = 600,
};

using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUmemHandle = unsigned long long;
using CUcontext = struct OpaqueContext*;
using CUstream = struct OpaqueStream*;
using CUevent = struct OpaqueEvent*;
using CUmemoryPool = struct OpaquePool*;
using Opaque = void*;  // any other handle

inline constexpr std::size_t legacy_stream = 1, per_thread_stream = 2;
inline constexpr int relaxed_capture = 2;
inline constexpr int on_device = 1;  // a Location's type
inline constexpr unsigned layered_array = 0x01, cubemap_array = 0x04;
inline constexpr unsigned sparse_array = 0x40, deferred_array = 0x80;

inline constexpr int ptx_input = 1;  // to the linker
inline constexpr std::size_t argument_buffer = 1,
                             argument_buffer_size = 2;  // in a launch's `extra`

enum class Attribute : int {
    multiprocessors = 16,
    pci_bus = 33,
    pci_device = 34,
    pci_domain = 50,
    major = 75,
    minor = 76,
};
enum class FunctionAttribute : int {
    most_threads = 0,
    ptx_version = 5,
    binary_version = 6,
    cache_mode = 7,
    most_dynamic_shared = 8,
    shared_carveout = 9,
    cluster_width = 11,
};
enum class PoolAttribute : int { reserved = 5, used = 7 };

// Of most structures only the head is declared, so they are never copied.
struct Extent {
    unsigned x, y, z;
};
struct LaunchConfig {
    Extent grid, block;
    unsigned shared_bytes;
    CUstream stream;
};
struct ExtendedConfig {
    LaunchConfig plain;
    void* attributes;
    unsigned attribute_count;
};
struct LaunchParams {
    Opaque function;
    LaunchConfig config;
};
struct Location {
    int type;
    CUdevice id;
};
// How both CUmemAllocationProp and CUmemPoolProps begin.
struct Placement {
    int type, handle_types;
    Location location;
};
struct AllocationNode {
    Placement placement;
    std::array<std::size_t, 11> other_fields;
    std::size_t bytes;
    CUdeviceptr address;
};
struct NodeParams {
    enum class Type : int { allocation = 10, free = 11 } type;
    std::array<int, 3> reserved;
    union {
        AllocationNode allocation;
        CUdeviceptr freed;
    };
};
struct ArrayShape {
    std::size_t width, height;
    int format;
    unsigned channels;
};
struct ArrayShape3D {
    std::size_t width, height, depth;
    int format;
    unsigned channels, flags;
};

// A name with `_ptsz` or `_ptds` is the same call, but that a null stream means the calling
// thread's own.
#define CLSPLIT_BOTH_STREAMS(X, name, ...) X(name, __VA_ARGS__) X(name##_ptsz, __VA_ARGS__)
#define CLSPLIT_BOTH_DEFAULTS(X, name, ...) X(name, __VA_ARGS__) X(name##_ptds, __VA_ARGS__)

// clang-format off

// The calls, launches aside, that would see a kernel half done if they came between its pieces.
#define CLSPLIT_CUDA_ORDERED(X) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpy, CUdeviceptr, CUdeviceptr, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyPeer, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, \
                          std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyHtoD_v2, CUdeviceptr, const void*, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyDtoH_v2, void*, CUdeviceptr, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyDtoD_v2, CUdeviceptr, CUdeviceptr, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyDtoA_v2, Opaque, std::size_t, CUdeviceptr, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyAtoD_v2, CUdeviceptr, Opaque, std::size_t, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyHtoA_v2, Opaque, std::size_t, const void*, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyAtoH_v2, void*, Opaque, std::size_t, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpyAtoA_v2, Opaque, std::size_t, Opaque, std::size_t, \
                          std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpy2D_v2, const void*) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpy2DUnaligned_v2, const void*) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpy3D_v2, const void*) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemcpy3DPeer, const void*) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD8_v2, CUdeviceptr, unsigned char, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD16_v2, CUdeviceptr, unsigned short, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD32_v2, CUdeviceptr, unsigned, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD2D8_v2, CUdeviceptr, std::size_t, unsigned char, \
                          std::size_t, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD2D16_v2, CUdeviceptr, std::size_t, unsigned short, \
                          std::size_t, std::size_t) \
    CLSPLIT_BOTH_DEFAULTS(X, cuMemsetD2D32_v2, CUdeviceptr, std::size_t, unsigned, std::size_t, \
                          std::size_t) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void*, std::size_t, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyDtoHAsync_v2, void*, CUdeviceptr, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, std::size_t, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyPeerAsync, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, \
                         std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyHtoAAsync_v2, Opaque, std::size_t, const void*, std::size_t, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyAtoHAsync_v2, void*, Opaque, std::size_t, std::size_t, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpy2DAsync_v2, const void*, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpy3DAsync_v2, const void*, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpy3DPeerAsync, const void*, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyBatchAsync, void*, void*, void*, std::size_t, void*, void*, \
                         std::size_t, void*, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpyBatchAsync_v2, void*, void*, void*, std::size_t, void*, \
                         void*, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpy3DBatchAsync, std::size_t, void*, void*, unsigned long long, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemcpy3DBatchAsync_v2, std::size_t, void*, unsigned long long, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD8Async, CUdeviceptr, unsigned char, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD16Async, CUdeviceptr, unsigned short, std::size_t, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD32Async, CUdeviceptr, unsigned, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD2D8Async, CUdeviceptr, std::size_t, unsigned char, \
                         std::size_t, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD2D16Async, CUdeviceptr, std::size_t, unsigned short, \
                         std::size_t, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemsetD2D32Async, CUdeviceptr, std::size_t, unsigned, std::size_t, \
                         std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamBeginCapture, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamBeginCapture_v2, CUstream, int) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamBeginCaptureToGraph, CUstream, Opaque, const void*, \
                         const void*, std::size_t, int)

// Those that make a stream wait for something that the program may have yet to do.
#define CLSPLIT_CUDA_WAITING(X) \
    CLSPLIT_BOTH_STREAMS(X, cuLaunchHostFunc, CUstream, void*, void*) \
    CLSPLIT_BOTH_STREAMS(X, cuLaunchHostFunc_v2, CUstream, void*, void*, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamAddCallback, CUstream, void*, void*, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamWaitValue32, CUstream, CUdeviceptr, unsigned, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamWaitValue32_v2, CUstream, CUdeviceptr, unsigned, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamWaitValue64, CUstream, CUdeviceptr, unsigned long, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamWaitValue64_v2, CUstream, CUdeviceptr, unsigned long, \
                         unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamBatchMemOp, CUstream, unsigned, void*, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamBatchMemOp_v2, CUstream, unsigned, void*, unsigned) \
    CLSPLIT_BOTH_STREAMS(X, cuWaitExternalSemaphoresAsync, const void*, const void*, unsigned, \
                         CUstream)

// Those by which code reaches the driver, and the program gets its handles.
#define CLSPLIT_CUDA_LOADING(X) \
    X(cuModuleLoad, Opaque*, const char*) \
    X(cuModuleLoadData, Opaque*, const void*) \
    X(cuModuleLoadDataEx, Opaque*, const void*, unsigned, int*, void**) \
    X(cuModuleLoadFatBinary, Opaque*, const void*) \
    X(cuModuleGetFunction, Opaque*, Opaque, const char*) \
    X(cuModuleUnload, Opaque) \
    X(cuLibraryLoadData, Opaque*, const void*, int*, void**, unsigned, int*, void**, unsigned) \
    X(cuLibraryLoadFromFile, Opaque*, const char*, int*, void**, unsigned, int*, void**, unsigned) \
    X(cuLibraryGetModule, Opaque*, Opaque) \
    X(cuLibraryGetKernel, Opaque*, Opaque, const char*) \
    X(cuLibraryUnload, Opaque) \
    X(cuKernelGetFunction, Opaque*, Opaque) \
    X(cuFuncSetCacheConfig, Opaque, int) \
    X(cuKernelSetCacheConfig, Opaque, int, CUdevice) \
    X(cuLinkCreate_v2, unsigned, int*, void**, Opaque*) \
    X(cuLinkAddData_v2, Opaque, int, void*, std::size_t, const char*, unsigned, int*, void**) \
    X(cuLinkAddFile_v2, Opaque, int, const char*, unsigned, int*, void**) \
    X(cuLinkComplete, Opaque, void**, std::size_t*) \
    X(cuLinkDestroy, Opaque)

// The exports that clsplit takes the place of, with their parameters.
#define CLSPLIT_CUDA_HELD(X) \
    CLSPLIT_CUDA_ORDERED(X) \
    CLSPLIT_CUDA_WAITING(X) \
    CLSPLIT_CUDA_LOADING(X) \
    X(cuGetProcAddress, const char*, void**, int, unsigned long) \
    X(cuGetProcAddress_v2, const char*, void**, int, unsigned long, int*) \
    CLSPLIT_BOTH_STREAMS(X, cuLaunchKernel, Opaque, unsigned, unsigned, unsigned, unsigned, \
                         unsigned, unsigned, unsigned, CUstream, void**, void**) \
    CLSPLIT_BOTH_STREAMS(X, cuLaunchCooperativeKernel, Opaque, unsigned, unsigned, unsigned, \
                         unsigned, unsigned, unsigned, unsigned, CUstream, void**) \
    CLSPLIT_BOTH_STREAMS(X, cuLaunchKernelEx, const ExtendedConfig*, Opaque, void**, void**) \
    CLSPLIT_BOTH_STREAMS(X, cuGraphLaunch, Opaque, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuStreamSynchronize, CUstream) \
    X(cuCtxSynchronize, void) \
    X(cuCtxSynchronize_v2, CUcontext) \
    X(cuLaunchCooperativeKernelMultiDevice, LaunchParams*, unsigned, unsigned) \
    X(cuLaunch, Opaque) \
    X(cuLaunchGrid, Opaque, int, int) \
    X(cuLaunchGridAsync, Opaque, int, int, CUstream) \
    X(cuCtxDestroy, CUcontext) \
    X(cuCtxDestroy_v2, CUcontext) \
    X(cuCtxDetach, CUcontext) \
    X(cuGreenCtxDestroy, Opaque) \
    X(cuDevicePrimaryCtxRelease, CUdevice) \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice) \
    X(cuDevicePrimaryCtxReset, CUdevice) \
    X(cuDevicePrimaryCtxReset_v2, CUdevice) \
    X(cuDeviceGetAttribute, int*, Attribute, CUdevice) \
    X(cuDeviceTotalMem, unsigned*, CUdevice) \
    X(cuMemGetInfo, unsigned*, unsigned*) \
    X(cuDeviceTotalMem_v2, std::size_t*, CUdevice) \
    X(cuMemGetInfo_v2, std::size_t*, std::size_t*) \
    X(cuMemAlloc_v2, CUdeviceptr*, std::size_t) \
    X(cuMemAllocManaged, CUdeviceptr*, std::size_t, unsigned) \
    X(cuMemAllocPitch_v2, CUdeviceptr*, std::size_t*, std::size_t, std::size_t, unsigned) \
    X(cuMemFree_v2, CUdeviceptr) \
    CLSPLIT_BOTH_STREAMS(X, cuMemAllocAsync, CUdeviceptr*, std::size_t, CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemAllocFromPoolAsync, CUdeviceptr*, std::size_t, CUmemoryPool, \
                         CUstream) \
    CLSPLIT_BOTH_STREAMS(X, cuMemFreeAsync, CUdeviceptr, CUstream) \
    X(cuMemPoolCreate, CUmemoryPool*, const Placement*) \
    X(cuMemPoolDestroy, CUmemoryPool) \
    X(cuMemCreate, CUmemHandle*, std::size_t, const Placement*, unsigned long long) \
    X(cuMemRetainAllocationHandle, CUmemHandle*, void*) \
    X(cuMemRelease, CUmemHandle) \
    X(cuMemMap, CUdeviceptr, std::size_t, std::size_t, CUmemHandle, unsigned long long) \
    X(cuMemUnmap, CUdeviceptr, std::size_t) \
    X(cuArrayCreate_v2, Opaque*, const ArrayShape*) \
    X(cuArray3DCreate_v2, Opaque*, const ArrayShape3D*) \
    X(cuArrayDestroy, Opaque) \
    X(cuMipmappedArrayCreate, Opaque*, const ArrayShape3D*, unsigned) \
    X(cuMipmappedArrayDestroy, Opaque) \
    X(cuGraphAddMemAllocNode, Opaque*, Opaque, const Opaque*, std::size_t, AllocationNode*) \
    X(cuGraphAddMemFreeNode, Opaque*, Opaque, const Opaque*, std::size_t, CUdeviceptr) \
    X(cuGraphAddNode, Opaque*, Opaque, const Opaque*, std::size_t, NodeParams*) \
    X(cuGraphAddNode_v2, Opaque*, Opaque, const Opaque*, const void*, std::size_t, NodeParams*)

// Those that it cannot do without. Drivers have had them all since 418.
#define CLSPLIT_CUDA_NEEDED(X) \
    X(cuDriverGetVersion, int*) \
    X(cuDeviceGetCount, int*) \
    X(cuDeviceGet, CUdevice*, int) \
    X(cuDeviceGetName, char*, int, CUdevice) \
    X(cuDeviceGetUuid, unsigned char*, CUdevice) \
    X(cuDevicePrimaryCtxGetState, CUdevice, unsigned*, int*) \
    X(cuDevicePrimaryCtxRetain, CUcontext*, CUdevice) \
    X(cuCtxGetCurrent, CUcontext*) \
    X(cuCtxGetDevice, CUdevice*) \
    X(cuCtxPushCurrent_v2, CUcontext) \
    X(cuCtxPopCurrent_v2, CUcontext*) \
    X(cuModuleGetGlobal_v2, CUdeviceptr*, std::size_t*, Opaque, const char*) \
    X(cuFuncGetAttribute, int*, FunctionAttribute, Opaque) \
    X(cuFuncSetAttribute, Opaque, FunctionAttribute, int) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Opaque, int, std::size_t) \
    X(cuStreamQuery, CUstream) \
    X(cuStreamGetCtx, CUstream, CUcontext*) \
    X(cuStreamIsCapturing, CUstream, int*) \
    X(cuThreadExchangeStreamCaptureMode, int*) \
    X(cuEventCreate, CUevent*, unsigned) \
    X(cuEventRecord, CUevent, CUstream) \
    X(cuEventQuery, CUevent) \
    X(cuEventElapsedTime, float*, CUevent, CUevent) \
    X(cuEventDestroy_v2, CUevent)

// Those that it uses where the driver has them.
#define CLSPLIT_CUDA_WANTED(X) \
    X(cuDeviceGetUuid_v2, unsigned char*, CUdevice) \
    X(cuCtxGetId, CUcontext, unsigned long long*) \
    X(cuCtxFromGreenCtx, CUcontext*, Opaque) \
    X(cuFuncGetName, const char**, Opaque) \
    X(cuKernelGetName, const char**, Opaque) \
    X(cuFuncGetParamInfo, Opaque, std::size_t, std::size_t*, std::size_t*) \
    X(cuLibraryGetGlobal, CUdeviceptr*, std::size_t*, Opaque, const char*) \
    X(cuDeviceGetMemPool, CUmemoryPool*, CUdevice) \
    X(cuMemPoolGetAttribute, CUmemoryPool, PoolAttribute, void*) \
    X(cuMemPoolTrimTo, CUmemoryPool, std::size_t)

// clang-format on

// Null where the driver has no such export.
struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define CLSPLIT_MEMBER(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
    CLSPLIT_CUDA_HELD(CLSPLIT_MEMBER)
    CLSPLIT_CUDA_NEEDED(CLSPLIT_MEMBER)
    CLSPLIT_CUDA_WANTED(CLSPLIT_MEMBER)
#undef CLSPLIT_MEMBER
};

}  // namespace clsplit::partition::cuda
