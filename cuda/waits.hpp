#pragma once

#include "cuda/hooks.hpp"
#include "partition/cuda/open_ends.hpp"

namespace clsplit::cuda {

// Makes a call that waits for the launches which `find` names. The call itself may take any time,
// so it is not made on clsplit's account.
template <class Find, class Call>
Result await(const Find& find, const Call& call) {
    OpenEnds::Awaited awaited;
    if (!Card::all_run_free()) on_own_account([&] { awaited = find(); });
    const Result result = call();
    if (result == Result::success) awaited.have_ended();
    return result;
}

inline OpenEnds::Awaited launches_in(CUstream stream) {
    return OpenEnds::instance().in_stream(context_that_runs(stream), stream);
}

}  // namespace clsplit::cuda
