// What a program finds as libcuda.so.1. It only passes the calls that clsplit holds to
// libclsplit.so, so that a process has one copy of that whichever APIs it uses.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/names.hpp"
#include "partition/cuda/api.hpp"

namespace {

using namespace clsplit::partition::cuda;

// These lead straight to the driver. Triton links its modules against the first libcuda.so.1 on
// LD_LIBRARY_PATH, and a linker drops a library that has no name that the module needs.
#define CLSPLIT_CUDA_COMMON(X)              \
    X(cuInit, unsigned)                     \
    X(cuGetErrorName, Result, const char**) \
    X(cuGetErrorString, Result, const char**)

struct Targets {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define CLSPLIT_TARGET(name, ...) std::add_pointer_t<Result(__VA_ARGS__)> name = nullptr;
    CLSPLIT_CUDA_HELD(CLSPLIT_TARGET)
    CLSPLIT_CUDA_COMMON(CLSPLIT_TARGET)
};

constinit Targets targets;

// It is opened and not linked, or its OpenCL exports could take the place of the loader's.
void* open_clsplit_beside(const char* thin) {
    static char path[PATH_MAX + 32];
    if (realpath(thin, path) == nullptr) return nullptr;
    const char sibling[] = "/../libclsplit.so";
    std::memcpy(std::strrchr(path, '/'), sibling, sizeof sibling);
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

void* open_clsplit() {
    Dl_info own{};
    void* const beside = dladdr(&targets, &own) != 0 ? open_clsplit_beside(own.dli_fname) : nullptr;
    return beside != nullptr ? beside : open_clsplit_beside(clsplit::cuda::boinc_link);
}

template <auto target, class... Args>
Result relay(Args... args) {
    return targets.*target != nullptr ? (targets.*target)(args...) : Result::not_found;
}

// Programs ask dlsym() what their driver can do, so a name that an older driver lacks must not be
// found here. The dynamic linker passes over a symbol with no address.
void withdraw_export(void* resolver) {
    Dl_info info{};
    void* entry = nullptr;
    if (dladdr1(resolver, &info, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr) return;
    ElfW(Addr)& address = static_cast<ElfW(Sym)*>(entry)->st_value;
    const auto page_size = static_cast<std::size_t>(getpagesize());
    auto* const page =
        reinterpret_cast<void*>(reinterpret_cast<std::size_t>(&address) / page_size * page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    address = 0;
    mprotect(page, page_size, PROT_READ);
}

}  // namespace

// Each export is an indirect function, so whoever asks for it is given its target. A program that
// binds at its start asks before bind_targets() has run, and gets a relay.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `name`.
#define CLSPLIT_EXPORT(name, ...)                         \
    extern "C" decltype(targets.name) resolve_##name() {  \
        if (targets.name != nullptr) return targets.name; \
        return relay<&Targets::name>;                     \
    }                                                     \
    extern "C"                                            \
        [[gnu::visibility("default"), gnu::ifunc("resolve_" #name)]] Result name(__VA_ARGS__);
// NOLINTEND(bugprone-macro-parentheses)
CLSPLIT_CUDA_HELD(CLSPLIT_EXPORT)
CLSPLIT_CUDA_COMMON(CLSPLIT_EXPORT)

[[gnu::constructor]] static void bind_targets() {
    void* const driver = dlopen(clsplit::cuda::driver_alias, RTLD_LAZY | RTLD_NOLOAD);
    void* const clsplit = open_clsplit();
    const auto entry_for = reinterpret_cast<void* (*)(const char*)>(
        clsplit != nullptr ? dlsym(clsplit, "clsplit_cuda_entry") : nullptr);
    if (entry_for == nullptr)
        std::fputs("clsplit: libclsplit.so did not load, so CUDA is not held\n", stderr);

    const auto target_for = [&](const char* name, void* resolver) {
        void* target = entry_for != nullptr ? entry_for(name) : nullptr;
        if (target == nullptr && driver != nullptr) target = dlsym(driver, name);
        if (target == nullptr) withdraw_export(resolver);
        return target;
    };
#define CLSPLIT_BIND(name, ...)                              \
    targets.name = reinterpret_cast<decltype(targets.name)>( \
        target_for(#name, reinterpret_cast<void*>(resolve_##name)));
    CLSPLIT_CUDA_HELD(CLSPLIT_BIND)
    CLSPLIT_CUDA_COMMON(CLSPLIT_BIND)
    dlerror();  // a name that the driver lacks is no error of the program's
}
