#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "dispatch/opencl.hpp"

namespace clsplit::icd {

// Where a clGet*Info call wants its answer.
struct Answer {
    size_t room;
    void* value;
    size_t* size;

    cl_int with_bytes(const void* bytes, size_t count) const {
        if (value != nullptr && room < count) return CL_INVALID_VALUE;
        if (value != nullptr && count != 0) std::memcpy(value, bytes, count);
        if (size != nullptr) *size = count;
        return CL_SUCCESS;
    }

    template <class Value>
    cl_int with(const Value& one) const {
        return with_bytes(&one, sizeof one);
    }

    template <class Value>
    cl_int with(const std::vector<Value>& list) const {
        return with_bytes(list.data(), list.size() * sizeof(Value));
    }

    cl_int with(const std::string& text) const { return with_bytes(text.c_str(), text.size() + 1); }

    // The vendor has answered, with `status`; puts `ours` in the place of its value.
    template <class Value>
    cl_int replace(cl_int status, const Value& ours) const {
        if (status == CL_SUCCESS && value != nullptr && room >= sizeof ours) {
            std::memcpy(value, &ours, sizeof ours);
        }
        return status;
    }

    // The same, with a value worked out from the vendor's.
    template <class Value, class Change>
    cl_int amend(cl_int status, Change change) const {
        Value theirs{};
        if (status != CL_SUCCESS || value == nullptr || room < sizeof theirs) return status;
        std::memcpy(&theirs, value, sizeof theirs);
        return replace<Value>(status, change(theirs));
    }
};

}  // namespace clsplit::icd
