#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "os/files.hpp"
#include "tests/support/waiting.hpp"

namespace clsplit::test {
namespace {

constexpr std::size_t most_output = std::size_t{1} << 30;
constexpr int cannot_start = 127;

std::vector<std::string> inherited_with(const Environment& changes) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
    }
    for (const auto& [name, value] : changes) {
        if (!value.empty()) entries.push_back((name + '=').append(value));
    }
    return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

void redirect(int descriptor, const char* file, int flags) {
    if (dup2(open(file, flags | O_CLOEXEC, 0600), descriptor) < 0) _exit(cannot_start);
}

}  // namespace

Environment operator+(Environment left, const Environment& right) {
    for (const auto& [name, value] : right) left[name] = value;
    return left;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << (outcome.timed_out ? "timed out, " : "") << "status " << outcome.status
                  << "\nstdout: " << outcome.out << "\nstderr: " << outcome.err;
}

Child::Child(const Command& command)
    : deadline_(std::chrono::steady_clock::now() + command.timeout) {
    // Drivers leave threads in the test, so the child must not allocate before it executes.
    auto words = command.arguments;
    auto entries = inherited_with(command.environment);
    const auto arguments = null_terminated(words);
    const auto variables = null_terminated(entries);
    const auto out_file = output_ / "out";
    const auto err_file = output_ / "err";

    pid_ = fork();
    if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (pid_ > 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    if (command.capture) {
        redirect(STDOUT_FILENO, out_file.c_str(), O_WRONLY | O_CREAT);
        redirect(STDERR_FILENO, err_file.c_str(), O_WRONLY | O_CREAT);
    }
    if (command.folder.empty() || chdir(command.folder.c_str()) == 0) {
        execvpe(arguments[0], arguments.data(), variables.data());
    }
    _exit(cannot_start);
}

Child::~Child() {
    if (!running()) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool Child::running() {
    int raw = 0;
    if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
        status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    }
    return !status_;
}

void Child::signal(int number) {
    if (running()) kill(pid_, number);
}

std::string Child::out() const {
    return os::read_file_if_any(output_ / "out", most_output).value_or("");
}

std::string Child::err() const {
    return os::read_file_if_any(output_ / "err", most_output).value_or("");
}

Outcome Child::wait() {
    const auto ended = [this] { return !running(); };
    const bool timed_out = !eventually(ended, deadline_ - std::chrono::steady_clock::now());
    if (timed_out) {
        signal(SIGKILL);
        eventually(ended);
    }
    return {status_.value_or(128 + SIGKILL), timed_out, out(), err()};
}

Outcome run(const Command& command) {
    return Child(command).wait();
}

}  // namespace clsplit::test
