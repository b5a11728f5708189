// What the stub vendor tells a test: each call that it got, and each misuse that it saw.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "dispatch/owned.hpp"

namespace clsplit::test::stub {

template <class Type>
concept Handle = std::is_same_v<Type, cl_platform_id> || requires {
    dispatch::Counting<Type>::invalid;
};

// A call's arguments, with its lists of handles spelt out. Pointers to anything else are left out,
// since clsplit may rightly pass a copy.
struct Arguments {
    template <class... Values>
    static Arguments of(Values... values) {
        Arguments arguments;
        (arguments.add(values), ...);
        return arguments;
    }

    std::vector<void*> handles;
    std::vector<std::uint64_t> numbers;

private:
    template <class Value>
    void add(Value value) {
        using Pointee = std::remove_pointer_t<Value>;
        if constexpr (Handle<Value>) {
            handles.push_back(value);
        } else if constexpr (std::is_integral_v<Value>) {
            numbers.push_back(static_cast<std::uint64_t>(value));
        } else if constexpr (std::is_const_v<Pointee> && Handle<std::remove_const_t<Pointee>>) {
            // Every list of handles comes straight after its length.
            if (value != nullptr) handles.insert(handles.end(), value, value + numbers.back());
        }
    }
};

struct Call {
    std::string name;
    Arguments arguments;
    void* made = nullptr;  // the handle that it returned, or else the event that it gave
    // Handles and properties that came inside another argument.
    std::vector<std::uint64_t> hidden = {};
};

struct Record {
    std::vector<Call> calls;
    std::vector<std::string> faults;
};

// The stub exports this as "stub_take_record". It starts a new record.
using TakeRecord = void(Record*);

}  // namespace clsplit::test::stub
