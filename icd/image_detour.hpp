// PoCL (3.1 and 7.1) looks for an image command's device among the roots of the context, and
// crashes when it is a sub-device. Transfers are not confined, so these run on the root device.
#pragma once

#include <functional>

#include "icd/wrappers.hpp"

namespace clsplit::icd {

struct Events;

bool needs_image_detour(Queue& queue);

// Runs `call` on a queue of the root device, between two markers that keep its place in `queue`.
// `events` are the vendor's.
cl_int take_image_detour(Queue& queue, const Events& events,
                         const std::function<cl_int(cl_command_queue, const Events&)>& call);

}  // namespace clsplit::icd
