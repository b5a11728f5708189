#include "os/environment.hpp"

#include <cstdlib>

namespace clsplit::os {

std::optional<std::string> variable(const char* name) {
    const char* value = secure_getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

void set_variable(const char* name, const std::string& value) {
    setenv(name, value.c_str(), 1);
}

void unset_variable(const char* name) {
    unsetenv(name);
}

}  // namespace clsplit::os
