#include "partition/cuda/cutting/origin.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>

#include "os/files.hpp"
#include "os/text.hpp"
#include "partition/cuda/card.hpp"
#include "partition/twins/common/cache.hpp"
#include "partition/twins/ptx/images.hpp"

namespace clsplit::partition::cuda {
namespace {

constexpr std::size_t largest_image_file = 256 << 20;

// Of CUjit_option: those that only ask for logs and times, and those whose values are numbers.
constexpr std::array reporting_options{2, 3, 4, 5, 6, 12};
constexpr std::array shaping_options{0, 1, 7, 8, 9, 10, 11, 13, 14, 30, 31, 32, 33};

// What nvcc's programs give in place of the fat binary itself. A later version lists parts to link.
struct FatWrapper {
    std::array<char, 4> magic;
    int version;
    const char* fat_binary;
};

// Another CUDA's compiler may round otherwise. The driver's patch releases are not told apart.
std::string link_key(std::string_view machine_code) {
    int version = 0;
    driver.cuDriverGetVersion(&version);
    return "linked by CUDA " + std::to_string(version) + ' ' + os::digest(machine_code);
}

std::string options_text(const JitOptions& options) {
    std::string text;
    for (std::size_t i = 0; i < options.count(); ++i) {
        text += ' ' + std::to_string(options.names[i]) + ' ' +
                std::to_string(reinterpret_cast<std::size_t>(options.values[i]));
    }
    return text + '\n';
}

// Takes a line of options_text() off the front.
JitOptions take_options(std::string& text) {
    const std::size_t end = text.find('\n') + 1;
    std::istringstream line(text.substr(0, end));
    text.erase(0, end);
    line.imbue(std::locale::classic());
    JitOptions options;
    std::size_t value = 0;
    for (int name = 0; line >> name >> value;) {
        options.names.push_back(name);
        options.values.push_back(reinterpret_cast<void*>(value));
    }
    return options;
}

Recipe linked_recipe(const std::string& key) {
    auto entry = TwinCache().find(key);
    if (!entry) {
        throw NoTwin(
            "it came as machine code; if that is from the program's own kernel cache, delete the "
            "cache once");
    }
    JitOptions options = take_options(*entry);
    JitOptions input_options = take_options(*entry);
    return {std::move(*entry), std::move(options), {}, std::move(input_options)};
}

// A library is loaded for no card in particular, so the entry for each is kept.
Origin origin_in_fat_binary(std::string_view fat_binary, const JitOptions& options) {
    std::map<int, std::string> entries, reasons;
    for (const int architecture : Card::architectures()) {
        try {
            entries.emplace(architecture, ptx::entry_for(fat_binary, architecture));
        } catch (const NoTwin& reason) {
            reasons.emplace(architecture, reason.what());
        }
    }
    return [entries = std::move(entries), reasons = std::move(reasons), options](int architecture) {
        const auto entry = entries.find(architecture);
        if (entry == entries.end()) throw NoTwin(reasons.at(architecture));
        return Recipe{ptx::text_in(entry->second), options, entry->second};
    };
}

Origin origin_in(const ptx::Image& image, const JitOptions& options) {
    if (image.kind == ptx::Image::Kind::fat_binary)
        return origin_in_fat_binary(image.bytes, options);
    if (image.kind == ptx::Image::Kind::machine_code)
        return [key = link_key(image.bytes)](int) { return linked_recipe(key); };
    return [recipe = Recipe{std::string(image.bytes), options}](int) { return recipe; };
}

void require_built(Result result) {
    require_done(result, "build its twin");
}

Opaque load_image(const void* image, JitOptions options) {
    Opaque module = nullptr;
    require_built(beside_captures([&] {
        return driver.cuModuleLoadDataEx(&module, image, options.count(), options.names.data(),
                                         options.values.data());
    }));
    return module;
}

Opaque link_and_load(std::string text, JitOptions options, JitOptions input) {
    Opaque state = nullptr;
    require_built(driver.cuLinkCreate_v2(options.count(), options.names.data(),
                                         options.values.data(), &state));
    const std::unique_ptr<void, Result (*)(Opaque)> until_loaded(state, driver.cuLinkDestroy);
    require_built(driver.cuLinkAddData_v2(state, ptx_input, text.data(), text.size() + 1, "twin",
                                          input.count(), input.names.data(), input.values.data()));
    void* machine_code = nullptr;
    std::size_t size = 0;
    require_built(driver.cuLinkComplete(state, &machine_code, &size));
    return load_image(machine_code, {});
}

}  // namespace

void require_done(Result result, const char* act) {
    if (result == Result::success) return;
    throw NoTwin(std::string("the driver would not ") + act + " (error " +
                 std::to_string(static_cast<int>(result)) + ')');
}

JitOptions JitOptions::of(unsigned count, const int* names, void* const* values) {
    if (count != 0 && (names == nullptr || values == nullptr))
        throw NoTwin("its compiler options are missing");
    JitOptions options;
    for (unsigned i = 0; i < count; ++i) {
        if (std::ranges::count(reporting_options, names[i]) != 0) continue;
        if (std::ranges::count(shaping_options, names[i]) == 0)
            throw NoTwin("it was built with a compiler option that clsplit does not know");
        options.names.push_back(names[i]);
        options.values.push_back(values[i]);
    }
    return options;
}

Opaque Recipe::load_with(const std::string& text) const {
    if (input_options) return link_and_load(text, options, *input_options);
    if (fat_entry.empty()) return load_image(text.c_str(), options);
    return load_image(ptx::fat_binary_with(fat_entry, text).c_str(), options);
}

Origin origin_of(const void* image, const JitOptions& options) {
    const auto* start = static_cast<const char*>(image);
    if (std::string_view(start, strnlen(start, 4)) == "\xB1\x43\x62\x46") {
        FatWrapper wrapper{};
        std::memcpy(&wrapper, image, sizeof wrapper);
        if (wrapper.version != 1) throw NoTwin("it was linked from several parts");
        start = wrapper.fat_binary;
    }
    return origin_in(ptx::image_at(start, SIZE_MAX), options);
}

std::string content_of_image_file(const char* path) {
    auto content = os::read_file_if_any(path, largest_image_file);
    if (!content) throw NoTwin("its file cannot be read, or is over 256 MiB long");
    return std::move(*content);
}

Origin origin_of_file(const char* path, const JitOptions& options) {
    const std::string content = content_of_image_file(path);
    return origin_in(ptx::image_at(content.data(), content.size()), options);
}

void remember_link(std::string_view machine_code, const Recipe& recipe) {
    const auto image = ptx::image_at(machine_code.data(), machine_code.size());
    TwinCache().keep(
        link_key(image.bytes),
        options_text(recipe.options) + options_text(recipe.input_options.value()) + recipe.ptx);
}

}  // namespace clsplit::partition::cuda
