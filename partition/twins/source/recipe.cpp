#include "partition/twins/source/recipe.hpp"

#include "dispatch/query.hpp"
#include "partition/twins/cache.hpp"
#include "partition/twins/ptx/usage.hpp"
#include "partition/twins/source/prelude.hpp"
#include "partition/twins/source/proof.hpp"
#include "partition/twins/source/scan.hpp"

namespace clsplit::partition::source {
namespace {

Recipe recipe_of(std::function<TwinProgram()> make) {
    return std::make_shared<Lazy<TwinProgram>>(std::move(make));
}

Variables variables_on(const Workshop& workshop) {
    const auto largest = dispatch::query<std::size_t>(
        workshop.vendor().clGetDeviceInfo, workshop.device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    const bool counted = workshop.vendor().version >= 200 && largest.value_or(0) > 0;
    return counted || workshop.real.nvidia_driver ? Variables::reported : Variables::unreported;
}

// A twin would have its own copies of them.
void refuse_variables(const Workshop& workshop, cl_program executable) {
    if (workshop.real.nvidia_driver) {
        // Driver 580 allows them in every version of the language, and always reports none.
        const auto binary = workshop.binary_of(executable);
        ptx::refuse_variables(ptx::Module(binary));
    } else if (variables_on(workshop) == Variables::reported &&
               dispatch::query<std::size_t>(workshop.vendor().clGetProgramBuildInfo, executable,
                                            workshop.device,
                                            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) != 0U) {
        throw NoTwin("its program has program-scope variables");
    }
}

// The prelude is part of the key, so a twin never meets another version's encoding.
std::string cache_key(const Workshop& workshop, std::string_view binary) {
    return workshop.identity().append(with_prelude("", Variables::reported)).append(binary);
}

}  // namespace

Recipe impossible(std::string reason) {
    return recipe_of([reason = std::move(reason)]() -> TwinProgram { throw NoTwin(reason); });
}

Recipe from_source(const Workshop& workshop, Compilation compilation, bool may_cut) {
    const Scan found = scan(*compilation.text, compilation.headers, compilation.options);
    if (found.obstacle) return impossible(*found.obstacle);
    if (!found.self_contained && !may_cut) {
        return impossible("it includes files, and was built while no launch could be cut");
    }
    auto recipe = recipe_of([workshop, facts = found.facts, how = std::move(compilation)] {
        proven_id_limit(workshop);
        auto program = workshop.from_source(with_prelude(*how.text, variables_on(workshop)));
        // Some drivers print warnings, and the program has had its own already.
        const auto options = how.options + " -w";
        if (!how.links) return TwinProgram{workshop.compiled(program, how.headers, options), facts};
        refuse_variables(workshop, workshop.built(program, options).get());
        return TwinProgram{program, facts};
    });
    if (!found.self_contained) recipe->make();
    return recipe;
}

Recipe from_cache(const Workshop& workshop, SharedText binary,
                  std::optional<std::string> build_options) {
    return recipe_of([workshop, binary = std::move(binary), options = std::move(build_options)] {
        const auto entry = TwinCache().find(cache_key(workshop, *binary));
        if (!entry || entry->size() < 2) {
            throw NoTwin("its binary is not in the twin cache; clear the program's own cache");
        }
        const KernelFacts facts{(*entry)[0] != 'n', (*entry)[1] != 'n'};
        auto program = workshop.from_binary(std::string_view(*entry).substr(2));
        if (options) refuse_variables(workshop, workshop.built(program, *options).get());
        return TwinProgram{program, facts};
    });
}

void keep_for(const Workshop& workshop, std::string_view binary, const Recipe& recipe) {
    const TwinCache cache;
    const auto key = cache_key(workshop, binary);
    if (cache.find(key)) return;
    const TwinProgram& twin = recipe->get();
    const std::string facts{twin.facts.may_wait ? 'y' : 'n',
                            twin.facts.sees_local_size ? 'y' : 'n'};
    cache.keep(key, facts + workshop.binary_of(twin.program.get()));
}

Recipe from_link(const Workshop& workshop, std::vector<Recipe> inputs, std::string options) {
    return recipe_of([workshop, inputs = std::move(inputs), options = std::move(options)] {
        KernelFacts facts{false, false};
        std::vector<cl_program> programs;
        for (const Recipe& input : inputs) {
            const TwinProgram& part = input->get();
            programs.push_back(part.program.get());
            facts |= part.facts;
        }
        const auto program = workshop.linked(programs, options);
        if (options.find("-create-library") == std::string::npos) {
            refuse_variables(workshop, program.get());
        }
        return TwinProgram{program, facts};
    });
}

}  // namespace clsplit::partition::source
