#pragma once

#include <cstddef>

namespace clsplit::os {

// Sets addresses aside for good, using no memory. Null when there is no room.
void* reserve_addresses(std::size_t size);

// Puts zeroed memory behind whole pages of a reservation.
bool commit_memory(void* start, std::size_t size);

}  // namespace clsplit::os
