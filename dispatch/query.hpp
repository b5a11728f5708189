// Typed answers from any clGet*Info function. `keys` are its arguments up to the parameter's name:
//   query<cl_uint>(vendor.clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/opencl.hpp"

namespace clsplit::dispatch {

// Khronos's parameter names are plain ints.
template <class Key>
auto query_key(Key key) {
    if constexpr (std::is_same_v<Key, int>) {
        return static_cast<cl_uint>(key);
    } else {
        return key;
    }
}

template <class Value, class Function, class... Keys>
std::optional<Value> query(Function get, Keys... keys) {
    Value value{};
    if (get(query_key(keys)..., sizeof value, &value, nullptr) != CL_SUCCESS) return std::nullopt;
    return value;
}

// Empty when the driver refuses.
template <class Value, class Function, class... Keys>
std::vector<Value> query_list(Function get, Keys... keys) {
    size_t size = 0;
    if (get(query_key(keys)..., 0, nullptr, &size) != CL_SUCCESS || size < sizeof(Value)) return {};
    std::vector<Value> values(size / sizeof(Value));
    const size_t room = values.size() * sizeof(Value);
    if (get(query_key(keys)..., room, values.data(), nullptr) != CL_SUCCESS) return {};
    return values;
}

template <class Function, class... Keys>
std::string query_text(Function get, Keys... keys) {
    auto letters = query_list<char>(get, keys...);
    letters.push_back('\0');
    return letters.data();
}

// Whether a space-separated list, such as a device's extensions, holds `word`.
inline bool lists(const std::string& words, const std::string& word) {
    return (' ' + words + ' ').find(' ' + word + ' ') != std::string::npos;
}

}  // namespace clsplit::dispatch
