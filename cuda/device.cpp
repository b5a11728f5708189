// What a program is told of a card, its memory aside.
#include "cuda/hooks.hpp"

namespace clsplit::cuda {

void add_device_hooks(Functions& hooks) {
    hooks.cuDeviceGetAttribute = [](int* value, Attribute attribute, CUdevice device) {
        const Result result = driver.cuDeviceGetAttribute(value, attribute, device);
        if (result != Result::success || attribute != Attribute::multiprocessors) return result;
        on_own_account([&] {
            if (const Card* const card = Card::of(device))
                *value = static_cast<int>(card->units_shown());
        });
        return result;
    };
}

}  // namespace clsplit::cuda
