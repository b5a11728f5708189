// The calls by which the program waits for its launches.
#include "cuda/waits.hpp"

#include "partition/cuda/contexts.hpp"

namespace clsplit::cuda {
namespace {

template <auto real, NullStream null>
Result await_stream(CUstream given) {
    const auto doze_and_find = [stream = meant(given, null)] {
        if (LaunchStream::begins_long_wait(stream)) {
            if (const auto awaited = stream_for(stream)) awaited->doze();
        }
        return launches_in(stream);
    };
    return await(doze_and_find, [=] { return (driver.*real)(given); });
}

template <class Call>
Result await_context(CUcontext context, const Call& call) {
    const auto find = [context] {
        return OpenEnds::instance().in_context(context != nullptr ? context : current_context());
    };
    return await(find, call);
}

}  // namespace

void add_wait_hooks(Functions& hooks) {
    CLSPLIT_HOOK_BOTH(hooks, cuStreamSynchronize, await_stream);
    hooks.cuCtxSynchronize = [] { return await_context(nullptr, driver.cuCtxSynchronize); };
    hooks.cuCtxSynchronize_v2 = [](CUcontext context) {
        return await_context(context, [=] { return driver.cuCtxSynchronize_v2(context); });
    };
}

}  // namespace clsplit::cuda
