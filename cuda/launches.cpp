// Every way to start a kernel.
#include "cuda/hooks.hpp"
#include "partition/cuda/contexts.hpp"

namespace clsplit::cuda {
namespace {

constexpr std::string_view cooperative = "a cooperative launch runs whole";

[[gnu::noinline]] Result launch_held(const Launch& launch, const DriverCall& call) {
    return hold(call, [&](auto& once) {
        const auto stream = stream_for(launch.stream);
        if (!stream) return;
        if (!stream->card().paced()) {
            const StreamOrder::Visit visit(stream->card().order());
            once();
        } else if (const auto result = stream->launch(launch, copies_end, std::ref(once))) {
            once.answer_instead(*result);
        }
    });
}

template <auto real, class... Args>
Result pace(const Launch& launch, Args... args) {
    const auto call = [&] { return (driver.*real)(args...); };
    return Card::all_run_free() ? call() : launch_held(launch, std::cref(call));
}

// An empty one is the driver's to refuse, and must not pass for a graph's.
std::uint64_t count_of(Extent extent) {
    return std::max<std::uint64_t>(std::uint64_t{extent.x} * extent.y * extent.z, 1);
}

Launch launch_of(Opaque function, const LaunchConfig& config, NullStream null,
                 std::string_view why_whole, const KernelCall* plain = nullptr) {
    return {
        function, meant(config.stream, null), count_of(config.grid), count_of(config.block), plain,
        why_whole};
}

template <auto real, NullStream null>
Result launch_kernel(Opaque function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                     unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                     void** arguments, void** extra) {
    const LaunchConfig config{{x, y, z}, {block_x, block_y, block_z}, shared, stream};
    const KernelCall call{config.grid, config.block, shared, arguments, extra};
    return pace<real>(launch_of(function, config, null, {}, &call), function, x, y, z, block_x,
                      block_y, block_z, shared, stream, arguments, extra);
}

template <auto real, NullStream null>
Result launch_cooperative(Opaque function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                          void** arguments) {
    const LaunchConfig config{{x, y, z}, {block_x, block_y, block_z}, shared, stream};
    return pace<real>(launch_of(function, config, null, cooperative), function, x, y, z, block_x,
                      block_y, block_z, shared, stream, arguments);
}

template <auto real, NullStream null>
Result launch_configured(const ExtendedConfig* given, Opaque function, void** arguments,
                         void** extra) {
    if (given == nullptr) return (driver.*real)(given, function, arguments, extra);
    const LaunchConfig& config = given->plain;
    const KernelCall call{config.grid, config.block, config.shared_bytes, arguments, extra};
    return pace<real>(
        launch_of(function, config, null,
                  "its launch has attributes, as a cooperative one or a cluster's does",
                  given->attribute_count == 0 ? &call : nullptr),
        given, function, arguments, extra);
}

template <auto real, NullStream null>
Result launch_graph(Opaque graph, CUstream stream) {
    return pace<real>(
        {.what = graph, .stream = meant(stream, null), .why_whole = "graphs run whole"}, graph,
        stream);
}

// Its kernels start together, so pacing the first paces all.
Result launch_on_several(LaunchParams* launches, unsigned count, unsigned flags) {
    constexpr auto real = &Functions::cuLaunchCooperativeKernelMultiDevice;
    if (launches == nullptr || count == 0) return (driver.*real)(launches, count, flags);
    return pace<real>(
        launch_of(launches->function, launches->config, NullStream::legacy, cooperative), launches,
        count, flags);
}

Launch legacy_launch(Opaque function, int width, int height, CUstream stream) {
    return {.what = function,
            .stream = stream,
            .blocks = count_of({static_cast<unsigned>(width), static_cast<unsigned>(height), 1}),
            .why_whole = "it is launched by cuLaunchGrid, which keeps its arguments to itself"};
}

}  // namespace

void add_launch_hooks(Functions& hooks) {
    CLSPLIT_HOOK_BOTH(hooks, cuLaunchKernel, launch_kernel);
    CLSPLIT_HOOK_BOTH(hooks, cuLaunchCooperativeKernel, launch_cooperative);
    CLSPLIT_HOOK_BOTH(hooks, cuLaunchKernelEx, launch_configured);
    CLSPLIT_HOOK_BOTH(hooks, cuGraphLaunch, launch_graph);
    hooks.cuLaunchCooperativeKernelMultiDevice = launch_on_several;
    hooks.cuLaunch = [](Opaque function) {
        return pace<&Functions::cuLaunch>(legacy_launch(function, 1, 1, nullptr), function);
    };
    hooks.cuLaunchGrid = [](Opaque function, int width, int height) {
        return pace<&Functions::cuLaunchGrid>(legacy_launch(function, width, height, nullptr),
                                              function, width, height);
    };
    hooks.cuLaunchGridAsync = [](Opaque function, int width, int height, CUstream stream) {
        return pace<&Functions::cuLaunchGridAsync>(legacy_launch(function, width, height, stream),
                                                   function, width, height, stream);
    };
}

}  // namespace clsplit::cuda
