#include "partition/real_device.hpp"

#include <array>
#include <cstdio>

namespace clsplit::partition {

std::string PciAddress::text() const {
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, bus, device, function);
    return text.data();
}

}  // namespace clsplit::partition
