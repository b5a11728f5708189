#include "partition/twins/ptx/rewrite.hpp"

#include "partition/twins/ptx/edits.hpp"
#include "partition/twins/ptx/prologue.hpp"

namespace clsplit::partition::ptx {
namespace {

template <class Spell>
std::string grid_list(GridValues values, Spell spell) {
    std::string list;
    for (std::size_t value = 0; value < values.size(); ++value) {
        if (values[value]) list += (list.empty() ? "" : ", ") + spell(value);
    }
    return list;
}

void check_form(const Module& module, Form form) {
    if (module.address_bits != 32 && module.address_bits != 64) {
        throw NoTwin("its PTX has an unknown address size");
    }
    if (form == Form::pinned && !can_pin(module)) {
        throw NoTwin("its PTX is for a GPU too old to pin (before sm_35)");
    }
}

}  // namespace

// The prologue takes atomic maxima of 64 bits, which sm_30 lacks.
bool can_pin(const Module& module) {
    return module.architecture >= 35;
}

TwinModule rewrite(std::string_view binary, Form form, Groups groups) {
    const Module module(binary);
    check_form(module, form);
    const auto usages = find_usage(module, groups);

    TwinModule twin;
    Edits edits;
    // The metadata counts each kernel's arguments, and nobody asks a twin about them.
    for (const Tokens section : module.metadata) edits.replace(section, "");

    for (const Function& function : module.functions) {
        if (!function.unreadable.empty()) {
            if (function.is_kernel)
                twin.kernels[std::string(function.name)].obstacle = function.unreadable;
            continue;
        }
        const auto found = usages.find(function.name);
        if (found == usages.end()) continue;
        const Usage& usage = found->second;

        if (function.is_kernel) {
            edits.extend(function.parameter_list, function.name, "",
                         kernel_parameters(module, form));
        } else if (usage.values.any()) {
            edits.extend(function.parameter_list, function.name, "",
                         grid_list(usage.values, [](std::size_t value) {
                             return ".param .b32 " + grid_parameter(value);
                         }));
        }
        if (function.code == nullptr) continue;

        if (function.is_kernel) {
            twin.kernels[std::string(function.name)] = {
                static_cast<unsigned>(function.parameters.size()), usage.facts, usage.obstacle};
        }
        edits.insert(function.code->text.data(),
                     function.is_kernel ? kernel_prologue(module, function, usage, form, groups)
                                        : helper_prologue(usage.values));
        for (const GridRead& read : usage.reads)
            edits.replace(read.tokens, grid_register(read.value));
        for (const Call& call : usage.calls) {
            const auto callee = usages.find(call.callee);
            if (callee == usages.end() || callee->second.values.none()) continue;
            edits.extend(call.arguments, call.callee, ", ",
                         grid_list(callee->second.values, grid_register));
        }
    }
    twin.text = edits.applied_to(module.text);
    return twin;
}

}  // namespace clsplit::partition::ptx
