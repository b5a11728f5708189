// Buffers, images, samplers, shared virtual memory and native kernels, behind waiting launches.
#include <array>
#include <cstring>

#include "tests/driver/differential.hpp"

namespace clsplit::test {
namespace {

using Triple = std::array<size_t, 3>;
constexpr Triple corner{0, 0, 0};
constexpr Triple square{8, 8, 1};
constexpr cl_image_format four_bytes{CL_RGBA, CL_UNSIGNED_INT8};

bool lacks_images() {
    return skipped_without(info<cl_bool>(clGetDeviceInfo, native_device(), CL_DEVICE_IMAGE_SUPPORT),
                           "images");
}

Memory square_image(const Side& side, cl_mem_flags flags) {
    return Memory(create(clCreateImage2D, side.context, flags, &four_bytes, 8, 8, 0, nullptr));
}

}  // namespace

TEST_CASE("transfers keep their place between launches", "[api]") {
    as_native([](Side& side) {
        const Memory data = side.buffer(Words(64));
        const Memory copy = side.buffer(Words(64));
        const Words input = ramp();
        Words early(64);
        side.occupy(side.queue);
        side.fold(side.queue, data, 9);
        must(clEnqueueWriteBuffer(side.queue, data, CL_FALSE, 0, 256, input.data(), 0, nullptr,
                                  nullptr));
        side.fold(side.queue, data, 1);
        must(clEnqueueCopyBuffer(side.queue, data, copy, 0, 0, 256, 0, nullptr, nullptr));
        side.fold(side.queue, data, 2);
        must(clEnqueueReadBuffer(side.queue, data, CL_FALSE, 0, 256, early.data(), 0, nullptr,
                                 nullptr));
        side.fold(side.queue, data, 3);
        CHECK(side.read<cl_uint>(data) == folded({1, 2, 3}));
        CHECK(side.read<cl_uint>(copy) == folded({1}));
        CHECK(early == folded({1, 2}));
    });
}

TEST_CASE("a transfer keeps the origins, region and pattern it had at enqueue", "[api]") {
    as_native([](Side& side) {
        const Memory data = side.buffer(ramp());
        const Memory copy = side.buffer(Words(64));
        side.occupy(side.queue);
        side.fold(side.queue, data, 1);
        if (version_of(side.device) >= 120) {
            cl_uint pattern = 77;
            must(clEnqueueFillBuffer(side.queue, data, &pattern, sizeof pattern, 32, 32, 0, nullptr,
                                     nullptr));
            pattern = 0;
        }
        Triple origin{8, 1, 0};
        Triple region{16, 3, 1};
        must(clEnqueueCopyBufferRect(side.queue, data, copy, origin.data(), corner.data(),
                                     region.data(), 32, 0, 32, 0, 0, nullptr, nullptr));
        origin = corner;
        region = {4, 1, 1};
        const Words copied = side.read<cl_uint>(copy);
        CHECK(copied[16] == folded({1})[26]);
        side.note("copy", copied);
    });
}

TEST_CASE("a map sees the launches before it, and later launches see what it wrote", "[api]") {
    const cl_bool blocking = GENERATE(as<cl_bool>(), CL_TRUE, CL_FALSE);
    as_native([&](Side& side) {
        const Memory data = side.buffer(ramp());
        side.occupy(side.queue);
        side.fold(side.queue, data, 1);
        side.fold(side.queue, data, 2);
        Event mapped;
        auto* view = static_cast<cl_uint*>(create(clEnqueueMapBuffer, side.queue, data, blocking,
                                                  CL_MAP_READ | CL_MAP_WRITE, 0, 256, 0, nullptr,
                                                  mapped.out()));
        if (!blocking) must(clWaitForEvents(1, mapped.list()));
        CHECK(Words(view, view + 64) == folded({1, 2}));
        std::memcpy(view, ramp().data(), 256);
        must(clEnqueueUnmapMemObject(side.queue, data, view, 0, nullptr, nullptr));
        side.fold(side.queue, data, 3);
        CHECK(side.read<cl_uint>(data) == folded({3}));
    });
}

TEST_CASE("a map returns at once behind a launch that waits on a user event", "[api]") {
    const bool on_another_queue = GENERATE(false, true);
    as_native([&](Side& side) {
        const Memory data = side.buffer(ramp());
        const Queue other = side.new_queue();
        cl_command_queue mapping = on_another_queue ? other : side.queue;
        const Event gate = side.user_event();
        side.fold(side.queue, data, 1, {gate});
        const Event last = side.fold(side.queue, data, 2);
        Event mapped;
        auto* view =
            static_cast<cl_uint*>(create(clEnqueueMapBuffer, mapping, data, CL_FALSE, CL_MAP_READ,
                                         0, 256, 1, last.list(), mapped.out()));
        CHECK(status_of(mapped) > CL_COMPLETE);
        must(clSetUserEventStatus(gate, CL_COMPLETE));
        must(clFlush(side.queue));
        must(clWaitForEvents(1, mapped.list()));
        CHECK(Words(view, view + 64) == folded({1, 2}));
        must(clEnqueueUnmapMemObject(mapping, data, view, 0, nullptr, nullptr));
        must(clFinish(mapping));
    });
}

TEST_CASE("images and samplers reach a kernel", "[api]") {
    if (skipped_on({"clover"}, "natively 22.3 aborts on an image argument")) return;
    if (lacks_images()) return;
    as_native([](Side& side) {
        const Kernel shift = side.kernel(R"(
            kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imageui(out, at, read_imageui(in, sampler, at + (int2)(1, 0)));
            })",
                                         "shift");
        const Memory data = side.buffer(ramp());
        Memory in = square_image(side, CL_MEM_READ_ONLY);
        const Memory out = square_image(side, CL_MEM_WRITE_ONLY);
        Sampler sampler(create(clCreateSampler, side.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                               CL_FILTER_NEAREST));
        CHECK(info<cl_context>(clGetSamplerInfo, sampler.get(), CL_SAMPLER_CONTEXT) ==
              side.context.get());
        side.occupy(side.queue);
        side.fold(side.queue, data, 1);
        must(clEnqueueCopyBufferToImage(side.queue, data, in, 0, corner.data(), square.data(), 0,
                                        nullptr, nullptr));
        set_arguments(shift, in, sampler, out);
        launch(side.queue, shift, {{8, 8}});
        Words pixels(64);
        must(clEnqueueReadImage(side.queue, out, CL_TRUE, corner.data(), square.data(), 0, 0,
                                pixels.data(), 0, nullptr, nullptr));
        CHECK(pixels[0] == folded({1})[1]);
        side.note("pixels", pixels);

        size_t pitch = 0;
        void* view = create(clEnqueueMapImage, side.queue, out, CL_TRUE, CL_MAP_READ, corner.data(),
                            square.data(), &pitch, nullptr, 0, nullptr, nullptr);
        CHECK(*static_cast<cl_uint*>(view) == pixels[0]);
        must(clEnqueueUnmapMemObject(side.queue, out, view, 0, nullptr, nullptr));
        must(clFinish(side.queue));
    });
}

TEST_CASE("image transfers keep their place behind a user event", "[api]") {
    if (lacks_images()) return;
    as_native([](Side& side) {
        const Memory data = side.buffer(Words(64));
        const Memory first = square_image(side, CL_MEM_READ_WRITE);
        const Memory second = square_image(side, CL_MEM_READ_WRITE);
        const Event gate = side.user_event();
        Words pixels(64);
        Event written;
        must(clEnqueueWriteImage(side.queue, first, CL_FALSE, corner.data(), square.data(), 0, 0,
                                 pixels.data(), 1, gate.list(), written.out()));
        CHECK(info<cl_command_queue>(clGetEventInfo, written.get(), CL_EVENT_COMMAND_QUEUE) ==
              side.queue.get());
        side.note("type",
                  info<cl_command_type>(clGetEventInfo, written.get(), CL_EVENT_COMMAND_TYPE));
        if (version_of(side.device) >= 120) {
            const cl_uint colour[] = {1, 0, 0, 0};
            must(clEnqueueFillImage(side.queue, second, colour, corner.data(), square.data(), 0,
                                    nullptr, nullptr));
        }
        must(clEnqueueCopyImage(side.queue, first, second, corner.data(), corner.data(),
                                square.data(), 0, nullptr, nullptr));
        must(clEnqueueCopyImageToBuffer(side.queue, second, data, corner.data(), square.data(), 0,
                                        0, nullptr, nullptr));
        side.fold(side.queue, data, 1);
        std::copy_n(ramp().begin(), 64, pixels.begin());
        must(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(side.read<cl_uint>(data) == folded({1}));
    });
}

TEST_CASE("an image made from a buffer names that buffer", "[api]") {
    if (lacks_images()) return;
    if (skipped_without(version_of(native_device()) >= 120, "OpenCL 1.2")) return;
    as_native([](Side& side) {
        const Memory data = side.buffer(ramp());
        cl_image_desc shape{};
        shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
        shape.image_width = 64;
        shape.buffer = data;
        const Memory image(
            create(clCreateImage, side.context, CL_MEM_READ_WRITE, &four_bytes, &shape, nullptr));
        CHECK(shape.buffer == data.get());
        CHECK(info<cl_mem>(clGetImageInfo, image.get(), CL_IMAGE_BUFFER) == data.get());
        side.note("is its parent", info<cl_mem>(clGetMemObjectInfo, image.get(),
                                                CL_MEM_ASSOCIATED_MEMOBJECT) == data.get());
    });
}

TEST_CASE("shared virtual memory follows the queue's order", "[api]") {
    const auto abilities = dispatch::query<cl_device_svm_capabilities>(
        clGetDeviceInfo, native_device(), CL_DEVICE_SVM_CAPABILITIES);
    if (skipped_without(version_of(native_device()) >= 200 && abilities.value_or(0) != 0, "SVM")) {
        return;
    }
    as_native([](Side& side) {
        void* first = clSVMAlloc(side.context, CL_MEM_READ_WRITE, 256, 0);
        void* second = clSVMAlloc(side.context, CL_MEM_READ_WRITE, 256, 0);
        const Words input = ramp();
        const Kernel kernel = side.kernel("fold");
        set_argument(kernel, 1, 5U);
        side.occupy(side.queue);
        for (void* shared : {first, second}) {
            must(clEnqueueSVMMemcpy(side.queue, CL_FALSE, shared, input.data(), 256, 0, nullptr,
                                    nullptr));
            must(clSetKernelArgSVMPointer(kernel, 0, shared));
            launch(side.queue, kernel, {{64}});
        }
        for (void* shared : {first, second}) {
            must(clEnqueueSVMMap(side.queue, CL_TRUE, CL_MAP_READ, shared, 256, 0, nullptr,
                                 nullptr));
            const auto* view = static_cast<cl_uint*>(shared);
            CHECK(Words(view, view + 64) == folded({5}));
            must(clEnqueueSVMUnmap(side.queue, shared, 0, nullptr, nullptr));
        }

        struct Freed {
            cl_context context;
            cl_command_queue queue = nullptr;
        } freed{side.context};
        const auto release = [](cl_command_queue queue, cl_uint, void** pointers, void* self) {
            static_cast<Freed*>(self)->queue = queue;
            clSVMFree(static_cast<Freed*>(self)->context, pointers[0]);
        };
        must(clEnqueueSVMFree(side.queue, 1, &first, release, &freed, 0, nullptr, nullptr));
        must(clFinish(side.queue));
        CHECK(freed.queue == side.queue.get());
        clSVMFree(side.context, second);
    });
}

TEST_CASE("a native kernel gets its buffer, and the block it had at enqueue", "[api]") {
    const auto abilities = info<cl_device_exec_capabilities>(clGetDeviceInfo, native_device(),
                                                             CL_DEVICE_EXECUTION_CAPABILITIES);
    if (skipped_without((abilities & CL_EXEC_NATIVE_KERNEL) != 0, "native kernels")) return;
    struct Block {
        cl_uint by;
        void* data;
    };
    as_native([](Side& side) {
        const Memory data = side.buffer(ramp());
        const auto fold_on_host = [](void* argument) {
            const Block& block = *static_cast<Block*>(argument);
            auto* values = static_cast<cl_uint*>(block.data);
            for (int i = 0; i < 64; ++i) values[i] = values[i] * 31U + block.by;
        };
        side.occupy(side.queue);
        side.fold(side.queue, data, 1);
        Block block{2, data.get()};
        const void* place = &block.data;
        must(clEnqueueNativeKernel(side.queue, fold_on_host, &block, sizeof block, 1, data.list(),
                                   &place, 0, nullptr, nullptr));
        block = {};
        side.fold(side.queue, data, 3);
        CHECK(side.read<cl_uint>(data) == folded({1, 2, 3}));
    });
}

}  // namespace clsplit::test
