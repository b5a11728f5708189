#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/temporary_folder.hpp"

namespace clsplit::test {

// Changes to the variables that a child inherits. An empty value unsets.
using Environment = std::map<std::string, std::string>;

// `right` wins.
Environment operator+(Environment left, const Environment& right);

struct Command {
    std::vector<std::string> arguments;  // the first is looked up in PATH
    Environment environment = {};
    std::filesystem::path folder = {};  // empty for the test's own
    std::chrono::milliseconds timeout = std::chrono::minutes(5);
    bool capture = true;  // otherwise it writes to the test's stdout and stderr
};

struct Outcome {
    int status = 0;  // the exit code, or 128 plus the signal; 127 when it could not start
    bool timed_out = false;
    std::string out;
    std::string err;

    bool ok() const { return status == 0; }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A running program. It is killed when this goes, and when the thread that started it ends.
class Child {
public:
    explicit Child(const Command& command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    int pid() const { return pid_; }
    bool running();
    void signal(int number);

    // What it has written so far.
    std::string out() const;
    std::string err() const;

    // Kills it once the command's timeout, counted from its start, has passed.
    Outcome wait();

private:
    TemporaryFolder output_;
    std::chrono::steady_clock::time_point deadline_;
    int pid_ = 0;
    std::optional<int> status_;
};

Outcome run(const Command& command);

}  // namespace clsplit::test
