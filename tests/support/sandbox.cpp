#include "tests/support/sandbox.hpp"

#include "os/files.hpp"
#include "tests/support/paths.hpp"

namespace clsplit::test {

Sandbox::Sandbox(const std::vector<Driver>& drivers, std::string_view config) {
    for (const char* name : {"native", "state", "cache"}) create_directory(folder_ / name);
    char order = 'a';
    for (const Driver& driver : drivers) {
        const std::string file = order++ + std::string(".icd");
        folder_.write("native/" + file, driver.library.string() + '\n');
        folder_.write("both/" + file, driver.library.string() + '\n');
        needs_ = needs_ + driver.environment;
    }
    folder_.write("clsplit/clsplit.icd", clsplit_library().string() + '\n');
    folder_.write("both/clsplit.icd", clsplit_library().string() + '\n');
    configure(config);
}

Environment Sandbox::environment(Shown shown) const {
    // Older builds of Khronos's loader need the closing slash.
    const char* vendors = shown == Shown::native ? "native/"
                          : shown == Shown::both ? "both/"
                                                 : "clsplit/";
    // The drivers' own caches outlive the sandbox: compiling is most of a test's time.
    const auto kept = own_path().parent_path() / "driver-cache";
    return needs_ + Environment{{"OCL_ICD_VENDORS", folder_ / vendors},
                                {"OCL_ICD_FILENAMES", ""},
                                {"OPENCL_LAYERS", ""},
                                {"CLSPLIT_VENDORS", folder_ / "native"},
                                {"CLSPLIT_CONFIG", config_file()},
                                {"CLSPLIT_STATE_DIR", folder_ / "state"},
                                {"XDG_CACHE_HOME", folder_ / "cache"},
                                {"POCL_CACHE_DIR", kept / "pocl"},
                                {"MESA_SHADER_CACHE_DIR", kept}};
}

void Sandbox::configure(std::string_view config) const {
    os::replace_file(config_file(), config);
}

}  // namespace clsplit::test
