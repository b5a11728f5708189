// The calls that share a stream with launches: they may hold one up, and must not split one.
#include "cuda/waits.hpp"

namespace clsplit::cuda {
namespace {

// Smaller transfers hold no launch up for long. The rate is a slow bus's.
constexpr std::size_t brief_copy = 256 << 10;
constexpr double copy_nanoseconds_a_byte = 0.2;

template <class... Args>
CUstream stream_among(Args... args) {
    CUstream stream = nullptr;
    const auto take = [&]<class Arg>([[maybe_unused]] Arg arg) {
        if constexpr (std::is_same_v<Arg, CUstream>) stream = arg;
    };
    (take(args), ...);
    return stream;
}

// `heeded` is the stream whose cut launches the call waits for. Null stands for them all.
template <auto real, class... Args>
Result visit(CUstream heeded, Args... args) {
    const auto call = [&] { return (driver.*real)(args...); };
    if (Card::all_run_free()) return call();
    return hold(call, [&](auto& once) {
        CUstream stream = stream_among(args...);
        Card* const card =
            Card::of(device_of(stream != nullptr ? context_that_runs(stream) : current_context()));
        if (card == nullptr) return;
        const StreamOrder::Visit visit(card->order(), heeded);
        once();
    });
}

template <auto real, class... Args>
Result in_order(Args... args) {
    return visit<real>(stream_among(args...), args...);
}

template <auto real, class... Args>
Result queue_wait(Args... args) {
    has_unseen_work = true;
    return visit<real>(nullptr, args...);
}

template <auto real, NullStream, class To, class From>
Result copy_async(To to, From from, std::size_t bytes, CUstream stream) {
    if (bytes > brief_copy) {
        // The rate is pessimistic, so a stream of transfers must not add up without end.
        const auto size = static_cast<double>(std::min<std::size_t>(bytes, 1ULL << 40));
        const Duration takes = scaled(Duration(1), copy_nanoseconds_a_byte * size);
        const Time now = Clock::now();
        const Time before = std::max(copies_end.load(), now);
        copies_end = std::max(before, std::min(before + takes, now + 4 * takes));
    }
    return in_order<real>(to, from, bytes, stream);
}

// It returns only when the default stream has reached it, unless there is nothing to copy.
template <auto real, NullStream null>
Result read_back(void* to, CUdeviceptr from, std::size_t bytes) {
    const auto call = [&] { return in_order<real>(to, from, bytes); };
    return bytes != 0 ? await([] { return launches_in(meant(nullptr, null)); }, call) : call();
}

}  // namespace

void add_transfer_hooks(Functions& hooks) {
#define CLSPLIT_IN_ORDER(name, ...) hooks.name = in_order<&Functions::name>;
    CLSPLIT_CUDA_ORDERED(CLSPLIT_IN_ORDER)
#define CLSPLIT_QUEUES_WAIT(name, ...) hooks.name = queue_wait<&Functions::name>;
    CLSPLIT_CUDA_WAITING(CLSPLIT_QUEUES_WAIT)
    CLSPLIT_HOOK_BOTH(hooks, cuMemcpyAsync, copy_async);
    CLSPLIT_HOOK_BOTH(hooks, cuMemcpyHtoDAsync_v2, copy_async);
    CLSPLIT_HOOK_BOTH(hooks, cuMemcpyDtoHAsync_v2, copy_async);
    hooks.cuMemcpyDtoH_v2 = read_back<&Functions::cuMemcpyDtoH_v2, NullStream::legacy>;
    hooks.cuMemcpyDtoH_v2_ptds =
        read_back<&Functions::cuMemcpyDtoH_v2_ptds, NullStream::per_thread>;
}

}  // namespace clsplit::cuda
