#include "tests/driver/stub/world.hpp"

#include <cstring>

#include "os/library.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/cl.hpp"
#include "tests/support/suite.hpp"

namespace clsplit::test::stub {
namespace {

const void* dispatch_of(void* handle) {
    return *static_cast<const void**>(handle);
}

}  // namespace

std::vector<Call> take_calls() {
    Record record;
    os::Library(current_driver().library).find<TakeRecord>("stub_take_record")(&record);
    CAPTURE(record.faults);
    CHECK(record.faults.empty());
    return record.calls;
}

std::optional<Call> take_call(const std::string& name) {
    std::optional<Call> last;
    for (const Call& call : take_calls()) {
        if (call.name.starts_with(name)) last = call;
    }
    return last;
}

template <class Kind, class Make>
void World::make_two(const char* call, Make make) {
    for (Kind& handle : std::get<std::array<Kind, 2>>(objects_)) {
        handle = make();
        inner_[handle] = take_call(call).value_or(Call{}).made;
    }
}

World::World() {
    cl_platform_id platform = clsplit_platform();
    std::memcpy(static_cast<void*>(&table), dispatch_of(platform),
                offsetof(dispatch::Table, clCreateCommandQueueWithPropertiesKHR));
#define WORLD_EXTENSION(name, ...)                       \
    table.name = reinterpret_cast<decltype(table.name)>( \
        clGetExtensionFunctionAddressForPlatform(platform, #name));
    CLSPLIT_EXTENSION_SLOTS(WORLD_EXTENSION)
#undef WORLD_EXTENSION

    const auto slices = devices(platform);
    const auto real = devices(native_platform());
    std::get<0>(objects_) = {platform, platform};
    std::get<1>(objects_) = {slices.at(0), slices.at(1)};
    inner_ = {{platform, native_platform()}, {slices[0], real.at(0)}, {slices[1], real.at(1)}};

    make_two<cl_context>("clCreateContext", [&] {
        return create(clCreateContext, nullptr, 2, slices.data(), nullptr, nullptr);
    });
    auto* context = one<cl_context>();
    make_two<cl_command_queue>("clCreateCommandQueue", [&] {
        return create(clCreateCommandQueue, context, slices[0], CL_QUEUE_PROFILING_ENABLE);
    });
    make_two<cl_mem>("clCreateBuffer",
                     [&] { return create(clCreateBuffer, context, 0, 64, nullptr); });
    make_two<cl_sampler>("clCreateSampler",
                         [&] { return create(clCreateSampler, context, 0, 0, 0); });
    make_two<cl_program>("clCreateProgramWithBinary", [&] {
        const size_t sizes[] = {1, 1};
        const unsigned char byte = 0;
        const unsigned char* binaries[] = {&byte, &byte};
        return create(clCreateProgramWithBinary, context, 2, slices.data(), sizes, binaries,
                      nullptr);
    });
    make_two<cl_kernel>("clCreateKernel",
                        [&] { return create(clCreateKernel, one<cl_program>(), "stub"); });
    make_two<cl_event>("clEnqueueMarker", [&] {
        cl_event marker = nullptr;
        must(clEnqueueMarker(one<cl_command_queue>(), &marker));
        must(clWaitForEvents(1, &marker));
        return marker;
    });
}

bool World::wrapped(void* handle) const {
    return handle != nullptr && dispatch_of(handle) == dispatch_of(one<cl_platform_id>());
}

}  // namespace clsplit::test::stub
