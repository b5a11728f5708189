#include "registry/layer.hpp"

namespace clsplit::registry {

// Loaders take layers from OPENCL_LAYERS alone here, and whoever set that has chosen the process.
bool layer_is_meant_for_us(bool) {
    return true;
}

bool is_marked_as_boincs(bool) {
    return false;
}

}  // namespace clsplit::registry
