// The calls that may destroy a context, and with it clsplit's events and all that the program
// had in it.
#include "cuda/hooks.hpp"
#include "partition/cuda/contexts.hpp"
#include "partition/cuda/cutting/modules.hpp"
#include "partition/cuda/ledger.hpp"

namespace clsplit::cuda {
namespace {

// The driver's call is made outside this, since it runs callbacks that may call CUDA.
template <class Leave>
void before_end(const Leave& leave) {
    Card::may_hold_call() ? on_own_account(leave) : Events::abandon_all();
}

void forget_code_and_launches_in(CUcontext context) {
    if (context == nullptr) return;
    Modules::instance().drop_owned_by(context);
    OpenEnds::instance().drop_owned_by(context);
}

// cuCtxDetach ends a context unless it was attached again, which hardly any program does.
template <auto real>
Result destroy_context(CUcontext context) {
    before_end([&] { leave_context(context); });
    const Result result = (driver.*real)(context);
    if (result != Result::success || context == nullptr) return result;
    on_own_account([&] {
        Ledger::instance().drop_owned_by(context);
        forget_code_and_launches_in(context);
    });
    return result;
}

// It holds the primary context of a card that it does not name.
Result destroy_green_context(Opaque green) {
    CUcontext context = nullptr;
    before_end([&] {
        leave_contexts_on(nullptr);
        if (driver.cuCtxFromGreenCtx != nullptr) driver.cuCtxFromGreenCtx(&context, green);
    });
    const Result result = driver.cuGreenCtxDestroy(green);
    if (result == Result::success) on_own_account([&] { forget_code_and_launches_in(context); });
    return result;
}

bool has_primary_context(CUdevice device) {
    unsigned flags = 0;
    int active = 0;
    driver.cuDevicePrimaryCtxGetState(device, &flags, &active);
    return active != 0;
}

// Asking starts it, if it is not active.
CUcontext primary_context(CUdevice device) {
    CUcontext context = nullptr;
    if (driver.cuDevicePrimaryCtxRetain(&context, device) == Result::success) {
        driver.cuDevicePrimaryCtxRelease(device);
    }
    return context;
}

// Nothing says beforehand whether a release is its last, nor which green contexts end with it.
template <auto real, bool resets>
Result end_primary_context(CUdevice device) {
    const Card* card = nullptr;
    bool was_active = false;
    CUcontext primary = nullptr;
    before_end([&] {
        card = Card::of(device);
        if (card != nullptr) leave_contexts_on(card);
        was_active = has_primary_context(device);
        if (was_active) primary = primary_context(device);
    });
    const Result result = (driver.*real)(device);
    if (result != Result::success || card == nullptr || !was_active) return result;
    on_own_account([&] {
        if (!resets && has_primary_context(device)) return;
        Ledger::instance().drop_owned_on(*card);
        forget_code_and_launches_in(primary);
    });
    return result;
}

}  // namespace

void add_context_hooks(Functions& hooks) {
    using F = Functions;
    hooks.cuCtxDestroy = destroy_context<&F::cuCtxDestroy>;
    hooks.cuCtxDestroy_v2 = destroy_context<&F::cuCtxDestroy_v2>;
    hooks.cuCtxDetach = destroy_context<&F::cuCtxDetach>;
    hooks.cuGreenCtxDestroy = destroy_green_context;
    hooks.cuDevicePrimaryCtxRelease = end_primary_context<&F::cuDevicePrimaryCtxRelease, false>;
    hooks.cuDevicePrimaryCtxRelease_v2 =
        end_primary_context<&F::cuDevicePrimaryCtxRelease_v2, false>;
    hooks.cuDevicePrimaryCtxReset = end_primary_context<&F::cuDevicePrimaryCtxReset, true>;
    hooks.cuDevicePrimaryCtxReset_v2 = end_primary_context<&F::cuDevicePrimaryCtxReset_v2, true>;
}

}  // namespace clsplit::cuda
