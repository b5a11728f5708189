#include "registry/windows/loader.hpp"

#include <algorithm>

#include "os/files.hpp"
#include "os/text.hpp"

namespace clsplit::registry {
namespace {

// The loader works in the system's code page, and splits its variables at semicolons.
bool loader_can_read(const std::wstring& path) {
    BOOL lossy = FALSE;
    if (GetACP() != CP_UTF8)
        WideCharToMultiByte(CP_ACP, WC_NO_BEST_FIT_CHARS, path.c_str(), -1, nullptr, 0, nullptr,
                            &lossy);
    return !lossy && path.find(L';') == std::wstring::npos;
}

std::string name_for_loader(std::filesystem::path library) {
    const std::wstring path = library.make_preferred().native();
    if (loader_can_read(path)) return os::narrow(path);
    const std::wstring short_path = os::filled_by(
        [&](wchar_t* text, DWORD room) { return GetShortPathNameW(path.c_str(), text, room); });
    if (!short_path.empty() && loader_can_read(short_path)) return os::narrow(short_path);
    throw std::runtime_error("OpenCL's loader cannot read the path " + os::narrow(path) +
                             "; move clsplit to a folder whose name has only plain letters");
}

}  // namespace

bool names_clsplit(std::string_view library) {
    return os::lowered(library.substr(library.find_last_of("\\/") + 1)) == "clsplit.dll";
}

std::vector<std::string> entries_of(const std::optional<std::string>& list) {
    std::vector<std::string> entries;
    if (!list) return entries;
    for (const std::string_view entry : os::split(*list, ';')) {
        if (!entry.empty()) entries.emplace_back(entry);
    }
    return entries;
}

bool lists_clsplit(const std::optional<std::string>& list) {
    return std::ranges::any_of(entries_of(list), names_clsplit);
}

std::vector<Build> builds_of(const std::filesystem::path& library) {
    std::vector<Build> builds{{View::bits64, name_for_loader(library)}};
    const auto narrower = library.parent_path() / "x86" / library.filename();
    if (std::error_code ignored; exists(narrower, ignored))
        builds.push_back({View::bits32, name_for_loader(narrower)});
    return builds;
}

std::string led_by(const std::vector<Build>& builds, const std::optional<std::string>& list) {
    std::vector<std::string> entries(builds.size());
    std::ranges::transform(builds, entries.begin(), &Build::name);
    std::ranges::remove_copy_if(entries_of(list), std::back_inserter(entries), names_clsplit);
    return os::joined(entries, ";");
}

Loader::Loader(std::filesystem::path file) : path(std::move(file)) {
    const auto bytes = os::read_file_if_any(path, 64 << 20);
    exists = bytes.has_value();
    has_layers = bytes && bytes->find("clGetLayerInfo") != std::string::npos;
    takes_first_drivers = bytes && bytes->find(first_drivers_variable) != std::string::npos;
}

Loader Loader::for_programs_in(const std::filesystem::path& folder, View width) {
    Loader own(folder / "OpenCL.dll");
    const auto system = width == View::bits32 ? os::system_folder_32() : os::system_folder();
    return own.exists ? own : Loader(system / "OpenCL.dll");
}

std::vector<Loader> Loader::of_this_system() {
    std::vector<Loader> loaders;
    for (const std::filesystem::path& folder : {os::system_folder(), os::system_folder_32()}) {
        if (Loader loader(folder / "OpenCL.dll"); loader.exists) loaders.push_back(loader);
    }
    return loaders;
}

}  // namespace clsplit::registry
