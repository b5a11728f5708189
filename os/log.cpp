#include "os/log.hpp"

#include <cstdio>
#include <fstream>
#include <string>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace clsplit::os {
namespace {

std::string signed_line(std::string_view line) {
    return "clsplit: " + std::string(line) + '\n';
}

}  // namespace

void complain(std::string_view line) {
    std::fputs(signed_line(line).c_str(), stderr);
}

void log(std::string_view line) {
    const auto target = variable("CLSPLIT_LOG");
    if (!target || *target == "0") return;
    if (*target == "1" || *target == "stderr") return complain(line);
    std::ofstream(path_from(*target), std::ios::app) << signed_line(line);
}

}  // namespace clsplit::os
