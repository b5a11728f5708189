// Lists of handles, on their way to a vendor and back.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "icd/wrappers.hpp"

namespace clsplit::icd {

// A counted array, unwrapped. A malformed one stays malformed in the same way, so that the vendor
// refuses it with its own code.
template <class Handle>
class Unwrapped {
public:
    Unwrapped(const Vendor& vendor, cl_uint count, const Handle* handles,
              cl_int otherwise = invalid<Handle>()) {
        if (handles == nullptr) return;
        if (count > few_.size()) many_.resize(count);
        Handle* place = count > few_.size() ? many_.data() : few_.data();
        data_ = place;
        few_[0] = nullptr;
        for (Handle each : std::span(handles, count)) *place++ = unwrap(vendor, each, otherwise);
    }
    Unwrapped(const Unwrapped&) = delete;
    Unwrapped& operator=(const Unwrapped&) = delete;

    operator const Handle*() const { return data_; }

private:
    std::array<Handle, 8> few_;
    std::vector<Handle> many_;
    const Handle* data_ = nullptr;
};

// A device list in which slices that share a vendor's device count once.
class FoldedDevices {
public:
    FoldedDevices(const Vendor& vendor, cl_uint count, const cl_device_id* devices);

    cl_uint count() const { return count_; }
    const cl_device_id* list() const { return given_ ? real_.data() : nullptr; }
    // Where the program's `index`th device is in list().
    std::size_t place_of(std::size_t index) const { return places_[index]; }
    // The program's devices, each once, or `otherwise` if it named none.
    Devices wrappers(const Devices& otherwise = {}) const;

private:
    bool given_;
    cl_uint count_;
    Devices wrappers_;
    std::vector<cl_device_id> real_;
    std::vector<std::size_t> places_;
};

inline std::vector<cl_device_id> handles_of(const Devices& devices) {
    std::vector<cl_device_id> handles;
    for (const auto& device : devices) handles.push_back(device.handle());
    return handles;
}

// Answers a call of the clGet*IDs kind.
template <class Handle>
cl_int list_out(const std::vector<Handle>& all, cl_uint room, Handle* out, cl_uint* count,
                cl_int when_none) {
    if ((room == 0 && out != nullptr) || (out == nullptr && count == nullptr)) {
        return CL_INVALID_VALUE;
    }
    if (out != nullptr) std::copy_n(all.begin(), std::min<std::size_t>(room, all.size()), out);
    if (count != nullptr) *count = static_cast<cl_uint>(all.size());
    return all.empty() ? when_none : CL_SUCCESS;
}

// A property list with its terminator; nothing for null.
template <class Property>
std::vector<Property> copy_properties(const Property* list) {
    if (list == nullptr) return {};
    const Property* end = list;
    while (*end != 0) end += 2;
    return {list, end + 1};
}

// A context's property list as its vendor needs it.
class ContextProperties {
public:
    explicit ContextProperties(const cl_context_properties* list);

    // Null when the list names none.
    Platform* platform() const { return platform_; }
    const cl_context_properties* list() const { return real_.empty() ? nullptr : real_.data(); }

private:
    std::vector<cl_context_properties> real_;
    Platform* platform_ = nullptr;
};

}  // namespace clsplit::icd
