// libFuzzer's entry points, for the target in CLSPLIT_FUZZ_TARGET. The seeds are written to the
// folder that is its first argument.
#include <cstdint>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const clsplit::fuzz::Target& chosen_target() {
    static const auto& target =
        clsplit::fuzz::target_named(clsplit::os::variable("CLSPLIT_FUZZ_TARGET").value_or(""));
    return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
    if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
    const std::filesystem::path folder = (*argv)[1];
    int number = 0;
    for (const std::string& seed : chosen_target().seeds()) {
        clsplit::os::replace_file(folder / ("seed-" + std::to_string(++number)), seed);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    chosen_target().feed({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
