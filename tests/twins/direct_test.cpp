// Twins driven without the pacer, in ways that it may not choose on a given day.
#include <set>
#include <thread>

#include "partition/plan/survey.hpp"
#include "partition/twins/source/proof.hpp"
#include "partition/twins/twins.hpp"
#include "tests/twins/ids.hpp"

namespace clsplit::test {
namespace {

using partition::Geometry;
using partition::KernelTwin;
using partition::UnitRange;

// The loader hands out the driver's own handles, so the native rig's serve here.
const partition::RealDevice& real_device() {
    static const auto platforms = partition::survey_vendors(
        dispatch::load_vendor(current_driver().library), config::Settings(), {});
    return platforms.at(0).devices.at(0).real;
}

struct TwinnedProgram {
    explicit TwinnedProgram(const std::string& source)
        : program(native_rig().build(source)), twins(native_rig().context, program) {
        twins.made_from_source(source);
        twins.built({&target, 1}, "");
    }

    std::unique_ptr<KernelTwin> twin_of(const char* name, std::optional<UnitRange> pin) {
        auto outcome = twins.twin_of(target, name, pin);
        INFO(outcome.reason);
        REQUIRE(outcome.twin);
        return std::move(outcome.twin);
    }

    partition::TwinTarget target{&real_device(), native_rig().device, true};
    Program program;
    partition::ProgramTwins twins;
};

Geometry geometry_of(const Range& range) {
    Geometry geometry{.dimensions = static_cast<unsigned>(range.global.size()), .has_local = true};
    std::ranges::copy(range.global, geometry.global.begin());
    std::ranges::copy(range.local, geometry.local.begin());
    std::ranges::copy(range.offset, geometry.offset.begin());
    return geometry;
}

constexpr const char* counting_source = R"(
kernel void count(global uint* runs, global uint* sms) {
    uint sm, x = get_global_id(0);
    for (int i = 0; i < 500; ++i) x = x * x + 1;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    if (get_local_id(0) != 0 && x != 3) return;
    runs[get_group_id(0)] += 1;
    atomic_inc(&sms[sm]);
}

// Fills the first SMs with two groups each, until `count` has run its last group or seconds pass.
kernel void occupy(volatile global uint* runs, volatile global uint* arrived, uint last, uint held) {
    uint sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        for (int polls = 0; polls < 5000000; ++polls) {
            if (*arrived == get_num_groups(0) && (sm >= held || runs[last] != 0)) break;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
})";

struct PinnedCount {
    static constexpr size_t groups = 20'000;

    PinnedCount(TwinnedProgram& program, UnitRange units) : twin(program.twin_of("count", units)) {
        set_arguments(twin->kernel(), runs, sms);
    }

    void enqueue(cl_command_queue queue, partition::GroupRange piece) const {
        must(twin->enqueue(queue, geometry_of({{groups * 128}, {128}}), piece, nullptr));
        must(clFlush(queue));
    }

    bool each_ran(cl_uint times) const {
        return native_rig().read<cl_uint>(runs) == Words(groups, times);
    }

    std::unique_ptr<KernelTwin> twin;
    Memory runs = native_rig().buffer(Words(groups));
    Memory sms = native_rig().buffer(Words(2048));
};

}  // namespace

TEST_CASE("the probe alone tells PoCL from the drivers that source twins work on", "[direct]") {
    const auto verdict = partition::source::probe_driver(
        {real_device(), native_rig().context, native_rig().device}, "");
    CHECK(verdict.ids == !on_pocl());
    CHECK(verdict.floats == !on_pocl());
}

TEST_CASE("random pieces of random launches give native's ids", "[direct]") {
    if (on_pocl()) return report_skip("PoCL has no twins");
    const Rig& rig = native_rig();
    TwinnedProgram program(ids_source);
    auto random = seeded_random();
    const unsigned units = real_device().units;
    for (int i = 0; i < (on_nvidia() ? 200 : 25); ++i) {
        std::optional<UnitRange> pin;
        if (current_setting() == "pinned") {
            const auto first = static_cast<unsigned>(random() % units);
            pin = {first, 1 + static_cast<unsigned>(random() % (units - first))};
        }
        const auto twin = program.twin_of("ids", pin);
        const Range range = random_range(random);
        INFO(text_of(range));
        Geometry geometry = geometry_of(range);
        REQUIRE(twin->refusal(geometry).value_or("").empty());

        const Trial trial{"ids", range, items_in(range) * id_words};
        const Memory output = rig.buffer(Words(trial.words));
        set_argument(twin->kernel(), 0, output);
        for (std::uint64_t first = 0; first < geometry.groups();) {
            const std::uint64_t count = 1 + random() % (geometry.groups() - first);
            must(twin->enqueue(rig.queue, geometry, {first, count}, nullptr));
            first += count;
        }
        REQUIRE((rig.read<cl_uint>(output) == run_trial(rig, program.program, trial)));
    }
}

TEST_CASE("pinned twins lose no work when launches overlap", "[direct]") {
    if (current_setting() != "pinned") return report_skip("needs a pinned slice of an NVIDIA GPU");
    TwinnedProgram program(counting_source);
    const unsigned quarter = real_device().units / 4;
    const std::array slices{PinnedCount(program, {0, quarter}),
                            PinnedCount(program, {quarter, quarter}),
                            PinnedCount(program, {0, 2 * quarter})};
    std::vector<Queue> queues;
    for (size_t i = 0; i < 2 * slices.size(); ++i) queues.push_back(native_rig().new_queue());

    // Each twin alternates between two queues, and nothing waits for anything.
    constexpr std::uint64_t piece = PinnedCount::groups / 40;
    for (std::uint64_t step = 0; step < 40; ++step) {
        for (size_t i = 0; i < slices.size(); ++i) {
            slices[i].enqueue(queues[2 * i + step % 2], {step * piece, piece});
        }
    }
    for (const Queue& queue : queues) must(clFinish(queue));
    for (const PinnedCount& slice : slices) CHECK(slice.each_ran(1));
}

TEST_CASE("a small pinned piece is spread evenly over its SMs", "[direct]") {
    if (current_setting() != "pinned") return report_skip("needs a pinned slice of an NVIDIA GPU");
    TwinnedProgram program(counting_source);
    const unsigned units = real_device().units / 4;
    for (const cl_uint each : {1U, 3U, 7U}) {
        const PinnedCount pinned(program, {0, units});
        pinned.enqueue(native_rig().queue, {0, std::uint64_t{units} * each});
        CHECK(std::ranges::max(native_rig().read<cl_uint>(pinned.sms)) <= each + 1);
    }
}

TEST_CASE("a pinned twin ends even if a kernel that waits for it holds its SMs", "[direct]") {
    if (current_setting() != "pinned") return report_skip("needs a pinned slice of an NVIDIA GPU");
    const Rig& rig = native_rig();
    TwinnedProgram program(counting_source);
    const PinnedCount pinned(program, {0, 4});
    const auto sms_used = [&] {
        return 2048 - std::ranges::count(rig.read<cl_uint>(pinned.sms), 0U);
    };
    // The driver loads a kernel's code at its first launch, and waits for the GPU to do so.
    pinned.enqueue(rig.queue, {0, 100});
    CHECK(sms_used() == 4);

    const Queue other = rig.new_queue();
    const Kernel occupy(create(clCreateKernel, program.program, "occupy"));
    const Memory arrived = rig.buffer(Words(1));
    set_arguments(occupy, pinned.runs, arrived, cl_uint{PinnedCount::groups - 1}, cl_uint{4});
    launch(other, occupy, {{size_t{2048} * real_device().units}, {1024}});
    must(clFlush(other));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // or either might start first
    pinned.enqueue(rig.queue, {100, PinnedCount::groups - 100});
    must(clFinish(rig.queue));
    must(clFinish(other));
    CHECK(pinned.each_ran(1));
    CHECK(sms_used() > 4);

    // The next piece is confined again.
    const Words zeros(2048);
    must(clEnqueueWriteBuffer(rig.queue, pinned.sms, CL_TRUE, 0, zeros.size() * sizeof(cl_uint),
                              zeros.data(), 0, nullptr, nullptr));
    pinned.enqueue(rig.queue, {0, PinnedCount::groups});
    CHECK(pinned.each_ran(2));
    CHECK(sms_used() == 4);
}

}  // namespace clsplit::test
