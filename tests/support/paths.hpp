// Where the product is, seen from the running test, so that bin/ and lib/ work on any machine.
#pragma once

#include <filesystem>

namespace clsplit::test {

inline std::filesystem::path own_path() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

// Another program of this build.
inline std::filesystem::path built_program(const std::filesystem::path& name) {
    return own_path().parent_path() / name;
}

// A library of this build: in ../lib, unless it was copied into the test's own folder.
inline std::filesystem::path built_library(const std::filesystem::path& name) {
    const auto beside = built_program(name);
    return exists(beside) ? beside : own_path().parent_path().parent_path() / "lib" / name;
}

inline std::filesystem::path clsplit_command() {
    return built_program("clsplit");
}

inline std::filesystem::path clsplit_library() {
    return built_library("libclsplit.so");
}

}  // namespace clsplit::test
