#include "os/program.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <vector>

#include "os/environment.hpp"
#include "os/text.hpp"

namespace clsplit::os {

std::vector<std::string> begin_command(int argc, char** argv) {
    return {argv + 1, argv + argc};
}

std::string as_administrator(const std::string& command) {
    return "sudo " + command;
}

std::string advice_on_rights() {
    return "run this with sudo";
}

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

std::filesystem::path find_program(const std::string& name) {
    std::error_code ignored;
    if (name.find('/') != std::string::npos) return std::filesystem::canonical(name, ignored);
    const std::string folders = variable("PATH").value_or("/bin:/usr/bin");
    for (const std::filesystem::path folder : split(folders, ':')) {
        if (is_regular_file(folder / name, ignored) && access((folder / name).c_str(), X_OK) == 0)
            return canonical(folder / name, ignored);
    }
    return {};
}

std::optional<int> run_apart(const std::function<int()>& body) {
    // A caller that ignores SIGCHLD passes that on, and there would be no status to wait for.
    const auto inherited = std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) [&]() noexcept { _exit(body()); }();
    int status = 0;
    const bool ended = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    std::signal(SIGCHLD, inherited);
    return ended ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

void become(std::span<const std::string> command) {
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    execvp(command.front().c_str(), arguments.data());
    throw std::system_error(errno, std::generic_category(), command.front());
}

}  // namespace clsplit::os
