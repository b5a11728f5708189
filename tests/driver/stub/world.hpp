// clsplit over the stub vendor, with objects of every kind.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "tests/driver/stub/record.hpp"

namespace clsplit::test::stub {

// Everything since the last take. A misuse that the stub saw fails the test.
std::vector<Call> take_calls();

// The last call whose name begins with `name`, among those since the last take.
std::optional<Call> take_call(const std::string& name);

class World {
public:
    World();

    // Two objects of one kind.
    template <class Kind>
    const std::array<Kind, 2>& two() const {
        return std::get<std::array<Kind, 2>>(objects_);
    }
    template <class Kind>
    Kind one() const {
        return two<Kind>()[0];
    }

    // The stub's handle behind one of this world's.
    void* inner(void* handle) const { return inner_.at(handle); }

    // Whether a program's calls on `handle` would go to clsplit.
    bool wrapped(void* handle) const;

    // clsplit's own table, which has the slots that this system's loader does not route.
    dispatch::Table table;

private:
    template <class Kind, class Make>
    void make_two(const char* call, Make make);

    template <class... Kinds>
    using Pairs = std::tuple<std::array<Kinds, 2>...>;
    Pairs<cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem, cl_sampler,
          cl_program, cl_kernel, cl_event>
        objects_;
    std::map<void*, void*> inner_;
};

}  // namespace clsplit::test::stub
