// What the tests of settings share.
#pragma once

#include <optional>
#include <string>

#include "config/settings.hpp"
#include "config/toml.hpp"
#include "os/environment.hpp"

namespace clsplit::test {

inline config::Settings settings_from(std::string_view text) {
    return config::Settings(config::parse_rules(text, "test.toml"));
}

// The message for a file's text, or nothing when it has no mistake.
inline std::string complaint_about(std::string_view text) {
    try {
        settings_from(text);
        return {};
    } catch (const config::Error& error) {
        return error.what();
    }
}

// Sets a variable, or unsets it for an empty value, until the end of the scope.
class VariableOverride {
public:
    VariableOverride(const char* name, const std::string& value)
        : name_(name), before_(os::variable(name).value_or("")) {
        set(value);
    }
    VariableOverride(const VariableOverride&) = delete;
    VariableOverride& operator=(const VariableOverride&) = delete;
    ~VariableOverride() { set(before_); }

    void set(const std::string& value) const {
        value.empty() ? os::unset_variable(name_) : os::set_variable(name_, value);
    }

private:
    const char* name_;
    std::string before_;
};

}  // namespace clsplit::test
