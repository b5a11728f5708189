// The stub vendor's state. STUB_VENDOR chooses what it plays:
//   3.0 (the default)  two GPUs and every slot
//   1.1                a table that ends where OpenCL 1.1's did
//   icd2               cl_khr_icd 2.0: functions come by name
//   hints              cl_khr_priority_hints and cl_khr_throttle_hints
//   twice              the first GPU is listed a second time, as old AMD drivers did
#pragma once

#include <list>
#include <mutex>

#include "tests/driver/stub/record.hpp"

namespace clsplit::test::stub {

struct Object {
    const void* dispatch = nullptr;
    const void* dispatch_data = nullptr;  // cl_khr_icd 2.0's
    int references = 1;
    Object* parent = nullptr;                // of a sub-device
    cl_uint bus = 0;                         // of a device
    std::vector<cl_device_id> devices = {};  // of a context, and of what is made in it
};

struct State {
    std::recursive_mutex mutex;
    std::string kind;
    std::list<Object> objects;  // never freed, so that a use after release can be told
    cl_platform_id platform = nullptr;
    std::vector<cl_device_id> devices;
    Record record;
    Call current;
};

State& state();

inline Object& object(void* handle) {
    return *static_cast<Object*>(handle);
}

// A new object, with the devices of the current call's first handle.
void* make_object();

// Notes a fault, unless `handle` is null or one of the stub's live objects.
bool check_handle(const void* handle);

// The slots that do more than record the call, make an object and succeed.
const dispatch::Table& behaviour();

// A slot or an extension function by its name.
void* function_named(const char* name);

}  // namespace clsplit::test::stub
