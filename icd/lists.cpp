#include "icd/lists.hpp"

namespace clsplit::icd {

FoldedDevices::FoldedDevices(const Vendor& vendor, cl_uint count, const cl_device_id* devices)
    : given_(devices != nullptr), count_(count) {
    if (devices == nullptr) return;
    for (cl_device_id each : std::span(devices, count)) {
        cl_device_id real = unwrap(vendor, each);
        Device* wrapper = each != nullptr ? &object(each) : nullptr;
        // A device that the program itself names twice is for the vendor to judge.
        const bool repeated = std::ranges::count(wrappers_, wrapper, &Ref<Device>::get) != 0;
        const auto place = repeated ? real_.end() : std::ranges::find(real_, real);
        places_.push_back(static_cast<std::size_t>(place - real_.begin()));
        if (place == real_.end()) real_.push_back(real);
        if (wrapper != nullptr && !repeated) wrappers_.emplace_back(wrapper);
    }
    count_ = static_cast<cl_uint>(real_.size());
    real_.push_back(nullptr);  // so that an empty list is not a null one
}

Devices FoldedDevices::wrappers(const Devices& otherwise) const {
    return wrappers_.empty() ? otherwise : wrappers_;
}

ContextProperties::ContextProperties(const cl_context_properties* list)
    : real_(copy_properties(list)) {
    for (std::size_t i = 0; i + 1 < real_.size(); i += 2) {
        if (real_[i] != CL_CONTEXT_PLATFORM || real_[i + 1] == 0) continue;
        platform_ = &object(reinterpret_cast<cl_platform_id>(real_[i + 1]));
        real_[i + 1] = reinterpret_cast<cl_context_properties>(platform_->real);
    }
}

}  // namespace clsplit::icd
