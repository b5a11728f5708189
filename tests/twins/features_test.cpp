// What a kernel can use besides its ids.
#include <fcntl.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "os/files.hpp"
#include "tests/twins/trial.hpp"

namespace clsplit::test {
namespace {

std::multiset<std::string> lines_printed_by(const std::function<void()>& action) {
    const TemporaryFolder folder;
    const auto path = folder.write("printed", "");
    std::fflush(stdout);
    const int terminal = dup(STDOUT_FILENO);
    const int file = open(path.c_str(), O_WRONLY);
    dup2(file, STDOUT_FILENO);
    action();
    std::fflush(stdout);
    dup2(terminal, STDOUT_FILENO);
    close(file);
    close(terminal);

    std::istringstream text(os::read_file(path, 1 << 20));
    std::multiset<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.insert(line);
    return lines;
}

Memory image_of(const Rig& rig, size_t width, size_t height, Words pixels) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    return Memory(create(clCreateImage2D, rig.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                         &format, width, height, 0, pixels.data()));
}

}  // namespace

TEST_CASE("barriers, early returns and a required group size") {
    const ProgramPair program(R"(
        __attribute__((reqd_work_group_size(8, 4, 1))) kernel void reverse(global uint* out) {
            local uint tile[32];
            uint lane = get_local_id(1) * 8 + get_local_id(0);
            uint at = get_global_id(1) * get_global_size(0) + get_global_id(0);
            if ((get_group_id(0) + get_group_id(1)) % 3 == 1) return;
            tile[lane] = at;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lane % 5 == 0) return;
            out[at] += tile[31 - lane];
        }
        kernel void ragged(global uint* out) {
            local uint first;
            if (get_global_id(0) >= 1003) return;
            if (get_local_id(0) == 0) first = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] += first;
        })");
    program.check_cut({"reverse", {{112, 12}, {8, 4}}, size_t{112} * 12, nullptr, 2});
    // Part of a group misses the barrier. OpenCL forbids it, but it is common and works on NVIDIA.
    if (on_nvidia()) program.check_cut({"ragged", {{1024}, {128}}});
}

TEST_CASE("a kernel may use all of local memory") {
    const ProgramPair program(R"(kernel void fill(global uint* out, local uchar* tile, uint size) {
        for (uint i = get_local_id(0); i < size; i += 64 * 61) tile[i] = i + get_group_id(0);
        if (get_local_id(0) == 63) tile[size - 1] = 7 * get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += tile[63 - get_local_id(0)] * 256 + tile[size - 1];
    })");
    const Rig& rig = native_rig();
    auto size =
        static_cast<cl_uint>(info<cl_ulong>(clGetDeviceInfo, rig.device, CL_DEVICE_LOCAL_MEM_SIZE));
    const auto set_size = [&](const Rig&, cl_kernel kernel) {
        set_argument(kernel, 1, LocalBytes{size});
        set_argument(kernel, 2, size);
        return std::vector<Memory>();
    };
    const Trial trial{"fill", {{size_t{64} * 9}, {64}}, size_t{64} * 9, set_size, 2};

    // Drivers keep a few bytes for themselves.
    const Kernel kernel(create(clCreateKernel, program.native, "fill"));
    const Memory scratch = rig.buffer(Words(trial.words));
    set_argument(kernel, 0, scratch);
    for (; size > 64; --size) {
        set_size(rig, kernel);
        if (try_launch(rig.queue, kernel, trial.range) == CL_SUCCESS) break;
    }
    must(clFinish(rig.queue));
    program.check_cut(trial);
}

TEST_CASE("images, samplers, constants and structures") {
    if (info<cl_bool>(clGetDeviceInfo, native_device(), CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) {
        return report_skip("the device has no images");
    }
    const ProgramPair program(R"(
        constant sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        constant uint table[4] = {2, 3, 5, 7};
        typedef struct { uint a, b, c; } Weights;
        kernel void blend(global uint* out, read_only image2d_t in, write_only image2d_t copy,
                          sampler_t given, Weights weights) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            uint4 pixel = read_imageui(in, fixed, at + 1) + read_imageui(in, given, at);
            write_imageui(copy, at, pixel / 2);
            out[at.y * 24 + at.x] += pixel.x * table[at.x % 4] + pixel.y * weights.c;
        })");
    Words pixels(size_t{24} * 10);
    std::ranges::generate(pixels, seeded_random());
    std::vector<Memory> copies;
    std::vector<Sampler> samplers;
    const auto prepare = [&](const Rig& rig, cl_kernel kernel) {
        std::vector<Memory> input;
        set_argument(kernel, 1, input.emplace_back(image_of(rig, 24, 10, pixels)));
        set_argument(kernel, 2, copies.emplace_back(image_of(rig, 24, 10, pixels)));
        set_argument(kernel, 3,
                     samplers.emplace_back(create(clCreateSampler, rig.context, CL_FALSE,
                                                  CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)));
        set_argument(kernel, 4, std::array<cl_uint, 3>{1, 2, 1009});
        return input;
    };
    program.check_cut({"blend", {{24, 10}, {4, 2}}, pixels.size(), prepare});

    const auto read = [&](const Rig& rig, cl_mem image) {
        Words words(pixels.size());
        const std::array<size_t, 3> origin{0, 0, 0};
        const std::array<size_t, 3> region{24, 10, 1};
        must(clEnqueueReadImage(rig.queue, image, CL_TRUE, origin.data(), region.data(), 0, 0,
                                words.data(), 0, nullptr, nullptr));
        return words;
    };
    CHECK(read(native_rig(), copies[0]) != pixels);
    CHECK(read(sliced_rig(), copies[1]) == read(native_rig(), copies[0]));
}

TEST_CASE("printf prints each line once") {
    const ProgramPair program(R"(kernel void speak(global uint* out) {
        if (get_local_id(0) == 0) printf("group %d of %d, line %d\n", (int)get_group_id(0),
                                         (int)get_num_groups(0), __LINE__);
    })");
    const auto printed = [](const Rig& rig, cl_program built) {
        return lines_printed_by([&] {
            run_trial(rig, built, {"speak", {{36}, {4}}});
            must(clFinish(rig.queue));
        });
    };
    const LogWatch log;
    const auto expected = printed(native_rig(), program.native);
    CHECK(expected.size() == 9);
    CHECK(printed(sliced_rig(), program.sliced) == expected);
    log.check_cut("speak");
}

TEST_CASE("a task runs whole, and says so") {
    const Rig& rig = sliced_rig();
    const Kernel kernel = rig.kernel("kernel void lone(global uint* out) { *out += 7; }", "lone");
    const Memory output = rig.buffer(Words(1));
    set_argument(kernel, 0, output);
    const LogWatch log;
    must(clEnqueueTask(rig.queue, kernel, 0, nullptr, nullptr));
    CHECK(rig.read<cl_uint>(output) == Words{7});
    CHECK(log.news().find("single work-item") != std::string::npos);
}

TEST_CASE("a cut launch has one event, with sound status and profiling") {
    const Rig& rig = sliced_rig();
    const Kernel kernel = rig.kernel(
        "kernel void timed(global uint* out) { out[get_global_id(0)] += get_group_id(0) + 1; }",
        "timed");
    const Memory output = rig.buffer(Words(64));
    set_argument(kernel, 0, output);
    const LogWatch log;
    const Event event = launch(rig.queue, kernel, {{64}, {4}});
    must(clWaitForEvents(1, event.list()));
    CHECK(status_of(event) == CL_COMPLETE);
    CHECK(info<cl_command_type>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_TYPE) ==
          CL_COMMAND_NDRANGE_KERNEL);
    log.check_cut("timed");

    // Another queue does not wait for the launch: the event alone vouches for the last piece.
    cl_uint last = 0;
    must(clEnqueueReadBuffer(rig.new_queue(), output, CL_TRUE, 63 * sizeof last, sizeof last, &last,
                             0, nullptr, nullptr));
    CHECK(last == 16);

    std::vector<cl_ulong> times;
    for (const int name : {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT,
                           CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
        times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event.get(), name));
    }
    CHECK(std::ranges::is_sorted(times));
}

}  // namespace clsplit::test
