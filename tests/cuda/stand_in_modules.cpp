// The stand-in driver's modules, libraries and linker. It compiles nothing: every kernel takes an
// array of Visits, one for each block, and the nanoseconds that a block lasts.
#include <fstream>
#include <list>
#include <span>
#include <sstream>

#include "partition/twins/ptx/rewrite.hpp"
#include "tests/cuda/stand_in_machine.hpp"

using namespace stand_in;

namespace {

constexpr Result invalid_image{200}, out_of_resources{701}, illegal_address{700};

// What a block saw. Each of its parts counts.
struct Visit {
    int count, by_twin, constant, shared_limit, cache_config, shared_bytes, threads, highest_sm;
};

struct Function;

struct Module {
    bool loaded = false;
    Context* context = nullptr;  // null for a library
    unsigned life = 0;
    std::string image;
    std::map<std::string, std::array<int, 4>> variables;

    bool has(const char* text) const { return image.find(text) != std::string::npos; }
    bool is_alive() const { return loaded && (context == nullptr || context->life == life); }
};

struct Function : Task {
    Module* module = nullptr;
    Function* kernel = nullptr;  // where it is a library's kernel in one context
    std::map<FunctionAttribute, int> attributes;
    int cache_config = 0;

    Function& itself() { return kernel != nullptr ? *kernel : *this; }
};

// As in the real driver, a handle is given out again once it is free.
std::list<Module>& modules = *new std::list<Module>;
std::list<Function>& functions = *new std::list<Function>;
std::string& last_twin = *new std::string;

Module& module_of(Opaque handle) {
    insist(static_cast<Module*>(handle)->is_alive(), "an unloaded module was used");
    return *static_cast<Module*>(handle);
}

Function& function_of(Opaque handle) {
    auto& function = static_cast<Function*>(static_cast<Task*>(handle))->itself();
    module_of(function.module);
    return function;
}

// Logs and times are left out.
std::string options_text(U count, const int* names, void** values) {
    std::string text;
    for (U i = 0; i < count; ++i) {
        if (names[i] >= 2 && names[i] <= 6) continue;
        text += ' ' + std::to_string(names[i]) + '=' +
                std::to_string(reinterpret_cast<Size>(values[i]));
    }
    return text;
}

Size size_at(const char* place) {
    Size size = 0;
    std::memcpy(&size, place, sizeof size);
    return size;
}

std::string content_of(const char* path) {
    return (std::stringstream() << std::ifstream(path).rdbuf()).str();
}

Result load(Opaque* handle, const void* image, bool is_library, const std::string& options = "") {
    if (handle == nullptr || image == nullptr) return invalid_value;
    if (!is_library && !has_context()) return Result::invalid_context;
    const auto* start = static_cast<const char*>(image);
    if (std::strncmp(start, "\xB1\x43\x62\x46", 4) == 0)
        std::memcpy(&start, start + 8, sizeof start);

    std::string bytes = start, route = "text";
    if (bytes.starts_with("\x50\xED\x55\xBA")) {
        if (size_at(start + 8) > 1 << 20) return invalid_image;
        bytes.assign(start, 16 + size_at(start + 8));
        route = "fat binary";
    } else if (bytes.starts_with("\177ELF")) {
        bytes.assign(start, size_at(start + 40));
        route = "machine code";
    } else if (bytes.find(".version") == std::string::npos) {
        return invalid_image;
    }

    auto place = std::ranges::find_if_not(modules, &Module::is_alive);
    Module& module = place != modules.end() ? *place : modules.emplace_back();
    for (Function& function : functions) {
        if (function.module == &module) function.module = nullptr;
    }
    module = {true, is_library ? nullptr : current(), is_library ? 0 : current()->life, bytes, {}};
    if (module.has("clsplit_piece")) {
        advance();
        insist(
            std::ranges::all_of(machine.streams, [](auto* each) { return each->pending.empty(); }),
            "loading a twin would have waited for a kernel that waits");
        ++machine.figures["twins"];
        std::ranges::replace(bytes, '\0', ' ');
        last_twin = route + options + '\n' + bytes;
    }
    return answer(handle, &module);
}

Result unload(Opaque handle) {
    if (module_of(handle).has("clsplit_piece")) --machine.figures["twins"];
    module_of(handle).loaded = false;
    return ok;
}

Result run(Function& function, const LaunchConfig& config, bool per_thread, void** arguments,
           void** extra) {
    auto [grid, block, shared_bytes, stream] = config;
    const auto threads = static_cast<int>(block.x * block.y * block.z);
    const int shared_limit = function.attributes[FunctionAttribute::most_dynamic_shared];
    Size first = 0, blocks = Size{grid.x} * grid.y * grid.z, whole = blocks;
    if (blocks == 0 || grid.y > 65535 || threads == 0 || threads > 1024 ||
        shared_bytes > static_cast<U>(shared_limit) ||
        (arguments == nullptr) == (extra == nullptr)) {
        return invalid_value;
    }
    std::array<void*, 2> packed{};
    if (extra != nullptr) {
        packed = {extra[1], static_cast<char*>(extra[1]) + 8};
        arguments = packed.data();
    }

    Module& module = module_of(function.module);
    const bool is_twin = module.has("clsplit_piece");
    int highest_sm = -1;
    U part_bits = 0;
    if (is_twin) {
        if (--machine.figures["pieces_to_refusal"] == 0) return out_of_resources;
        const auto& piece = *static_cast<clsplit::partition::ptx::Piece*>(arguments[2]);
        first = piece.first;
        part_bits = piece.part_bits;
        whole = Size{piece.groups[0]} * piece.groups[1] * piece.groups[2];
        if (module.has("clsplit_pin_board")) {
            insist(blocks > piece.count, "a pinned piece has no blocks to spare");
            insist(*static_cast<void**>(arguments[3]) == &module.variables["clsplit_board"],
                   "a pinned piece has no board");
            blocks = piece.count;
            highest_sm = static_cast<int>(piece.highest_sm);
        }
        insist(grid.y * grid.z == 1 && first + blocks <= whole, "a piece lies outside its launch");
        ++machine.figures["pieces"];
        if (--machine.figures["pieces_to_fault"] == 0) machine.fault = illegal_address;
    }
    if (machine.figures["blocks_due"] != 0 && first == 0) ++machine.figures["intrusions"];
    machine.figures["blocks_due"] = static_cast<double>(whole - first - blocks);

    for (Size part = first; part < first + blocks; ++part) {
        Visit& visit = (*static_cast<Visit**>(arguments[0]))[part >> part_bits];
        visit = {visit.count + 1,
                 is_twin,
                 module.variables["scale"][0],
                 shared_limit,
                 function.cache_config,
                 static_cast<int>(shared_bytes),
                 threads,
                 highest_sm};
    }
    const double length =
        static_cast<double>(blocks) * *static_cast<U*>(arguments[1]) / 1e3 / (1U << part_bits);
    return submit(stream_of(stream, per_thread), new Task{function.name, length});
}

Result get_function(Opaque* handle, Module& module, const std::string& name,
                    Function* kernel = nullptr) {
    auto place = std::ranges::find_if(functions, [&](const Function& each) {
        return each.module == &module && each.name == name && each.kernel == kernel;
    });
    if (place != functions.end()) return answer(handle, static_cast<Task*>(&*place));
    place = std::ranges::find(functions, nullptr, &Function::module);
    Function& function = place != functions.end() ? * place = {} : functions.emplace_back();
    function.name = name;
    function.module = &module;
    function.kernel = kernel;
    function.attributes = {{FunctionAttribute::most_threads, 1024},
                           {FunctionAttribute::most_dynamic_shared, 48 << 10}};
    function.run = [&function](auto... rest) { return run(function.itself(), rest...); };
    return answer(handle, static_cast<Task*>(&function));
}

Result get_variable(Address* address, Size* bytes, Opaque module, const char* name) {
    *bytes = sizeof module_of(module).variables[name];
    return answer(address, reinterpret_cast<Address>(&module_of(module).variables[name]));
}

// Its "machine code" is an ELF header, the options and the input.
Result link(std::string* state, void** made, Size* size) {
    std::string header(64, '\0');
    const Size end = header.size() + state->size();
    std::memcpy(header.data(), "\177ELF", 5);
    std::memcpy(&header[40], &end, sizeof end);
    state->insert(0, header);
    *made = state->data();
    return answer(size, state->size());
}

Result add_input(Opaque state, const std::string& input, const std::string& options) {
    *static_cast<std::string*>(state) += " input" + options + '\n' + input;
    return ok;
}

}  // namespace

// clang-format off

VISIBLE const char* stand_in_last_twin() { return last_twin.c_str(); }
// As CUDA 11's runtime does, through the driver's private tables.
EXPORT(stand_in_load_unseen, (Opaque* m, const void* image), return load(m, image, false))
EXPORT(stand_in_get_unseen, (Opaque* f, Opaque m, const char* name), return get_function(f, module_of(m), name))

EXPORT(cuModuleLoad, (Opaque* m, const char* path), return load(m, content_of(path).c_str(), false))
EXPORT(cuModuleLoadData, (Opaque* m, const void* image), return load(m, image, false))
EXPORT(cuModuleLoadFatBinary, (Opaque* m, const void* image), return load(m, image, false))
EXPORT(cuModuleLoadDataEx, (Opaque* m, const void* image, U n, int* o, void** v), return load(m, image, false, options_text(n, o, v)))
EXPORT(cuLibraryLoadData, (Opaque* l, const void* image, int*, void**, U, int*, void**, U), return load(l, image, true))
EXPORT(cuLibraryLoadFromFile, (Opaque* l, const char* path, int*, void**, U, int*, void**, U), return load(l, content_of(path).c_str(), true))
EXPORT(cuModuleUnload, (Opaque m), return unload(m))
EXPORT(cuLibraryUnload, (Opaque l), return unload(l))

// A library's module is the library's handle plus one.
EXPORT(cuLibraryGetModule, (Opaque* m, Opaque l), return answer(m, static_cast<char*>(l) + 1))
EXPORT(cuModuleGetFunction, (Opaque* f, Opaque m, const char* name),
       return get_function(f, module_of(static_cast<char*>(m) - reinterpret_cast<Size>(m) % 2), name))
EXPORT(cuLibraryGetKernel, (Opaque* k, Opaque l, const char* name), return get_function(k, module_of(l), name))
EXPORT(cuKernelGetFunction, (Opaque* f, Opaque k), Function& kernel = function_of(k); return get_function(f, *kernel.module, kernel.name, &kernel))
EXPORT(cuModuleGetGlobal_v2, (Address* a, Size* n, Opaque m, const char* name),
       return module_of(m).context != nullptr ? get_variable(a, n, m, name) : Result::invalid_handle)
EXPORT(cuLibraryGetGlobal, (Address* a, Size* n, Opaque l, const char* name),
       return module_of(l).context == nullptr ? get_variable(a, n, l, name) : Result::invalid_handle)

EXPORT(cuFuncGetAttribute, (int* value, FunctionAttribute which, Opaque f), return answer(value, function_of(f).attributes[which]))
EXPORT(cuFuncSetAttribute, (Opaque f, FunctionAttribute which, int value), function_of(f).attributes[which] = value; return ok)
EXPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, Opaque f, int, Size shared),
       const bool is_dear = machine.figures["parts_take_room"] != 0 && function_of(f).module->has("clsplit_bits");
       return answer(blocks, shared > 40000 || is_dear ? 1 : 16))
EXPORT(cuFuncSetCacheConfig, (Opaque f, int config), function_of(f).cache_config = config; return ok)
EXPORT(cuKernelSetCacheConfig, (Opaque k, int config, CUdevice), function_of(k).cache_config = config; return ok)
EXPORT(cuFuncGetParamInfo, (Opaque, Size index, Size* offset, Size* size), *offset = 8 * index; return answer(size, 8 >> index))

EXPORT(cuLinkCreate_v2, (U n, int* o, void** v, Opaque* state), return answer(state, new std::string("link" + options_text(n, o, v))))
EXPORT(cuLinkAddData_v2, (Opaque state, int, void* data, Size, const char*, U n, int* o, void** v),
       return add_input(state, static_cast<char*>(data), options_text(n, o, v)))
EXPORT(cuLinkAddFile_v2, (Opaque state, int, const char* path, U n, int* o, void** v), return add_input(state, content_of(path), options_text(n, o, v)))
EXPORT(cuLinkComplete, (Opaque state, void** made, Size* size), return link(static_cast<std::string*>(state), made, size))
EXPORT(cuLinkDestroy, (Opaque state), delete static_cast<std::string*>(state); return ok)
