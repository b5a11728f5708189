#include "os/library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace clsplit::os {

Library::Library(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

void* Library::address(const char* name) const {
    return dlsym(handle_, name);
}

}  // namespace clsplit::os
