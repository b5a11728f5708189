#pragma once

#include <map>

#include "partition/cuda/cutting/twin.hpp"

namespace clsplit::partition::cuda {

// One life of a context.
struct Home {
    static Home current();
    bool operator<(const Home& other) const {
        return std::tie(context, id) < std::tie(other.context, other.id);
    }
    bool operator==(const Home&) const = default;

    CUcontext context = nullptr;
    std::optional<unsigned long long> id;
};

// A kernel in a module or library of the program's, and its twin in each context.
class Routine {
public:
    Routine(std::shared_ptr<const Code> code, std::string name)
        : code(std::move(code)), name(std::move(name)) {}

    // The twin in the current context. Before it is loaded `may_load` is asked, and null is the
    // answer if it says no. Throws NoTwin, and then always will.
    std::shared_ptr<Twin> twin(const Card& card, Opaque function, const KernelCall& call,
                               const std::function<bool()>& may_load);
    void unload_twins();
    // Once that context has ended.
    void forget_twin_in(CUcontext context);

    const std::shared_ptr<const Code> code;
    const std::string name;
    std::atomic<int> cache_config{0};  // the driver does not tell it
    std::atomic<bool> has_been_cut{false}, has_been_parted{false};

private:
    struct Attempt {
        std::optional<Recipe> recipe;  // until it is used
        std::shared_ptr<Twin> twin;
        std::string failure;
    };

    std::mutex mutex_;
    std::map<Home, Attempt> attempts_;
};

// What the program's handles stand for. The driver gives a handle out again once it is free, and a
// twin of the wrong kernel would be a wrong result, so a handle in doubt is forgotten. Safe on any
// thread.
class Modules {
public:
    // A library and its kernels belong to no context, unlike a module and its functions.
    enum class Scope { any_context, current_context };

    static Modules& instance();

    // Each is told of a handle that the driver has just given out.
    void add_code(Opaque handle, Scope scope, Origin origin);
    void add_routine(Opaque handle, Opaque module_or_library, const char* name);
    // A library's module, or a kernel's function, in the current context.
    void add_instance(Opaque handle, Opaque of);

    // Before the driver frees it.
    void unload(Opaque module_or_library);
    void drop_owned_by(CUcontext context);

    struct Found {
        std::shared_ptr<Routine> routine;  // null if the handle is not known in this context
        bool is_function = false;          // and not a library's kernel
    };
    Found find(Opaque function_or_kernel);

private:
    struct Entry {
        std::shared_ptr<const Code> code;
        std::shared_ptr<Routine> routine;  // null for a module or library
        Home home;
    };

    std::optional<Entry> entry_here(Opaque handle);
    void put(Opaque handle, std::optional<Entry> entry);
    template <class Choice>
    void drop(const Choice& is_chosen);

    std::mutex mutex_;
    std::map<Opaque, Entry> entries_;
    std::map<std::pair<const Code*, std::string>, std::weak_ptr<Routine>> routines_;
};

}  // namespace clsplit::partition::cuda
