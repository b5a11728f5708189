// The calls by which the program waits for its launches.
#include "cuda/hooks.hpp"
#include "partition/cuda/contexts.hpp"

namespace clsplit::cuda {
namespace {

// The driver's call is not made on clsplit's account, since it may take any time.
template <auto real, class Prepare, class... Args>
Result await(const Prepare& prepare, Args... args) {
    OpenEnds::Awaited awaited;
    if (!Card::all_run_free()) on_own_account([&] { awaited = prepare(); });
    const Result result = (driver.*real)(args...);
    if (result == Result::success) awaited.have_ended();
    return result;
}

template <auto real, NullStream null>
Result await_stream(CUstream given) {
    const auto prepare = [stream = meant(given, null)] {
        if (LaunchStream::begins_long_wait(stream)) {
            if (const auto awaited = stream_for(stream)) awaited->doze();
        }
        return OpenEnds::instance().in_stream(context_that_runs(stream), stream);
    };
    return await<real>(prepare, given);
}

auto launches_in(CUcontext context) {
    return [context] {
        return OpenEnds::instance().in_context(context != nullptr ? context : current_context());
    };
}

}  // namespace

void add_wait_hooks(Functions& hooks) {
    CLSPLIT_HOOK_BOTH(hooks, cuStreamSynchronize, await_stream);
    hooks.cuCtxSynchronize = [] {
        return await<&Functions::cuCtxSynchronize>(launches_in(nullptr));
    };
    hooks.cuCtxSynchronize_v2 = [](CUcontext context) {
        return await<&Functions::cuCtxSynchronize_v2>(launches_in(context), context);
    };
}

}  // namespace clsplit::cuda
