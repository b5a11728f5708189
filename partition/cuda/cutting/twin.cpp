#include "partition/cuda/cutting/twin.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "os/log.hpp"
#include "partition/twins/ptx/parts.hpp"

namespace clsplit::partition::cuda {
namespace {

constexpr const char* board_name = "clsplit_board";
constexpr unsigned most_blocks_along_y_or_z = 65535;

int function_attribute(Opaque function, FunctionAttribute attribute) {
    int value = 0;
    require_done(driver.cuFuncGetAttribute(&value, attribute, function), "tell its attributes");
    return value;
}

struct Variable {
    Result result = Result::success;
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
};

Variable variable_in(Opaque handle, bool is_library, const std::string& name) {
    const auto find = is_library ? driver.cuLibraryGetGlobal : driver.cuModuleGetGlobal_v2;
    Variable found;
    found.result =
        beside_captures([&] { return find(&found.address, &found.bytes, handle, name.c_str()); });
    return found;
}

CUdeviceptr address_of(const Variable& variable) {
    require_done(variable.result, "say where one of its variables is");
    return variable.address;
}

Geometry shape_of(const KernelCall& call) {
    Geometry geometry{
        .dimensions = 3, .local = {call.block.x, call.block.y, call.block.z}, .has_local = true};
    geometry.global = {geometry.local[0] * call.grid.x, geometry.local[1] * call.grid.y,
                       geometry.local[2] * call.grid.z};
    return geometry;
}

}  // namespace

unsigned room_on_an_sm(Opaque function, const KernelCall& call) {
    int room = 0;
    driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &room, function, static_cast<int>(shape_of(call).group_size()), call.shared_bytes);
    return static_cast<unsigned>(std::max(room, 0));
}

std::shared_ptr<Twin> Twin::of(const Card& card, const Code& code, const Recipe& recipe,
                               const std::string& name, Opaque original, const KernelCall& call) {
    const ptx::Extract extract = ptx::extract(recipe.ptx, name, [&](const std::string& variable) {
        return address_of(variable_in(code.handle, code.is_library, variable));
    });
    const auto make = [&](ptx::Groups groups) {
        return std::make_shared<Twin>(card, code, recipe, name, original, extract, groups);
    };
    if (ptx::threads_work_alone(ptx::Module(extract.text))) {
        try {
            // A thread's place takes registers once it is worked out.
            auto twin = make(ptx::Groups::in_parts);
            if (room_on_an_sm(twin->function_, call) >= room_on_an_sm(original, call)) return twin;
            twin->unload();
        } catch (const NoTwin& reason) {
            os::log(name + " cannot run in parts: " + reason.what());
        }
    }
    return make(ptx::Groups::whole);
}

Twin::Twin(const Card& card, const Code& code, const Recipe& recipe, const std::string& name,
           Opaque original, const ptx::Extract& extract, ptx::Groups groups)
    : original_(original), groups_(groups) {
    const bool pinned = card.pins() && ptx::can_pin(ptx::Module(extract.text));
    if (card.pins() && !pinned) os::log(name + " is not pinned: its PTX is for a GPU before sm_35");
    ptx::TwinModule twin =
        ptx::rewrite(extract.text, pinned ? ptx::Form::pinned : ptx::Form::cut, groups_);
    const auto kernel = twin.kernels.find(name);
    if (kernel == twin.kernels.end()) throw NoTwin("its PTX has no such kernel");
    if (!kernel->second.obstacle.empty()) throw NoTwin(kernel->second.obstacle);
    if (kernel->second.facts.may_wait) throw NoTwin(groups_may_wait);
    rules_ = {kernel->second.facts, card.capacity()};
    for (const std::size_t size : extract.argument_sizes)
        arguments_.push_back(values_.emplace_back(size).data());
    arguments_.resize(values_.size() + 2);
    if (pinned) {
        // Where the ids of SMs have gaps, this is fewer than the slice has.
        const UnitRange units = card.plan().units;
        pins_.emplace(ptx::SmRange{units.first, units.first + units.count - 1, units.count},
                      card.capacity());
        twin.text += std::string(".visible .global .align 8 .b8 ") + board_name + '[' +
                     std::to_string(sizeof(ptx::PinBoard)) + "];\n";
    }

    module_ = recipe.load_with(twin.text);
    try {
        connect(code, name, extract.constants);
    } catch (...) {
        unload();
        throw;
    }
}

void Twin::connect(const Code& code, const std::string& name,
                   const std::vector<std::string>& constants) {
    const auto find = [&] { return driver.cuModuleGetFunction(&function_, module_, name.c_str()); };
    require_done(beside_captures(find), "load its twin");
    for (const auto attribute : {FunctionAttribute::ptx_version, FunctionAttribute::binary_version,
                                 FunctionAttribute::cache_mode}) {
        if (function_attribute(function_, attribute) != function_attribute(original_, attribute))
            throw NoTwin("the driver built its twin otherwise than the kernel itself");
    }
    if (pins_) board_ = address_of(variable_in(module_, false, board_name));

    for (const std::string& constant : constants) {
        const Variable own = variable_in(module_, false, constant);
        const Variable original = variable_in(code.handle, code.is_library, constant);
        // Nor can the program find it, so it keeps its first value in both.
        if (own.result == Result::not_found && original.result == Result::not_found) continue;
        constants_.push_back({address_of(own), address_of(original), own.bytes});
        if (own.bytes != original.bytes) throw NoTwin("one of its constants has another size");
    }
}

Result Twin::unload() {
    return beside_captures([this] { return driver.cuModuleUnload(module_); });
}

// A launch that the driver would refuse must get its answer, though each piece would be valid.
void Twin::check(const KernelCall& call) const {
    const auto threads = function_attribute(original_, FunctionAttribute::most_threads);
    const auto& [x, y, z] = call.block;
    if (std::max(call.grid.y, call.grid.z) > most_blocks_along_y_or_z ||
        static_cast<double>(x) * y * z > threads) {
        throw NoTwin("its sizes are not valid");
    }
    Geometry geometry = shape_of(call);
    if (const auto reason = rules_.refusal(geometry)) throw NoTwin(*reason);
    if (geometry.groups() > ptx::most_ptx_groups) throw NoTwin("it has too many work-groups");
}

// Shared memory that the kernel does not use may be there to keep its blocks few.
unsigned Twin::most_parts(const KernelCall& call) const {
    const bool may_part = groups_ == ptx::Groups::in_parts && call.shared_bytes == 0;
    return may_part ? ptx::parts_of_a_block(shape_of(call)) : 1;
}

void Twin::prepare(const KernelCall& call, CUstream stream, int cache_config) {
    take_arguments(call);
    // Drivers before 520 know of no clusters.
    int cluster = 0;
    driver.cuFuncGetAttribute(&cluster, FunctionAttribute::cluster_width, original_);
    if (cluster != 0) throw NoTwin("it runs in clusters");

    const char* const act = "give its twin the same attributes";
    if (cache_config != cache_config_)
        require_done(driver.cuFuncSetCacheConfig(function_, cache_config), act);
    cache_config_ = cache_config;
    for (const auto attribute :
         {FunctionAttribute::most_dynamic_shared, FunctionAttribute::shared_carveout}) {
        const int value = function_attribute(original_, attribute);
        if (function_attribute(function_, attribute) != value)
            require_done(driver.cuFuncSetAttribute(function_, attribute, value), act);
    }
    for (const auto& [own, original, bytes] : constants_)
        require_done(driver.cuMemcpyDtoDAsync_v2(own, original, bytes, stream),
                     "copy its constants");
}

void Twin::take_arguments(const KernelCall& call) {
    const auto unknown = [] { return NoTwin("clsplit cannot tell its arguments apart"); };
    const auto take = [this](std::size_t index, const void* value) {
        std::memcpy(values_[index].data(), value, values_[index].size());
    };
    if (call.extra == nullptr) {
        for (std::size_t index = 0; index < values_.size(); ++index) {
            if (call.arguments == nullptr || call.arguments[index] == nullptr) throw unknown();
            take(index, call.arguments[index]);
        }
        return;
    }

    char* buffer = nullptr;
    const std::size_t* buffer_size = nullptr;
    for (void** item = call.extra; *item != nullptr; item += 2) {
        const auto kind = reinterpret_cast<std::size_t>(*item);
        if (kind == argument_buffer) {
            buffer = static_cast<char*>(item[1]);
        } else if (kind == argument_buffer_size) {
            buffer_size = static_cast<const std::size_t*>(item[1]);
        } else {
            throw unknown();
        }
    }
    if (call.arguments != nullptr || buffer == nullptr || buffer_size == nullptr ||
        driver.cuFuncGetParamInfo == nullptr) {
        throw unknown();
    }
    std::size_t end = 0;
    for (std::size_t index = 0; index < values_.size(); ++index) {
        std::size_t offset = 0, size = 0;
        require_done(driver.cuFuncGetParamInfo(original_, index, &offset, &size),
                     "describe its arguments");
        end = offset + size;
        if (size != values_[index].size() || end > *buffer_size) throw unknown();
        take(index, buffer + offset);
    }
    // Only the driver knows which other sizes it takes.
    if (end != *buffer_size) throw unknown();
}

Result Twin::launch(const KernelCall& call, CUstream stream, const void* queue, GroupRange range,
                    unsigned parts) {
    const Geometry geometry = ptx::in_parts(shape_of(call), parts);
    ptx::Row row = pins_ ? pins_->row_for(geometry, range, queue) : ptx::row_for(geometry, range);
    row.piece.part_bits = static_cast<std::uint32_t>(std::countr_zero(parts));
    arguments_[values_.size()] = &row.piece;
    arguments_.back() = &board_;
    return driver.cuLaunchKernel(function_, static_cast<unsigned>(row.groups), 1, 1,
                                 call.block.x / parts, call.block.y, call.block.z,
                                 call.shared_bytes, stream, arguments_.data(), nullptr);
}

}  // namespace clsplit::partition::cuda
