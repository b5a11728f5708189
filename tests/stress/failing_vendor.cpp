// Stands between clsplit and the real driver in FAILING_VENDOR_OVER, and fails at a chosen call.
// Only its platform is its own: clsplit calls a vendor through that one table.
#include "tests/stress/failing_vendor.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "dispatch/vendor.hpp"
#include "icd/entry.hpp"
#include "os/environment.hpp"

namespace clsplit::test {
namespace {

using dispatch::Table;

struct Saboteur {
    const dispatch::Vendor& real =
        *dispatch::load_vendor(os::variable("FAILING_VENDOR_OVER").value()).at(0);
    std::mutex mutex;
    // A failure before main() can plan one.
    Failure plan{.function = "",
                 .occurrence = static_cast<unsigned>(
                     std::stoul(os::variable("FAILING_VENDOR_AT").value_or("0")))};
    FailureReport report;
    unsigned matches = 0;
    std::set<cl_event> dead_events;  // each is kept, so that its address is not used again

    bool strikes(std::string_view function, bool at_launch) {
        const std::lock_guard lock(mutex);
        if (at_launch != (plan.kind == Failure::Kind::dead_launch)) return false;
        ++report.calls[std::string(function)];
        if (report.happened) return plan.kind == Failure::Kind::lost_device;
        if (!plan.function.empty() && plan.function != function) return false;
        return report.happened = ++matches == plan.occurrence;
    }

    bool is_dead(cl_event event) {
        const std::lock_guard lock(mutex);
        return dead_events.contains(event);
    }
};

Saboteur& saboteur() {
    static auto& only = *new Saboteur;
    return only;
}

template <class Value>
Value inward(Value value) {
    return value;
}

cl_platform_id inward(cl_platform_id) {
    return saboteur().real.platform;
}

cl_context CL_API_CALL create_context(
    const cl_context_properties*, cl_uint count, const cl_device_id* devices,
    void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data, cl_int* code) {
    return saboteur().real.clCreateContext(nullptr, count, devices, notify, data, code);
}

cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t* offset, const size_t* global, const size_t* local,
                                 cl_uint count, const cl_event* waits, cl_event* event) {
    Saboteur& self = saboteur();
    if (event == nullptr || !self.strikes("clEnqueueNDRangeKernel", true)) {
        return self.real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                count, waits, event);
    }
    const cl_int status = self.real.clEnqueueMarkerWithWaitList(queue, count, waits, event);
    self.real.clRetainEvent(*event);
    const std::lock_guard lock(self.mutex);
    self.dead_events.insert(*event);
    return status;
}

cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t room, void* value,
                                  size_t* size) {
    const cl_int status = saboteur().real.clGetEventInfo(event, name, room, value, size);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && saboteur().is_dead(event)) {
        cl_int& state = *static_cast<cl_int*>(value);
        if (state == CL_COMPLETE) state = CL_OUT_OF_RESOURCES;
    }
    return status;
}

// What a call does when it is not refused.
const Table& behaviour() {
    static const Table table = [] {
        Table changed = static_cast<const Table&>(saboteur().real);
        changed.clCreateContext = create_context;
        changed.clEnqueueNDRangeKernel = enqueue_range;
        changed.clGetEventInfo = get_event_info;
        return changed;
    }();
    return table;
}

template <auto slot>
std::string_view name_of_slot;

template <auto slot, class Result, class... Values>
Result CL_API_CALL may_fail(Values... values) {
    if (saboteur().strikes(name_of_slot<slot>, false)) {
        return icd::failed<Result>(CL_OUT_OF_RESOURCES, values...);
    }
    return (behaviour().*slot)(inward(values)...);
}

template <auto slot, class Result, class... Values>
void intercept(Result(CL_API_CALL*& place)(Values...), std::string_view name) {
    name_of_slot<slot> = name;
    if (!dispatch::present(behaviour().*slot)) {
        place = nullptr;
    } else if (name.starts_with("clRetain") || name.starts_with("clRelease")) {
        place = behaviour().*slot;  // counting references needs no device
    } else {
        place = may_fail<slot, Result, Values...>;
    }
}

const Table& failing_table() {
    static const Table table = [] {
        Table filled;
#define FAILING_SLOT(name, ...) intercept<&Table::name>(filled.name, #name);
        CLSPLIT_ICD_SLOTS(FAILING_SLOT, FAILING_SLOT)
#undef FAILING_SLOT
        return filled;
    }();
    return table;
}

cl_int CL_API_CALL list_own_platform(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    static const Table* platform = &failing_table();
    if (room > 0) *platforms = reinterpret_cast<cl_platform_id>(&platform);
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

}  // namespace
}  // namespace clsplit::test

extern "C" {

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
    using namespace clsplit::test;
    const std::string_view wanted = name;
    if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(list_own_platform);
    if (wanted != "clGetPlatformInfo") return nullptr;
    return reinterpret_cast<void*>(failing_table().clGetPlatformInfo);
}

[[gnu::visibility("default")]] void plan_failure(const clsplit::test::Failure* next,
                                                 clsplit::test::FailureReport* last) {
    auto& self = clsplit::test::saboteur();
    const std::lock_guard lock(self.mutex);
    *last = std::exchange(self.report, {});
    self.plan = *next;
    self.matches = 0;
}
}
