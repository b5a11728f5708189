// Where a kernel's threads have nothing to do with their block but its number, a twin can run each
// block as several smaller ones, its parts. A piece can then be shorter than a block.
#pragma once

#include "partition/device/geometry.hpp"
#include "partition/twins/ptx/module.hpp"

namespace clsplit::partition::ptx {

// It must hold for all of the module's functions.
bool threads_work_alone(const Module& module);

// How many parts each block of this launch can have: a power of two, and 1 for no more.
unsigned parts_of_a_block(const Geometry& geometry);

// The same launch, with the parts for its blocks.
Geometry in_parts(Geometry geometry, unsigned parts);

}  // namespace clsplit::partition::ptx
