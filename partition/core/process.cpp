#include "partition/core/process.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <future>
#include <thread>

#include "os/exit.hpp"
#include "os/thread.hpp"
#include "partition/core/times.hpp"

namespace clsplit::partition {
namespace {

std::atomic<Time> exit_began{never};
std::atomic<Time> resume_at{never};
std::array<std::atomic<int>, 2> threads_in_driver{};
std::atomic<std::uint64_t> submissions_since_compiling{0};

std::atomic<int>& threads_at(InDriver::Task task) {
    return threads_in_driver[static_cast<std::size_t>(task)];
}

void bring_to_rest() {
    const Time began = Clock::now();
    exit_began = began;
    // A thread that is submitting may go on to compile.
    for (Time now = began, compiled = began;; now = Clock::now()) {
        if (threads_at(InDriver::Task::compiling) != 0 &&
            now < began + times::exit_rest_compiling) {
            compiled = now;
        } else if (threads_at(InDriver::Task::submitting) == 0 ||
                   now > compiled + times::exit_rest) {
            break;
        }
        std::this_thread::sleep_for(times::longest_poll);
    }
    resume_at = Clock::now() + times::exit_patience;
}

void hear_of_exit() {
    static std::atomic_flag registered;
    if (!registered.test() && !registered.test_and_set()) os::at_exit(bring_to_rest);
}

}  // namespace

void run_callback(std::function<void()> callback) {
    if (!InPacing::here()) {
        const InCallback mark;
        return callback();
    }
    const auto task = std::make_shared<std::packaged_task<void()>>(std::move(callback));
    const auto ended = task->get_future();
    const auto run = [task] {
        const InCallback mark;
        (*task)();
    };
    try {
        os::start_thread("clsplit-notify", run);
    } catch (const std::system_error&) {
        run();
    }
    ended.wait_for(times::programs_call);
}

bool exiting() {
    return exit_began.load() != never;
}

bool must_rest() {
    return exiting() && Clock::now() < resume_at.load();
}

void program_awaits_work() {
    if (resume_at.load() != never) resume_at = Time();
}

InDriver::InDriver(Task task) : task_(task) {
    hear_of_exit();
    ++threads_at(task_);
}

InDriver::~InDriver() {
    if (task_ == Task::compiling) {
        submissions_since_compiling = 0;
        os::put_exit_handlers_first();
    }
    --threads_at(task_);
}

void InDriver::sit_out_exit() const {
    --threads_at(task_);
    while (must_rest()) std::this_thread::sleep_for(times::overdue_poll);
    ++threads_at(task_);
}

void keep_ahead_of_drivers_exit() {
    hear_of_exit();
    if (std::has_single_bit(++submissions_since_compiling)) os::put_exit_handlers_first();
}

}  // namespace clsplit::partition
