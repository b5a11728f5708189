#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/windows/win32.hpp"

namespace clsplit::registry {

// 32-bit programs see a registry of their own under SOFTWARE.
enum class View : REGSAM { own = 0, bits64 = KEY_WOW64_64KEY, bits32 = KEY_WOW64_32KEY };

// An open key. One that does not exist reads as empty.
class Key {
public:
    struct Number {
        std::string name;
        DWORD value;
    };

    explicit Key(HKEY opened) : handle_(opened) {}

    // `path` is under HKEY_LOCAL_MACHINE.
    static Key to_read(const std::string& path, View view);
    // Makes it if need be. This and every change throw std::system_error.
    static Key to_write(const std::string& path, View view);

    // A string, or the first of a list of them.
    std::optional<std::string> text(const std::string& name) const;
    std::optional<DWORD> number(const std::string& name) const;
    // Its DWORD values, in the registry's order.
    std::vector<Number> numbers() const;

    void set(const std::string& name, DWORD value) const;
    void set(const std::string& name, const std::string& value) const;
    void erase(const std::string& name) const;

private:
    struct Closer {
        void operator()(HKEY key) const { RegCloseKey(key); }
    };
    std::unique_ptr<std::remove_pointer_t<HKEY>, Closer> handle_;
};

}  // namespace clsplit::registry
