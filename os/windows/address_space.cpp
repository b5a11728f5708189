#include "os/address_space.hpp"

#include "os/windows/win32.hpp"

namespace clsplit::os {

void* reserve_addresses(std::size_t size) {
    return VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS);
}

bool commit_memory(void* start, std::size_t size) {
    return VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

}  // namespace clsplit::os
