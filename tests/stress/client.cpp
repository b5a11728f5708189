// A program for tests of whole processes. It exits 1 on an OpenCL error and 2 on a wrong result.
//   stress_client work SECONDS     computes for that long, and checks its result
//   stress_client alarms HERTZ     the same for a second, under SIGALRM without SA_RESTART
//   stress_client fork             the same, forking children that exit while it has work in flight
//   stress_client fault            survives a fault in a callback, by a handler of its own
//   stress_client fork-wait        forks with work listed; the child waits for it, and must return
//   stress_client cancel           cancels a thread that waits for listed work
//   stress_client small-stack      launches a kernel that is cut, from a thread with 64 KiB of
//   stack
// These exit with 42, with work still listed, or with 2 if their exit handler is disappointed:
//   stress_client rest-worker      it sees work go on, after an exit from the thread that launches
//   stress_client rest-bystander   the same, from a thread that has made no call
//   stress_client rest-at-once     before any of that work has begun
//   stress_client await-callback   it waits for a launch's callback
//   stress_client await-poll       for a thread that polls a launch
//   stress_client await-finish     for a thread in clFinish
//   stress_client await-buffer     for a buffer's destructor callback
// These check no result, and so suit a vendor that does nothing:
//   stress_client fork-early       forks once it has listed the devices, and both then launch
//   stress_client exit-thread      one thread exits with 42 while others launch
//   stress_client exit-signal      a signal's handler does
//   stress_client launches COUNT   prints the growth of its heap and its resident memory, in bytes
//   stress_client cycles COUNT     the same, for making and releasing an object of every kind
#include <malloc.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <thread>

#include "tests/support/cl.hpp"
#include "tests/support/waiting.hpp"

namespace {

using namespace clsplit::test;
using namespace std::chrono_literals;

constexpr size_t items = 256;
constexpr int wrong = 2;

struct Job {
    void step(const std::vector<cl_event>& after = {}) {
        set_arguments(kernel, data, ++steps);
        last = launch(rig.queue, kernel, {{items}, {16}}, after);
        expected = expected * 31U + steps;
    }

    bool is_right() const { return rig.read<cl_uint>(data) == std::vector(items, expected); }

    Rig rig{clsplit_device()};
    Memory data = rig.buffer(std::vector<cl_uint>(items));
    Kernel kernel = rig.kernel(
        "kernel void fold(global uint* data, uint by) {"
        "    data[get_global_id(0)] = data[get_global_id(0)] * 31u + by; }",
        "fold");
    Event last;
    cl_uint steps = 0;
    cl_uint expected = 0;
};

// Prints a dot for each round, and calls `meanwhile` with its launches in flight.
int work(std::chrono::seconds span, const std::function<bool()>& meanwhile) {
    Job job;
    job.step();
    if (!job.is_right()) return wrong;
    for (const auto end = std::chrono::steady_clock::now() + span;
         std::chrono::steady_clock::now() < end;) {
        for (int i = 0; i < 50; ++i) job.step();
        if (!meanwhile() || !job.is_right()) return wrong;
        std::cout << '.' << std::flush;
    }
    return 0;
}

bool exited_with(int expected, pid_t child) {
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
           WEXITSTATUS(status) == expected;
}

bool fork_and_exit() {
    const pid_t child = fork();
    if (child == 0) std::exit(7);
    return exited_with(7, child);
}

void on_alarm(std::chrono::microseconds period, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    sigaction(SIGALRM, &action, nullptr);
    const itimerval timer{{0, period.count()}, {0, period.count()}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

int work_under_alarms(long hertz) {
    static std::atomic<int> alarms;
    on_alarm(std::chrono::microseconds(1s) / hertz, [](int) { ++alarms; });
    const int status = work(1s, [] { return true; });
    return alarms > 0 ? status : wrong;
}

int fault_in_callback() {
    static std::atomic<bool> handled;
    Job job;
    const Event gate = job.rig.user_event();
    job.step({gate});
    std::signal(SIGSEGV, [](int) { handled = true; });
    const auto fault = [](cl_event, cl_int, void*) { std::raise(SIGSEGV); };
    must(clSetEventCallback(job.last, CL_COMPLETE, fault, nullptr));
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    return job.is_right() && eventually([] { return handled.load(); }, 30s) ? 0 : wrong;
}

void launch_many(Job& job, long count) {
    for (long i = 1; i <= count; ++i) {
        job.step();
        if (i % 20000 == 0) must(clWaitForEvents(1, job.last.list()));
    }
    must(clFinish(job.rig.queue));
}

int fork_early() {
    clsplit_device();
    const pid_t child = fork();
    Job job;
    launch_many(job, 1000);
    return child == 0 || exited_with(0, child) ? 0 : wrong;
}

[[noreturn]] void launch_until_exit(const std::function<void()>& arrange_exit) {
    Job job;
    job.step();
    arrange_exit();
    while (true) launch_many(job, 100);
}

void exit_from_thread() {
    std::thread([] { launch_until_exit([] {}); }).detach();
    std::thread([] {
        std::this_thread::sleep_for(20ms);
        std::exit(42);
    }).detach();
}

void exit_from_signal() {
    on_alarm(20ms, [](int) { std::exit(42); });
}

// What the device writes to, in sight of an exit handler.
alignas(4096) std::array<cl_uint, items> live{};

std::unique_ptr<Job> warm_job_on_live() {
    auto job = std::make_unique<Job>();
    job->data = Memory(create(clCreateBuffer, job->rig.context.get(), CL_MEM_USE_HOST_PTR,
                              sizeof live, live.data()));
    job->step();
    must(clFinish(job->rig.queue));
    return job;
}

// Returns the event of an early launch.
Event start_backlog(Job& job) {
    const Event gate = job.rig.user_event();
    for (int i = 0; i < 100; ++i) job.step({gate});
    Event early = std::move(job.last);
    for (int i = 0; i < 5000; ++i) job.step({gate});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    return early;
}

// Stands for a destructor that a driver's compiler registers late.
void demand_rest_at_exit() {
    std::atexit([] {
        const cl_uint before = std::atomic_ref(live[0]);
        std::this_thread::sleep_for(200ms);
        if (std::atomic_ref(live[0]) != before) _exit(wrong);
    });
}

void exit_at_rest(const std::string& how) {
    const auto job = warm_job_on_live();
    demand_rest_at_exit();
    const Event early = start_backlog(*job);
    if (how == "at-once") std::exit(42);
    if (!eventually([&] { return status_of(early) == CL_COMPLETE; })) return;
    if (how == "worker") std::exit(42);
    std::thread([] { std::exit(42); }).join();
}

[[noreturn]] void exit_awaiting(const std::string& sign) {
    static Job& job = *warm_job_on_live().release();
    static const Event gate = job.rig.user_event();
    static std::atomic<bool> seen;
    for (int i = 0; i < 10; ++i) job.step({gate});
    must(clFlush(job.rig.queue));
    const auto watch = [](const std::function<bool()>& wait) {
        std::thread([wait] { seen = wait(); }).detach();
    };
    if (sign == "callback") {
        must(clSetEventCallback(
            job.last, CL_COMPLETE, [](cl_event, cl_int, void*) { seen = true; }, nullptr));
    } else if (sign == "poll") {
        watch([] { return eventually([] { return status_of(job.last) == CL_COMPLETE; }); });
    } else if (sign == "finish") {
        watch([] { return clFinish(job.rig.queue) == CL_SUCCESS; });
    } else {
        must(clSetMemObjectDestructorCallback(
            job.data, [](cl_mem, void*) { seen = true; }, nullptr));
        job.last.reset();
        job.kernel.reset();
        job.data.reset();
    }
    std::atexit([] {
        must(clSetUserEventStatus(gate, CL_COMPLETE));
        if (!eventually([] { return seen.load(); })) _exit(wrong);
        if (job.data != nullptr && !job.is_right()) _exit(wrong);
    });
    std::exit(42);
}

int wait_in_child() {
    Job job;
    const Event gate = job.rig.user_event();
    job.step({gate});
    const pid_t child = fork();
    if (child == 0) {
        const bool told = clFinish(job.rig.queue) != CL_SUCCESS &&
                          clWaitForEvents(1, job.last.list()) != CL_SUCCESS;
        _exit(told ? 0 : wrong);
    }
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    return exited_with(0, child) && job.is_right() ? 0 : wrong;
}

int cancel_waiter() {
    Job job;
    const Event gate = job.rig.user_event();
    job.step({gate});
    pthread_t waiter{};
    const auto wait = [](void* queue) -> void* {
        clFinish(static_cast<cl_command_queue>(queue));
        return nullptr;
    };
    pthread_create(&waiter, nullptr, wait, job.rig.queue.get());
    std::this_thread::sleep_for(50ms);
    void* result = nullptr;
    pthread_cancel(waiter);
    pthread_join(waiter, &result);
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    return result == PTHREAD_CANCELED && job.is_right() ? 0 : wrong;
}

int launch_on_small_stack() {
    Job job;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_t worker{};
    const auto launch_one = [](void* its) -> void* {
        static_cast<Job*>(its)->step();
        clFinish(static_cast<Job*>(its)->rig.queue);
        return nullptr;
    };
    pthread_create(&worker, &small, launch_one, &job);
    pthread_join(worker, nullptr);
    return job.is_right() ? 0 : wrong;
}

void cycle(long count) {
    for (long i = 0; i < count; ++i) {
        Job job;
        const Event gate = job.rig.user_event();
        job.step({gate});
        const auto nothing = [](cl_event, cl_int, void*) {};
        must(clSetEventCallback(job.last, CL_COMPLETE, nothing, nullptr));
        must(clEnqueueMarkerWithWaitList(job.rig.queue, 0, nullptr, nullptr));
        must(clSetUserEventStatus(gate, CL_COMPLETE));
        if (i % 2 == 0) must(clFinish(job.rig.queue));
    }
}

std::pair<long, long> heap_and_resident_bytes() {
    std::this_thread::sleep_for(200ms);  // for other threads to let go of things
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    const auto heap = mallinfo2();
    return {static_cast<long>(heap.uordblks + heap.hblkhd), pages * sysconf(_SC_PAGESIZE)};
}

int print_growth(long count, const std::function<void(long)>& repeat) {
    repeat(count / 10);
    const auto [heap, resident] = heap_and_resident_bytes();
    repeat(count);
    const auto [later_heap, later_resident] = heap_and_resident_bytes();
    std::cout << later_heap - heap << ' ' << later_resident - resident << '\n';
    return 0;
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string task = argc > 1 ? argv[1] : "";
    const long number = argc > 2 ? std::stol(argv[2]) : 0;
    if (task == "work") return work(std::chrono::seconds(number), [] { return true; });
    if (task == "alarms") return work_under_alarms(number);
    if (task == "fault") return fault_in_callback();
    if (task == "fork") return work(1s, fork_and_exit);
    if (task == "fork-early") return fork_early();
    if (task == "fork-wait") return wait_in_child();
    if (task == "cancel") return cancel_waiter();
    if (task == "small-stack") return launch_on_small_stack();
    if (task.starts_with("rest-")) exit_at_rest(task.substr(task.find('-') + 1));
    if (task.starts_with("await-")) exit_awaiting(task.substr(task.find('-') + 1));
    if (task == "exit-thread") launch_until_exit(exit_from_thread);
    if (task == "exit-signal") launch_until_exit(exit_from_signal);
    if (task == "cycles") return print_growth(number, cycle);
    if (task != "launches") throw std::invalid_argument("no such task");
    Job job;
    return print_growth(number, [&](long count) { launch_many(job, count); });
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
