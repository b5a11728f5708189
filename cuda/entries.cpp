// How the thin library, and cuGetProcAddress, find what takes the place of the driver's exports.
#include <algorithm>

#include "cuda/hooks.hpp"
#include "cuda/names.hpp"
#include "os/library.hpp"

namespace clsplit::cuda {
namespace {

// As cuGetProcAddress is meant to be asked for it.
std::string_view family_of(std::string_view name) {
    return name.substr(0, name.find('_'));
}

struct Entry {
    std::string_view name;
    void* real;
    void* hook;
};

struct Entries {
    Entries();

    const os::Library library{driver_alias};
    std::vector<Entry> all;
};

const Entries& entries() {
    static const auto& made = *new Entries;
    return made;
}

// A driver newer than clsplit may have a new form of a call, whose parameters are not known.
void note_unknown_form(std::string_view family) {
    has_unseen_work = true;
    const auto has = [&](const char* word) { return family.find(word) != std::string_view::npos; };
    const bool undoes = std::ranges::any_of(
        std::array{"Destroy", "Detach", "Release", "Reset", "Free", "Unmap", "Unload"}, has);
    const std::string fact =
        "the driver has a form of " + std::string(family) + " that is not known";
    if (undoes) {
        // What it frees would stay counted, and clsplit's events could outlive their context.
        if (!stands_aside.exchange(true)) os::complain(fact + ", so CUDA is not held");
    } else if (!stands_aside && (has("Launch") || has("Alloc") || has("Create") || has("Proc"))) {
        os::complain(fact + ", so calls to it are not held");
    } else {
        os::log(fact + ", so no launch is cut");
    }
}

// The driver has chosen among versions and default streams, and its answer is the export's address.
void put_hook_in(const char* asked, void*& found) {
    const std::string_view family = family_of(asked);
    bool is_held = false;
    for (const Entry& entry : entries().all) {
        if (family_of(entry.name) != family) continue;
        is_held = true;
        if (found == entry.real) found = entry.hook;
        if (found == entry.hook) return;
    }
    if (!is_held) return;
    // The bare name is the form from before CUDA 3.2, which no 64-bit context takes.
    if (found != entries().library.find<void>(std::string(family).c_str()))
        note_unknown_form(family);
}

template <auto real, class... Rest>
Result get_address(const char* name, void** found, Rest... rest) {
    const Result result = (driver.*real)(name, found, rest...);
    if (result != Result::success || name == nullptr || found == nullptr || *found == nullptr)
        return result;
    try {
        put_hook_in(name, *found);
    } catch (const std::bad_alloc&) {
        return Result::out_of_memory;
    }
    return result;
}

Entries::Entries() {
#define CLSPLIT_LOAD(name, ...) driver.name = library.find<Result(__VA_ARGS__)>(#name);
    CLSPLIT_CUDA_HELD(CLSPLIT_LOAD)
    CLSPLIT_CUDA_NEEDED(CLSPLIT_LOAD)
    CLSPLIT_CUDA_WANTED(CLSPLIT_LOAD)

#define CLSPLIT_IS_MISSING(name, ...) driver.name == nullptr,
    if (std::ranges::count(std::array{CLSPLIT_CUDA_NEEDED(CLSPLIT_IS_MISSING)}, true) != 0) {
        os::complain("NVIDIA's driver is older than 418, so CUDA is not held");
        return;
    }

    Functions hooks;
    hooks.cuGetProcAddress = get_address<&Functions::cuGetProcAddress>;
    hooks.cuGetProcAddress_v2 = get_address<&Functions::cuGetProcAddress_v2>;
    add_launch_hooks(hooks);
    add_wait_hooks(hooks);
    add_transfer_hooks(hooks);
    add_module_hooks(hooks);
    add_linker_hooks(hooks);
    add_device_hooks(hooks);
    add_context_hooks(hooks);
    add_memory_hooks(hooks);
#define CLSPLIT_ENTRY(name, ...) \
    {#name, reinterpret_cast<void*>(driver.name), reinterpret_cast<void*>(hooks.name)},
    all = {CLSPLIT_CUDA_HELD(CLSPLIT_ENTRY)};
    std::erase_if(all, [](const Entry& entry) { return entry.real == nullptr; });
}

}  // namespace
}  // namespace clsplit::cuda

// Null where the driver's own export, or its lack of one, is to stand.
extern "C" [[gnu::visibility("default")]] void* clsplit_cuda_entry(const char* name) {
    using namespace clsplit::cuda;
    try {
        const auto found = std::ranges::find(entries().all, name, &Entry::name);
        return found != entries().all.end() ? found->hook : nullptr;
    } catch (const std::exception& error) {
        clsplit::os::log(error.what());
        return nullptr;
    }
}
