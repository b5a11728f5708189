#include "os/address_space.hpp"

#include <sys/mman.h>

namespace clsplit::os {

void* reserve_addresses(std::size_t size) {
    void* start =
        mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
}

bool commit_memory(void* start, std::size_t size) {
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace clsplit::os
