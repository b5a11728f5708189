// What takes the place of the driver's exports, and the shell that keeps clsplit's own failures
// from the program: whatever happens, the driver is called once, and its answer is the program's.
#pragma once

#include "os/cancellation.hpp"
#include "os/log.hpp"
#include "partition/core/process.hpp"
#include "partition/cuda/card.hpp"

namespace clsplit::cuda {

using namespace partition::cuda;

// Each fills in its part of the table.
void add_launch_hooks(Functions& hooks);
void add_wait_hooks(Functions& hooks);
void add_transfer_hooks(Functions& hooks);
void add_module_hooks(Functions& hooks);
void add_linker_hooks(Functions& hooks);
void add_device_hooks(Functions& hooks);
void add_context_hooks(Functions& hooks);
void add_memory_hooks(Functions& hooks);

// Until then a launch may be late through the program's own transfers.
inline constinit std::atomic<Time> copies_end{};

// The program's call, which is made the first time that it is asked for.
template <class Call>
class Once {
public:
    explicit Once(const Call& call) : call_(call) {}

    Result operator()() {
        if (!answered_) answer_instead(call_());
        return result_;
    }
    bool succeeds() { return (*this)() == Result::success; }
    void answer_instead(Result result) {
        result_ = result;
        answered_ = true;
    }

private:
    const Call& call_;
    Result result_ = Result::success;
    bool answered_ = false;
};

// Does work of clsplit's own, unless the program's call is not to be held.
template <class Work>
void on_own_account(const Work& work) {
    if (!Card::may_hold_call()) return;
    const os::NoCancellation holds_turn;
    const partition::InPacing mark;
    try {
        work();
    } catch (const std::exception& error) {
        os::log(error.what());
    }
}

// Runs `around` with the call, which it may make or answer for. If it does neither, the call
// follows.
template <class Call, class Around>
Result hold(const Call& call, const Around& around) {
    Once once(call);
    on_own_account([&] { around(once); });
    return once();
}

// For the calls that come in a `_ptsz` form too.
enum class NullStream { legacy, per_thread };

inline CUstream meant(CUstream stream, NullStream null) {
    const bool own = stream == nullptr && null == NullStream::per_thread;
    return own ? reinterpret_cast<CUstream>(per_thread_stream) : stream;
}

// `hook` is a template over the driver's function and the meaning of a null stream.
// NOLINTBEGIN(bugprone-macro-parentheses): `hook` is a template's name.
#define CLSPLIT_HOOK_BOTH(hooks, name, hook)                   \
    (hooks).name = hook<&Functions::name, NullStream::legacy>; \
    (hooks).name##_ptsz = hook<&Functions::name##_ptsz, NullStream::per_thread>
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace clsplit::cuda
