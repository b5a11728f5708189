// A libcuda.so.1 with two cards of 8 SMs that compute nothing, but take real time over it. It
// records what it is given, and aborts where NVIDIA's driver would crash or a capture would be
// ruined. Where NVIDIA's header leaves a call's needs open, it takes the strictest reading.
#include <dlfcn.h>
#include <pthread.h>

#include "tests/cuda/stand_in_machine.hpp"

using namespace stand_in;

namespace {

Result launch(Opaque task, CUstream stream, bool per_thread, unsigned width = 1) {
    if (task == nullptr) return Result::invalid_handle;
    if (width == 0) return invalid_value;
    ++machine.figures["launches"];
    return submit(stream_of(stream, per_thread), static_cast<Task*>(task));
}

Result launch_kernel(Opaque handle, const LaunchConfig& config, bool per_thread, void** arguments,
                     void** extra) {
    const auto* const task = static_cast<Task*>(handle);
    if (task != nullptr && task->run) return task->run(config, per_thread, arguments, extra);
    return launch(handle, config.stream, per_thread, config.grid.x);
}

Event& event_of(CUevent handle) {
    insist(machine.captures == 0 || capture_mode == relaxed_capture, "a look ruined a capture");
    reinterpret_cast<Event*>(handle)->check();
    advance();
    return *reinterpret_cast<Event*>(handle);
}

template <class Name>
Result allocate(Name* name, std::size_t bytes) {
    if (!has_context()) return Result::invalid_context;
    if (name == nullptr || bytes == 0) return invalid_value;
    if (bytes > card_memory) return Result::out_of_memory;
    std::memcpy(name, &(machine.next_name += card_memory), sizeof *name);
    return ok;
}

Result end_context(Context* context) {
    if (context == nullptr) return invalid_value;
    ++context->life;
    context->active = false;
    return ok;
}

Result release_primary(CUdevice device) {
    Context& primary = machine.primaries.at(static_cast<std::size_t>(device));
    return --primary.references == 0 ? end_context(&primary) : ok;
}

// CUDA_VISIBLE_DEVICES=1 is the only other choice.
int card_of(CUdevice device) {
    return std::getenv("CUDA_VISIBLE_DEVICES") != nullptr ? 1 : device;
}

// So that an OpenCL stand-in that gives only a name passes for the same card.
bool is_anonymous() {
    return std::getenv("STAND_IN_CUDA_ANONYMOUS") != nullptr;
}

int attribute_of(CUdevice device, Attribute which) {
    if (which == Attribute::minor) return 6;
    if (which == Attribute::pci_bus) return is_anonymous() ? 0 : card_of(device) + 1;
    return which == Attribute::pci_device || which == Attribute::pci_domain ? 0 : 8;
}

Result find_export(const char* name, void** found, int version, unsigned long flags) {
    static void* const self = [] {
        Dl_info own{};
        dladdr(reinterpret_cast<void*>(insist), &own);
        return dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }();
    if (name == nullptr || found == nullptr) return invalid_value;
    const bool is_first_form = std::strcmp(name, "cuGetProcAddress") == 0 && version < 12000;
    for (const char* form : {"_v3", "_v2", ""}) {
        if ((form[0] != 0 && is_first_form) || (std::strcmp(form, "_v3") == 0 && version < 99000))
            continue;
        for (const char* stream : {flags == 2 ? "_ptsz" : "", ""}) {
            *found = dlsym(self, (std::string(name) + form + stream).c_str());
            if (*found != nullptr) return ok;
        }
    }
    return Result::not_found;
}

}  // namespace

// Each definition below must agree with these.
#define DECLARE(name, ...) VISIBLE Result name(__VA_ARGS__);
CLSPLIT_CUDA_HELD(DECLARE)
CLSPLIT_CUDA_NEEDED(DECLARE)
CLSPLIT_CUDA_WANTED(DECLARE)

// clang-format off

// What tests set up and read.
VISIBLE Opaque stand_in_task(const char* name, double microseconds, int waits, Opaque releases) {
    return new Task{name, microseconds, waits != 0, static_cast<Task*>(releases)};
}
EXPORT(stand_in_release, (Task* task), task->released = microseconds_now(); return ok)
EXPORT(stand_in_fail, (Result fault), machine.fault = fault; return ok)
EXPORT(stand_in_resize, (Task* task, double microseconds), task->length = microseconds; return ok)
EXPORT(stand_in_set, (const char* figure, double value), machine.figures[figure] = value; return ok)
EXPORT(stand_in_take, (const char* figure, double* value),
       return answer(value, std::exchange(machine.figures[figure], 0)))
EXPORT(stand_in_frame, (int microseconds),
       machine.free_at[0] = std::max(machine.free_at[0], microseconds_now()) + microseconds; return ok)
VISIBLE const char* stand_in_last_call() { return machine.last_call.c_str(); }

// Exports that clsplit has never heard of.
EXPORT(cuFromTheFuture, (int* value), return answer(value, 42))
EXPORT(cuCtxDestroy_v3, (Context* context), return end_context(context))
EXPORT(cuGraphLaunch_v3, (Opaque graph), return launch(graph, nullptr, false))

EXPORT(cuInit, (U), if (!std::exchange(machine.started, true)) pthread_atfork(nullptr, nullptr, [] { machine.fault = not_initialized; });
       return ok)
EXPORT(cuDriverGetVersion, (int* version), return answer(version, 13000))
EXPORT(cuGetProcAddress, (const char* n, void** f, int v, unsigned long l), return find_export(n, f, v, l))
EXPORT(cuGetProcAddress_v2, (const char* n, void** f, int v, unsigned long l, int*), return find_export(n, f, v, l))

EXPORT(cuDeviceGetCount, (int* count),
       return machine.started ? answer(count, card_of(0) == 0 && !is_anonymous() ? 2 : 1) : not_initialized)
EXPORT(cuDeviceGet, (CUdevice* device, int ordinal), return answer(device, ordinal))
EXPORT(cuDeviceGetName, (char* name, int room, CUdevice),
       std::snprintf(name, static_cast<Size>(room), "Stand-in GPU"); return ok)
EXPORT(cuDeviceGetUuid, (unsigned char* uuid, CUdevice device),
       std::fill_n(uuid, 16, is_anonymous() ? 0 : card_of(device) + 1); return ok)
NOTED(cuDeviceGetAttribute, (int* value, Attribute which, CUdevice device), (value, which, device),
      answer(value, attribute_of(device, which)))
EXPORT(cuDeviceComputeCapability, (int* major, int* minor, CUdevice), *major = 8; return answer(minor, 6))
NOTED(cuDeviceTotalMem, (U* total, CUdevice d), (total, d), answer(total, card_memory))
NOTED(cuDeviceTotalMem_v2, (Size* total, CUdevice d), (total, d), answer(total, card_memory))
NOTED(cuMemGetInfo, (U* free, U* total), (free, total), (answer(free, card_memory), answer(total, card_memory)))
NOTED(cuMemGetInfo_v2, (Size* free, Size* total), (free, total), (answer(free, card_memory), answer(total, card_memory)))

EXPORT(cuCtxCreate, (Context** made, U, CUdevice device), current() = new Context{device}; return answer(made, current()))
EXPORT(cuCtxSetCurrent, (Context* context), current() = context; return ok)
EXPORT(cuCtxGetCurrent, (CUcontext* context), return answer(context, reinterpret_cast<CUcontext>(current())))
EXPORT(cuCtxGetId, (CUcontext handle, unsigned long long* id), const auto* context = reinterpret_cast<Context*>(handle);
       return context->active ? answer(id, reinterpret_cast<Size>(context) << 16 | context->life) : Result::invalid_context)
EXPORT(cuCtxGetDevice, (CUdevice* device), return has_context() ? answer(device, current()->device) : Result::invalid_context)
EXPORT(cuCtxPushCurrent_v2, (CUcontext context), ++context_depth; current() = reinterpret_cast<Context*>(context); return ok)
EXPORT(cuCtxPopCurrent_v2, (CUcontext* context), cuCtxGetCurrent(context); --context_depth; return ok)
EXPORT(cuDevicePrimaryCtxRetain, (CUcontext* handle, CUdevice device), Context& context = machine.primaries.at(static_cast<Size>(device & 1));
       ++context.references; context.active = true; return answer(handle, reinterpret_cast<CUcontext>(&context)))
EXPORT(cuDevicePrimaryCtxGetState, (CUdevice device, U*, int* active),
       return answer(active, machine.primaries.at(static_cast<Size>(device)).active))
NOTED(cuCtxDestroy, (CUcontext c), (c), end_context(reinterpret_cast<Context*>(c)))
NOTED(cuCtxDestroy_v2, (CUcontext c), (c), end_context(reinterpret_cast<Context*>(c)))
NOTED(cuCtxDetach, (CUcontext c), (c), end_context(reinterpret_cast<Context*>(c)))
EXPORT(cuCtxFromGreenCtx, (CUcontext* context, Opaque green), return answer(context, static_cast<CUcontext>(green)))
NOTED(cuGreenCtxDestroy, (Opaque c), (c), end_context(static_cast<Context*>(c)))
NOTED(cuDevicePrimaryCtxRelease, (CUdevice d), (d), release_primary(d))
NOTED(cuDevicePrimaryCtxRelease_v2, (CUdevice d), (d), release_primary(d))
NOTED(cuDevicePrimaryCtxReset, (CUdevice d), (d), end_context(&machine.primaries.at(static_cast<Size>(d))))
NOTED(cuDevicePrimaryCtxReset_v2, (CUdevice d), (d), end_context(&machine.primaries.at(static_cast<Size>(d))))

EXPORT(cuStreamCreate, (Stream** made, U), machine.streams.insert(*made = new Stream{{current()}}); return ok)
EXPORT(cuStreamDestroy_v2, (CUstream stream), stream_of(stream)->destroyed = true; return ok)
EXPORT(cuStreamGetCtx, (CUstream handle, CUcontext* context), const Stream* stream = stream_of(handle);
       return stream != nullptr ? answer(context, reinterpret_cast<CUcontext>(stream->context)) : Result::invalid_context)
EXPORT(cuStreamIsCapturing, (CUstream handle, int* status), const Stream* stream = stream_of(handle);
       return stream != nullptr ? answer(status, stream->capture != nullptr) : Result::invalid_context)
EXPORT(cuStreamQuery, (CUstream handle), const Stream* stream = stream_of(handle); advance();
       return stream->pending.empty() && stream->free_at <= microseconds_now() ? ok : Result::not_ready)
EXPORT(cuStreamEndCapture, (CUstream stream, Task** graph), --machine.captures;
       return answer(graph, std::exchange(stream_of(stream)->capture, nullptr)))
EXPORT(cuThreadExchangeStreamCaptureMode, (int* mode), if (!has_context()) return Result::invalid_context;
       std::swap(*mode, capture_mode); return ok)

static Result await_context(const char* name, CUcontext given) {
    const auto is_busy = [&, context = given != nullptr ? reinterpret_cast<Context*>(given) : current()] {
        const Call call;
        call.note(name, given);
        advance();
        return std::ranges::any_of(machine.streams, [&](const Stream* stream) {
            return stream->context == context && (!stream->pending.empty() || stream->free_at > microseconds_now());
        });
    };
    while (is_busy()) std::this_thread::sleep_for(std::chrono::microseconds(20));
    return ok;
}
VISIBLE Result cuCtxSynchronize() { return await_context("cuCtxSynchronize", nullptr); }
VISIBLE Result cuCtxSynchronize_v2(CUcontext context) { return await_context("cuCtxSynchronize_v2", context); }

// Like NVIDIA's, it spins.
static Result await_stream(const char* name, CUstream handle, bool own) {
    for (const double began = microseconds_now(); machine.fault == ok;) {
        const Call call;
        call.note(name, handle);
        advance();
        const Stream* stream = stream_of(handle, own);
        if (stream == nullptr) return Result::invalid_context;
        if (!stream->pending.empty() || stream->free_at > microseconds_now()) continue;
        machine.figures["spun"] += microseconds_now() - began;
        return ok;
    }
    return machine.fault;
}
VISIBLE Result cuStreamSynchronize(CUstream stream) { return await_stream("cuStreamSynchronize", stream, false); }
VISIBLE Result cuStreamSynchronize_ptsz(CUstream stream) { return await_stream("cuStreamSynchronize_ptsz", stream, true); }

EXPORT(cuEventCreate, (CUevent* made, U), if (!has_context()) return Result::invalid_context;
       ++machine.figures["events"]; return answer(made, reinterpret_cast<CUevent>(new Event{{current()}})))
EXPORT(cuEventRecord, (CUevent handle, CUstream into), auto* event = reinterpret_cast<Event*>(handle); event->check();
       Stream* stream = stream_of(into);
       insist(stream != nullptr && stream->context == event->context, "an event went to another context");
       ++machine.figures["records"]; event->reached = unknown; return submit(stream, nullptr, event))
EXPORT(cuEventQuery, (CUevent event), return event_of(event).reached <= microseconds_now() ? ok : Result::not_ready)
EXPORT(cuEventElapsedTime, (float* elapsed, CUevent start, CUevent end),
       if (cuEventQuery(start) != ok || cuEventQuery(end) != ok) return Result::not_ready;
       if (!has_context() || start == end) return Result::invalid_handle;
       ++machine.figures["measured"]; return answer(elapsed, (event_of(end).reached - event_of(start).reached) / 1e3))
EXPORT(cuEventDestroy_v2, (CUevent event), event_of(event).destroyed = true; return ok)

EXPORT(cuFuncGetName, (const char**, Opaque), return invalid_value)
EXPORT(cuKernelGetName, (const char** name, Opaque task), return answer(name, static_cast<Task*>(task)->name.c_str()))
NOTED_BOTH(cuLaunchKernel, (Opaque f, U x, U y, U z, U a, U b, U c, U m, CUstream s, void** p, void** e),
           (f, x, y, z, a, b, c, m, s, p, e), launch_kernel(f, {{x, y, z}, {a, b, c}, m, s}, own, p, e))
NOTED_BOTH(cuLaunchCooperativeKernel, (Opaque f, U x, U y, U z, U a, U b, U c, U m, CUstream s, void** p),
           (f, x, y, z, a, b, c, m, s, p), launch_kernel(f, {{x, y, z}, {a, b, c}, m, s}, own, p, nullptr))
NOTED_BOTH(cuLaunchKernelEx, (const ExtendedConfig* c, Opaque f, void** p, void** e), (c, f, p, e),
           c != nullptr ? launch_kernel(f, c->plain, own, p, e) : invalid_value)
NOTED_BOTH(cuGraphLaunch, (Opaque g, CUstream s), (g, s), launch(g, s, own))
NOTED(cuLaunchCooperativeKernelMultiDevice, (LaunchParams* l, U n, U flags), (l, n, flags),
      l != nullptr ? launch(l->function, l->config.stream, false) : invalid_value)
NOTED(cuLaunch, (Opaque f), (f), launch(f, nullptr, false))
NOTED(cuLaunchGrid, (Opaque f, int w, int h), (f, w, h), launch(f, nullptr, false))
NOTED(cuLaunchGridAsync, (Opaque f, int w, int h, CUstream s), (f, w, h, s), launch(f, s, false))

EXPORT(cuMemAlloc, (U*, U), return Result::invalid_context)
EXPORT(cuMemFree, (U), return Result::invalid_context)
NOTED(cuMemAlloc_v2, (Address* a, Size n), (a, n), allocate(a, n))
NOTED(cuMemAllocManaged, (Address* a, Size n, U flags), (a, n, flags), allocate(a, n))
NOTED(cuMemAllocPitch_v2, (Address* a, Size* p, Size w, Size h, U e), (a, p, w, h, e), allocate(a, w * h))
NOTED(cuMemFree_v2, (Address a), (a), has_context() ? ok : Result::invalid_context)
NOTED_BOTH(cuMemAllocAsync, (Address* a, Size n, CUstream s), (a, n, s), (machine.figures["pooled"] = static_cast<double>(n), allocate(a, n)))
NOTED_BOTH(cuMemAllocFromPoolAsync, (Address* a, Size n, CUmemoryPool p, CUstream s), (a, n, p, s), allocate(a, n))
NOTED_BOTH(cuMemFreeAsync, (Address a, CUstream s), (a, s), (machine.figures["kept"] = machine.figures["pooled"], ok))
NOTED(cuMemPoolCreate, (CUmemoryPool* p, const Placement* w), (p, w), w != nullptr ? allocate(p, 1) : invalid_value)
NOTED(cuMemPoolDestroy, (CUmemoryPool p), (p), ok)
EXPORT(cuDeviceGetMemPool, (CUmemoryPool* pool, CUdevice), return answer(pool, reinterpret_cast<CUmemoryPool>(&machine)))
EXPORT(cuMemPoolGetAttribute, (CUmemoryPool, PoolAttribute which, void* value),
       return answer(static_cast<Size*>(value), which == PoolAttribute::reserved ? machine.figures["kept"] : 0))
EXPORT(cuMemPoolTrimTo, (CUmemoryPool, Size), machine.figures["kept"] = 0; return ok)
NOTED(cuMemCreate, (CUmemHandle* h, Size n, const Placement* w, unsigned long long f), (h, n, w, f), allocate(h, n))
NOTED(cuMemRetainAllocationHandle, (CUmemHandle* h, void* a), (h, a), answer(h, machine.next_name))
NOTED(cuMemRelease, (CUmemHandle h), (h), ok)
NOTED(cuMemMap, (Address a, Size n, Size o, CUmemHandle h, unsigned long long f), (a, n, o, h, f), ok)
NOTED(cuMemUnmap, (Address a, Size n), (a, n), ok)
NOTED(cuArrayCreate_v2, (Opaque* a, const ArrayShape* s), (a, s), allocate(a, s != nullptr))
NOTED(cuArray3DCreate_v2, (Opaque* a, const ArrayShape3D* s), (a, s), allocate(a, s != nullptr))
NOTED(cuArrayDestroy, (Opaque a), (a), ok)
NOTED(cuMipmappedArrayCreate, (Opaque* a, const ArrayShape3D* s, U n), (a, s, n), allocate(a, s != nullptr))
NOTED(cuMipmappedArrayDestroy, (Opaque a), (a), ok)
NOTED(cuGraphAddMemAllocNode, (Opaque* m, Opaque g, const Opaque* d, Size n, AllocationNode* p), (m, g, d, n, p),
      p != nullptr ? allocate(&p->address, p->bytes) : invalid_value)
NOTED(cuGraphAddMemFreeNode, (Opaque* m, Opaque g, const Opaque* d, Size n, Address a), (m, g, d, n, a), ok)
NOTED(cuGraphAddNode, (Opaque* m, Opaque g, const Opaque* d, Size n, NodeParams* p), (m, g, d, n, p),
      p != nullptr && p->type == NodeParams::Type::allocation ? allocate(&p->allocation.address, 1) : ok)
NOTED(cuGraphAddNode_v2, (Opaque* m, Opaque g, const Opaque* d, const void* e, Size n, NodeParams* p), (m, g, d, e, n, p),
      p != nullptr && p->type == NodeParams::Type::allocation ? allocate(&p->allocation.address, 1) : ok)
