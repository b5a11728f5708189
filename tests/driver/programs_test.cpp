#include <atomic>

#include "tests/driver/differential.hpp"
#include "tests/driver/kernels.hpp"

namespace clsplit::test {
namespace {

Program from_source(const Side& side, const char* source) {
    return Program(create(clCreateProgramWithSource, side.context, 1, &source, nullptr));
}

void check_fold_of(const Rig& rig, cl_program program) {
    const Kernel kernel(create(clCreateKernel, program, "fold"));
    const Memory data = rig.buffer(ramp());
    set_arguments(kernel, data, 4U);
    launch(rig.queue, kernel, {{64}, {4}});
    CHECK(rig.read<cl_uint>(data) == folded({4}));
}

}  // namespace

TEST_CASE("a program's source, options and kernels are as the program gave them", "[api]") {
    as_native([](Side& side) {
        cl_program program = side.program;
        CHECK(query_text(clGetProgramInfo, program, CL_PROGRAM_SOURCE) == shared_kernels);
        side.note("options", query_text(clGetProgramBuildInfo, program, side.device,
                                        CL_PROGRAM_BUILD_OPTIONS));
        cl_uint count = 0;
        must(clCreateKernelsInProgram(program, 0, nullptr, &count));
        std::vector<cl_kernel> all(count);
        must(clCreateKernelsInProgram(program, count, all.data(), nullptr));
        std::map<std::string, cl_uint> arguments;
        for (cl_kernel handle : all) {
            const Kernel kernel(handle);
            CHECK(info<cl_program>(clGetKernelInfo, handle, CL_KERNEL_PROGRAM) == program);
            arguments[query_text(clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)] =
                info<cl_uint>(clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
        }
        for (const auto& [name, number] : arguments) side.note(name, number);
        const Kernel fixed = side.kernel("in_fours");
        side.note("required size",
                  query_list<size_t>(clGetKernelWorkGroupInfo, fixed.get(), side.device,
                                     CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    });
}

TEST_CASE("a failed build gives the vendor's code and log", "[api]") {
    as_native([](Side& side) {
        const Program program = from_source(side, "kernel void broken() { misspelt_name; }");
        CHECK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) ==
              CL_BUILD_PROGRAM_FAILURE);
        CHECK(query_text(clGetProgramBuildInfo, program.get(), side.device, CL_PROGRAM_BUILD_LOG)
                  .find("misspelt_name") != std::string::npos);
        cl_int code = CL_SUCCESS;
        CHECK(clCreateKernel(program, "broken", &code) == nullptr);
        side.note("kernel", code);
    });
}

TEST_CASE("programs compile with header programs, and link", "[api]") {
    if (skipped_without(version_of(native_device()) >= 120, "OpenCL 1.2")) return;
    as_native([](Side& side) {
        const Program header = from_source(side, "uint next(uint value, uint by);");
        const Program helper =
            from_source(side, "uint next(uint value, uint by) { return value * FACTOR + by; }");
        const Program caller = from_source(side, R"(
            #include "next.h"
            kernel void fold(global uint* data, uint by) {
                data[get_global_id(0)] = next(data[get_global_id(0)], by);
            })");
        const char* name = "next.h";
        must(clCompileProgram(helper, 0, nullptr, "-DFACTOR=31u", 0, nullptr, nullptr, nullptr,
                              nullptr));
        must(clCompileProgram(caller, 1, &side.device, "", 1, header.list(), &name, nullptr,
                              nullptr));
        const cl_program parts[] = {caller, helper};
        std::atomic<cl_program> heard = nullptr;
        const auto hear = [](cl_program program, void* place) {
            *static_cast<std::atomic<cl_program>*>(place) = program;
        };
        const Program linked(
            create(clLinkProgram, side.context, 1, &side.device, "", 2, parts, +hear, &heard));
        REQUIRE(eventually([&] { return heard != nullptr; }));
        CHECK(heard == linked.get());
        check_fold_of(side, linked);
    });
}

TEST_CASE("a binary saved on either platform runs on the other", "[api]") {
    const Watchdog watchdog;
    const Rig native(native_device());
    const Rig slice(clsplit_device());
    const char* source =
        "kernel void fold(global uint* d, uint by) {"
        "    d[get_global_id(0)] = d[get_global_id(0)] * 31u + by; }";
    const std::string from_native = binary_of(native.build(source));
    const std::string from_slice = binary_of(slice.build(source));
    check_fold_of(slice, build_binary(slice.context, slice.device, from_native));
    check_fold_of(native, build_binary(native.context, native.device, from_slice));
}

TEST_CASE("a program may be built again once its kernels are gone", "[api]") {
    as_native([](Side& side) {
        const Program program =
            from_source(side, "kernel void put(global uint* out) { out[0] = VALUE; }");
        const Memory out = side.buffer(Words{0});
        for (const cl_uint value : {1U, 2U}) {
            const std::string option = "-DVALUE=" + std::to_string(value);
            // Drivers too let go of a launch's kernel a moment after its end.
            REQUIRE(eventually([&] {
                return clBuildProgram(program, 0, nullptr, option.c_str(), nullptr, nullptr) ==
                       CL_SUCCESS;
            }));
            const Kernel kernel(create(clCreateKernel, program, "put"));
            set_arguments(kernel, out);
            launch(side.queue, kernel, {{1}});
            CHECK(side.read<cl_uint>(out) == Words{value});
            must(clFinish(side.queue));
        }
    });
}

TEST_CASE("a cloned kernel has the arguments of the original, and its own from then on", "[api]") {
    if (skipped_without(version_of(native_device()) >= 210, "OpenCL 2.1")) return;
    as_native([](Side& side) {
        const Memory data = side.buffer(ramp());
        const Kernel original = side.kernel("fold");
        set_arguments(original, data, 1U);
        const Kernel clone(create(clCloneKernel, original));
        set_argument(original, 1, 2U);
        side.occupy(side.queue);
        launch(side.queue, clone, {{64}});
        launch(side.queue, original, {{64}});
        CHECK(side.read<cl_uint>(data) == folded({1, 2}));
    });
}

}  // namespace clsplit::test
