#include "tests/support/drivers.hpp"

#include <fstream>
#include <sstream>

#include "os/environment.hpp"

namespace clsplit::test {
namespace {

std::optional<std::filesystem::path> library_named_in(const std::filesystem::path& icd) {
    std::string line;
    if (!std::getline(std::ifstream(icd), line) || line.empty()) return std::nullopt;
    return line;
}

std::optional<std::filesystem::path> library_of(const std::string& name) {
    if (name.ends_with(".icd")) return library_named_in(name);
    const std::filesystem::path vendors = "/etc/OpenCL/vendors";
    if (auto library = library_named_in(vendors / ((name == "clover" ? "mesa" : name) + ".icd"))) {
        return library;
    }
    // Debian's Oclgrind, and NVIDIA's driver inside a container, come with no .icd file.
    const std::filesystem::path oclgrind = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
    if (name == "oclgrind" && exists(oclgrind)) return oclgrind;
    if (name == "nvidia" && std::filesystem::exists("/dev/nvidiactl")) {
        return "libnvidia-opencl.so.1";
    }
    return std::nullopt;
}

Environment needs_of(const std::string& library) {
    const auto is = [&](const char* part) { return library.find(part) != std::string::npos; };
    // The second name is PoCL's from version 4 on.
    if (is("libpocl")) return {{"POCL_MAX_PTHREAD_COUNT", "8"}, {"POCL_CPU_MAX_CU_COUNT", "8"}};
    if (is("libRusticl")) return {{"RUSTICL_ENABLE", "llvmpipe"}, {"RUSTICL_DEVICE_TYPE", "gpu"}};
    if (is("libMesaOpenCL")) return {{"LP_CL", "1"}};
    return {};
}

}  // namespace

std::optional<Driver> find_driver(const std::string& name) {
    const auto library = library_of(name);
    if (!library) return std::nullopt;
    return Driver{name, *library, needs_of(library->string())};
}

std::vector<std::string> chosen_drivers(const std::vector<std::string>& usual) {
    const auto asked = listed_in("CLSPLIT_TEST_DRIVER", ',');
    std::vector<std::string> names;
    for (const std::string& name : asked.empty() ? usual : asked) {
        const auto meant =
            name == "extra" ? listed_in("CLSPLIT_TEST_ICDS", ':') : std::vector{name};
        names.insert(names.end(), meant.begin(), meant.end());
    }
    return names;
}

std::vector<std::string> listed_in(const char* variable, char separator) {
    std::istringstream text(os::variable(variable).value_or(""));
    std::vector<std::string> entries;
    for (std::string entry; std::getline(text, entry, separator);) {
        if (!entry.empty()) entries.push_back(entry);
    }
    return entries;
}

}  // namespace clsplit::test
