// The real drivers that tests can run on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

namespace clsplit::test {

struct Driver {
    std::string name;
    std::filesystem::path library;  // what its .icd file holds
    Environment environment = {};   // what it needs to show a device
};

// `name` is "pocl" (8 units), "rusticl" (a GPU), "clover", "oclgrind", "nvidia", the stem of any
// file in /etc/OpenCL/vendors, or the path of a .icd file. Nothing when it is not installed.
std::optional<Driver> find_driver(const std::string& name);

// The names in CLSPLIT_TEST_DRIVER, separated by commas, or else `usual`. The name "extra" stands
// for the .icd files in CLSPLIT_TEST_ICDS, separated by colons.
std::vector<std::string> chosen_drivers(const std::vector<std::string>& usual);

// The entries of a variable that holds a list.
std::vector<std::string> listed_in(const char* variable, char separator);

}  // namespace clsplit::test
