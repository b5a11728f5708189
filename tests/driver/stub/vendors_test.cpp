// Handles that hide inside other arguments, and vendors that no driver at hand resembles.
#include <algorithm>

#include "tests/driver/stub/world.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/cl.hpp"
#include "tests/support/suite.hpp"

namespace clsplit::test::stub {
namespace {

using Numbers = std::vector<std::uint64_t>;

std::uint64_t number(void* handle) {
    return reinterpret_cast<std::uintptr_t>(handle);
}

Call last_call(const std::string& name) {
    const auto call = take_call(name);
    if (!call) throw std::runtime_error("the vendor never got " + name);
    return *call;
}

// The value that a list of properties gives `key`, or 0. A key may be there only once.
std::uint64_t property(const Numbers& properties, std::uint64_t key) {
    std::vector<std::uint64_t> values{0};
    for (size_t i = 0; i < properties.size(); i += 2) {
        if (properties[i] == key) values.push_back(properties[i + 1]);
    }
    CHECK(values.size() <= 2);
    return values.back();
}

}  // namespace

TEST_CASE("context properties reach the vendor with its own platform", "[slots]") {
    const World world;
    auto* platform = world.one<cl_platform_id>();
    const cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, 77, CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(platform),
                                                0};
    const Numbers translated{CL_GL_CONTEXT_KHR, 77, CL_CONTEXT_PLATFORM,
                             number(world.inner(platform))};
    const Context context(
        create(clCreateContextFromType, properties, CL_DEVICE_TYPE_GPU, nullptr, nullptr));
    CHECK(world.wrapped(context));
    CHECK(last_call("clCreateContext").hidden == translated);

    for (const int fact : {CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, CL_DEVICES_FOR_GL_CONTEXT_KHR}) {
        CHECK(query_list<cl_device_id>(world.table.clGetGLContextInfoKHR, &properties[0], fact) ==
              std::vector{world.two<cl_device_id>()[1]});
        CHECK(last_call("clGetGLContextInfoKHR").hidden == translated);
    }
}

TEST_CASE("Direct3D's devices come back as slices", "[slots]") {
    const World world;
    auto* platform = world.one<cl_platform_id>();
    const auto check = [&](const char* name, auto function, auto... source) {
        CAPTURE(name);
        cl_device_id found[4] = {};
        cl_uint count = 0;
        CHECK(function(platform, source..., 4, found, &count) == CL_SUCCESS);
        CHECK(count == 1);
        CHECK(found[0] == world.two<cl_device_id>()[1]);
        CHECK(last_call(name).arguments.handles == std::vector{world.inner(platform)});
    };
    cl_uint adapter = 0;
    check("clGetDeviceIDsFromD3D10KHR", world.table.clGetDeviceIDsFromD3D10KHR, 1U, &adapter, 1U);
    check("clGetDeviceIDsFromD3D11KHR", world.table.clGetDeviceIDsFromD3D11KHR, 1U, &adapter, 1U);
    check("clGetDeviceIDsFromDX9MediaAdapterKHR", world.table.clGetDeviceIDsFromDX9MediaAdapterKHR,
          1U, &adapter, &adapter, 1U);
}

TEST_CASE("handles in arguments, image descriptions and native blocks are unwrapped", "[slots]") {
    const World world;
    auto* buffer = world.one<cl_mem>();
    const Numbers inner_buffer{number(world.inner(buffer))};
    set_argument(world.one<cl_kernel>(), 0, buffer);
    CHECK(last_call("clSetKernelArg").hidden == inner_buffer);
    set_argument(world.one<cl_kernel>(), 1, world.one<cl_sampler>());
    CHECK(last_call("clSetKernelArg").hidden ==
          Numbers{number(world.inner(world.one<cl_sampler>()))});

    const cl_image_format format{CL_R, CL_FLOAT};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    shape.image_width = 4;
    shape.buffer = buffer;
    const Memory image(create(clCreateImage, world.one<cl_context>(), 0, &format, &shape, nullptr));
    CHECK(last_call("clCreateImage").hidden == inner_buffer);
    const Memory another(create(clCreateImageWithProperties, world.one<cl_context>(), nullptr, 0,
                                &format, &shape, nullptr));
    CHECK(last_call("clCreateImageWithProperties").hidden == inner_buffer);

    cl_mem block[] = {nullptr, buffer};
    const void* place = &block[1];
    must(clEnqueueNativeKernel(
        world.one<cl_command_queue>(), [](void*) {}, block, sizeof block, 1, &buffer, &place, 0,
        nullptr, nullptr));
    must(clFinish(world.one<cl_command_queue>()));
    const Call native = last_call("clEnqueueNativeKernel");
    CHECK(native.arguments.handles.at(1) == world.inner(buffer));
    CHECK(native.hidden == inner_buffer);
    CHECK(block[1] == buffer);
}

TEST_CASE("sub-devices are wrapped and counted, in both generations of the call", "[slots]") {
    const World world;
    const auto& table = world.table;
    auto* whole = world.one<cl_device_id>();
    const auto check = [&](cl_device_id part, auto retain, auto release) {
        const Call made = last_call("clCreateSubDevices");
        CHECK(made.arguments.handles == std::vector{world.inner(whole)});
        REQUIRE(world.wrapped(part));
        CHECK(info<cl_device_id>(clGetDeviceInfo, part, CL_DEVICE_PARENT_DEVICE) == whole);
        must(retain(part));
        must(release(part));
        must(release(part));
        CHECK(last_call("clReleaseDevice").arguments.handles == std::vector{made.made});
    };
    cl_device_id part = nullptr;
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 16, 0};
    must(table.clCreateSubDevices(whole, equally, 1, &part, nullptr));
    check(part, table.clRetainDevice, table.clReleaseDevice);
    const cl_device_partition_property_ext of_old[] = {CL_DEVICE_PARTITION_EQUALLY_EXT, 16, 0};
    must(table.clCreateSubDevicesEXT(whole, of_old, 1, &part, nullptr));
    check(part, table.clRetainDeviceEXT, table.clReleaseDeviceEXT);
}

TEST_CASE("kernels made all at once, and user events, are wrapped", "[slots]") {
    const World world;
    Kernel kernel;
    must(clCreateKernelsInProgram(world.one<cl_program>(), 1, kernel.out(), nullptr));
    CHECK(last_call("clCreateKernelsInProgram").arguments.handles ==
          std::vector{world.inner(world.one<cl_program>())});
    CHECK(world.wrapped(kernel));

    const Event gate(create(clCreateUserEvent, world.one<cl_context>()));
    void* inner_gate = last_call("clCreateUserEvent").made;
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(last_call("clSetUserEventStatus").arguments.handles == std::vector{inner_gate});
    CHECK(world.table.clUnloadCompiler() == CL_SUCCESS);
}

TEST_CASE("what would escape the limits, or is unknown, is not offered", "[slots]") {
    const World world;
    auto* platform = world.one<cl_platform_id>();
    const std::string shown =
        query_text(clGetDeviceInfo, world.one<cl_device_id>(), CL_DEVICE_EXTENSIONS);
    CHECK(dispatch::lists(shown, "cl_khr_gl_sharing"));
    CHECK(dispatch::lists(shown, "cl_khr_egl_image"));
    CHECK_FALSE(dispatch::lists(shown, "cl_khr_command_buffer"));
    CHECK_FALSE(dispatch::lists(shown, "cl_stub_unheard_of"));
    CHECK(world.table.clGetExtensionFunctionAddress("clCreateCommandBufferKHR") == nullptr);
    CHECK(world.table.clGetExtensionFunctionAddressForPlatform(
              platform, "clCreateCommandBufferKHR") == nullptr);
    CHECK(world.table.clGetExtensionFunctionAddressForPlatform(platform, "clGetGLContextInfoKHR") ==
          reinterpret_cast<void*>(world.table.clGetGLContextInfoKHR));

    const cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_int code = CL_SUCCESS;
    CHECK(clCreateCommandQueueWithProperties(world.one<cl_context>(), world.one<cl_device_id>(),
                                             on_device, &code) == nullptr);
}

TEST_CASE("queues get low hints only where the driver advertises them", "[hints]") {
    const bool advertised = current_setting() == "hints";
    const World world;
    auto* context = world.one<cl_context>();
    auto* device = world.one<cl_device_id>();
    const auto check_hints = [&] {
        const Numbers passed = last_call("clCreateCommandQueue").hidden;
        CHECK(property(passed, CL_QUEUE_PRIORITY_KHR) ==
              (advertised ? CL_QUEUE_PRIORITY_LOW_KHR : 0));
        CHECK(property(passed, CL_QUEUE_THROTTLE_KHR) ==
              (advertised ? CL_QUEUE_THROTTLE_LOW_KHR : 0));
    };
    const Queue of_old(create(clCreateCommandQueue, context, device, 0));
    check_hints();
    const Queue plain(create(clCreateCommandQueueWithProperties, context, device, nullptr));
    check_hints();
    if (!advertised) return;

    const std::vector<cl_queue_properties> urgent{CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_HIGH_KHR,
                                                  0};
    const Queue asking(create(clCreateCommandQueueWithProperties, context, device, urgent.data()));
    CHECK(property(last_call("clCreateCommandQueue").hidden, CL_QUEUE_PRIORITY_KHR) != 0);
    CHECK(query_list<cl_queue_properties>(clGetCommandQueueInfo, asking.get(),
                                          CL_QUEUE_PROPERTIES_ARRAY) == urgent);
}

TEST_CASE("a GPU that its driver lists twice appears once", "[twice]") {
    REQUIRE(devices(native_platform()).size() == 3);
    std::vector<cl_uint> buses;
    for (cl_device_id slice : devices(clsplit_platform())) {
        buses.push_back(
            query_list<cl_uint>(clGetDeviceInfo, slice, CL_DEVICE_PCI_BUS_INFO_KHR).at(1));
    }
    CHECK(buses == std::vector<cl_uint>{1, 2});
}

TEST_CASE("slices of one GPU reach the vendor as one device", "[folded]") {
    const auto slices = devices(clsplit_platform());
    REQUIRE(slices.size() == 4);
    const auto real = devices(native_platform());
    const std::vector<cl_device_id> mixed{slices[2], slices[0], slices[3], slices[1]};
    const Context context(create(clCreateContext, nullptr, 4, mixed.data(), nullptr, nullptr));
    const Call made = last_call("clCreateContext");
    CHECK(made.arguments.handles == std::vector<void*>{real[1], real[0]});
    CHECK(query_list<cl_device_id>(clGetContextInfo, context.get(), CL_CONTEXT_DEVICES) == mixed);

    const size_t sizes[] = {1, 1, 1, 1};
    const unsigned char byte = 0;
    const unsigned char* binaries[] = {&byte, &byte, &byte, &byte};
    const Program program(
        create(clCreateProgramWithBinary, context, 4, mixed.data(), sizes, binaries, nullptr));
    const Call loaded = last_call("clCreateProgramWithBinary");
    CHECK(loaded.arguments.handles == std::vector<void*>{made.made, real[1], real[0]});
    must(clBuildProgram(program, 2, slices.data(), "", nullptr, nullptr));
    CHECK(last_call("clBuildProgram").arguments.handles ==
          std::vector<void*>{loaded.made, real[0]});
}

}  // namespace clsplit::test::stub
