#include "os/program.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <vector>

namespace clsplit::os {

std::filesystem::path program_path() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string program_invocation() {
    return program_invocation_name;
}

std::uint32_t process_id() {
    return static_cast<std::uint32_t>(getpid());
}

std::string process_name(std::uint32_t id) {
    std::string name;
    std::getline(std::ifstream("/proc/" + std::to_string(id) + "/comm"), name);
    return name;
}

void become(std::span<const std::string> command) {
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    execvp(command.front().c_str(), arguments.data());
    throw std::system_error(errno, std::generic_category(), command.front());
}

}  // namespace clsplit::os
