#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <ctime>
#include <fstream>
#include <future>
#include <thread>

#include "tests/bench/commands.hpp"
#include "tests/bench/session.hpp"

namespace clsplit::bench {
namespace {

constexpr const char* tiny_source = "kernel void store(global uint* to, uint x) { *to = x; }";

// One thread's own objects.
struct Caller {
    Caller(const Session& session, cl_program program)
        : queue(session.new_queue()),
          kernel(create(clCreateKernel, program, "store")),
          buffer(create(clCreateBuffer, session.context, 0U, sizeof(cl_uint), nullptr)) {
        require(set_buffer());
        require(set_scalar());
    }

    cl_int set_buffer() const { return clSetKernelArg(kernel, 0, sizeof buffer, &buffer); }
    cl_int set_scalar() const { return clSetKernelArg(kernel, 1, sizeof scalar, &scalar); }
    cl_int enqueue(cl_event* event = nullptr) const {
        return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, event);
    }
    cl_int enqueue_with_event() const {
        cl_event event = nullptr;
        const cl_int code = enqueue(&event);
        return code == CL_SUCCESS ? clReleaseEvent(event) : code;
    }

    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
    cl_uint scalar = 7;
    size_t one = 1;
};

// Processor time leaves out other programs on the machine, and still shows contention.
double thread_nanoseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

// The median over several runs of the threads' mean. They start each run together.
template <class Call>
double nanoseconds_a_call(const std::vector<Caller>& callers, unsigned count, Call call) {
    std::vector<double> runs(7);
    for (double& mean : runs) {
        std::barrier start(std::ssize(callers));
        const auto repeat = [&](const Caller& caller) {
            start.arrive_and_wait();
            const double before = thread_nanoseconds();
            for (unsigned i = 0; i < count; ++i) {
                if (const cl_int code = call(caller); code != CL_SUCCESS) require(code);
            }
            return (thread_nanoseconds() - before) / count;
        };
        std::vector<std::future<double>> threads(callers.size());
        std::ranges::transform(callers, threads.begin(), [&](const Caller& caller) {
            return std::async(std::launch::async, repeat, std::cref(caller));
        });
        for (auto& thread : threads) mean += thread.get() / static_cast<double>(threads.size());
    }
    std::ranges::sort(runs);
    return runs[runs.size() / 2];
}

long resident_bytes() {
    long mapped = 0;
    long resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * sysconf(_SC_PAGESIZE);
}

// How often threads other than this one have gone to sleep.
long other_threads_sleeps() {
    rusage process{};
    rusage thread{};
    getrusage(RUSAGE_SELF, &process);
    getrusage(RUSAGE_THREAD, &thread);
    return process.ru_nvcsw - thread.ru_nvcsw;
}

}  // namespace

void calls(const Arguments& arguments) {
    const Session session(arguments);
    cl_program program = session.built_source(tiny_source);
    std::vector<Caller> callers;
    while (callers.size() < arguments.count("threads")) callers.emplace_back(session, program);
    const auto cost = [&](auto call) {
        return nanoseconds_a_call(callers, arguments.count("calls"), call);
    };
    session.report()
        .add("set_scalar", cost([](const Caller& caller) { return caller.set_scalar(); }))
        .add("set_buffer", cost([](const Caller& caller) { return caller.set_buffer(); }))
        .add("enqueue", cost([](const Caller& caller) { return caller.enqueue(); }))
        .add("with_event", cost([](const Caller& caller) { return caller.enqueue_with_event(); }))
        .print();
}

void idle(const Arguments& arguments) {
    const double start = now();
    const Session session(arguments);
    const Caller caller(session, session.built_source(tiny_source));
    require(caller.enqueue());
    require(clFinish(caller.queue));
    const double started = now();

    Report report = session.report();
    report.add("start", start).add("started", started).add("resident_bytes", resident_bytes());
    if (const Seconds spell(arguments.number("seconds")); spell.count() > 0) {
        std::this_thread::sleep_for(Seconds(1.5));  // until clsplit takes it for idle
        const long before = other_threads_sleeps();
        std::this_thread::sleep_for(spell);
        report.add("wake_ups",
                   static_cast<double>(other_threads_sleeps() - before) / spell.count());
    }
    report.print();
}

}  // namespace clsplit::bench
