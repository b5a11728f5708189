// An OpenCL driver that computes nothing and records every call.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/driver/stub/objects.hpp"

namespace clsplit::test::stub {
namespace {

using dispatch::Table;

const void* shown_table = nullptr;

template <class Value>
void answer(Value) {}

void answer(cl_int* code) {
    if (code != nullptr) *code = CL_SUCCESS;
}

void answer(cl_event* event) {
    if (event == nullptr) return;
    *event = static_cast<cl_event>(make_object());
    state().current.made = *event;
}

template <auto slot, class Result, class... Values>
Result behave(Values... values) {
    (answer(values), ...);
    if (dispatch::present(behaviour().*slot)) return (behaviour().*slot)(values...);
    if constexpr (Handle<Result>) {
        return static_cast<Result>(make_object());
    } else if constexpr (std::is_same_v<Result, void*>) {
        static char mapped[4096];
        return mapped;
    } else {
        return Result();
    }
}

// Makes a call the current one, and records it when it ends. Callbacks can nest calls.
class Recording {
public:
    Recording(const char* name, const Arguments& arguments)
        : lock_(state().mutex), outer_(std::exchange(state().current, Call{name, arguments})) {}
    ~Recording() { state().record.calls.push_back(std::exchange(state().current, outer_)); }

private:
    std::lock_guard<std::recursive_mutex> lock_;
    Call outer_;
};

template <auto slot>
const char* slot_name = nullptr;

template <auto slot, class Result, class... Values>
Result CL_API_CALL recorded(Values... values) {
    const Recording recording(slot_name<slot>, Arguments::of(values...));
    const auto handles = state().current.arguments.handles;
    if (!std::all_of(handles.begin(), handles.end(), check_handle)) {
        return dispatch::Absent<Result(Values...)>::call(values...);
    }
    if constexpr (Handle<Result>) {
        Result made = behave<slot, Result>(values...);
        state().current.made = made;
        return made;
    } else {
        return behave<slot, Result>(values...);
    }
}

template <auto slot, class Result, class... Values>
void record_in(Result(CL_API_CALL*& place)(Values...), const char* name) {
    slot_name<slot> = name;
    place = recorded<slot, Result, Values...>;
}

const Table& recording_table() {
    static const Table table = [] {
        Table filled;
#define STUB_SLOT(name, ...) record_in<&Table::name>(filled.name, #name);
        CLSPLIT_ICD_SLOTS(STUB_SLOT, STUB_SLOT)
        CLSPLIT_EXTENSION_SLOTS(STUB_SLOT)
#undef STUB_SLOT
        return filled;
    }();
    return table;
}

// OpenCL 1.1's part of the table, placed so that reading one slot more crashes.
const void* short_table() {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    auto* pages = static_cast<char*>(
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + page, page, PROT_NONE);
    const size_t length = offsetof(Table, clCreateSubDevices);
    return std::memcpy(pages + page - length, &recording_table(), length);
}

// The tags, and only what a loader that knows nothing of them calls as it starts.
const void* tagged_table() {
    static void* slots[sizeof(Table) / sizeof(void*)] = {};
    std::memcpy(slots, &recording_table(), offsetof(Table, clCreateContext));
    for (const size_t tagged :
         {offsetof(Table, clGetPlatformIDs), offsetof(Table, clUnloadCompiler)}) {
        slots[tagged / sizeof(void*)] = reinterpret_cast<void*>(0x4F50454E434C3331);
    }
    return slots;
}

State* new_state() {
    auto* made = new State;
    const char* kind = std::getenv("STUB_VENDOR");
    made->kind = kind != nullptr ? kind : "3.0";
    shown_table = made->kind == "1.1"    ? short_table()
                  : made->kind == "icd2" ? tagged_table()
                                         : &recording_table();
    made->platform =
        reinterpret_cast<cl_platform_id>(&made->objects.emplace_back(Object{shown_table}));
    for (const cl_uint bus : {1U, 2U, 1U}) {
        Object& device = made->objects.emplace_back(Object{.dispatch = shown_table, .bus = bus});
        made->devices.push_back(reinterpret_cast<cl_device_id>(&device));
    }
    if (made->kind != "twice") made->devices.pop_back();
    return made;
}

cl_int CL_API_CALL list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (room > 0) *platforms = state().platform;
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

void* CL_API_CALL function_for_platform(cl_platform_id, const char* name) {
    return function_named(name);
}

cl_int CL_API_CALL set_dispatch_data(cl_platform_id, void*) {
    return CL_SUCCESS;
}

}  // namespace

State& state() {
    static State* const only = new_state();
    return *only;
}

void* make_object() {
    Object& made = state().objects.emplace_back(Object{shown_table});
    const auto& handles = state().current.arguments.handles;
    if (!handles.empty() && handles.front() != nullptr)
        made.devices = object(handles.front()).devices;
    return &made;
}

bool check_handle(const void* handle) {
    const bool live =
        std::any_of(state().objects.begin(), state().objects.end(),
                    [&](const Object& own) { return &own == handle && own.references > 0; });
    if (handle == nullptr || live) return true;
    state().record.faults.push_back(state().current.name + " got a foreign or released handle");
    return false;
}

void* function_named(const char* name) {
    const std::string wanted = name;
    if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(list_platforms);
    if (state().kind == "icd2") {
        if (wanted == "clIcdGetFunctionAddressForPlatformKHR") {
            return reinterpret_cast<void*>(function_for_platform);
        }
        if (wanted == "clIcdSetPlatformDispatchDataKHR")
            return reinterpret_cast<void*>(set_dispatch_data);
    }
    if (wanted == "clCreateCommandBufferKHR") return reinterpret_cast<void*>(std::abort);
#define STUB_SLOT(slot, ...) \
    if (wanted == #slot) return reinterpret_cast<void*>(recording_table().slot);
    CLSPLIT_ICD_SLOTS(STUB_SLOT, STUB_SLOT)
    CLSPLIT_EXTENSION_SLOTS(STUB_SLOT)
#undef STUB_SLOT
    return nullptr;
}

}  // namespace clsplit::test::stub

extern "C" {

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
    return clsplit::test::stub::function_named(name);
}

[[gnu::visibility("default")]] void stub_take_record(clsplit::test::stub::Record* taken) {
    auto& state = clsplit::test::stub::state();
    const std::lock_guard lock(state.mutex);
    *taken = std::exchange(state.record, {});
}
}
