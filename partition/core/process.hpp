// What pacing must know of the process around it: where a thread is, and whether exit has begun.
#pragma once

#include <functional>

namespace clsplit::partition {

// Marks this thread while it lives.
template <class Tag>
class ThreadMark {
public:
    ThreadMark() { ++depth; }
    ThreadMark(const ThreadMark&) = delete;
    ThreadMark& operator=(const ThreadMark&) = delete;
    ~ThreadMark() { --depth; }
    static bool here() { return depth > 0; }

private:
    static inline thread_local int depth = 0;
};

// The thread may hold one of pacing's locks, or be calling the driver on pacing's own account.
using InPacing = ThreadMark<struct InPacingTag>;
using InCallback = ThreadMark<struct InCallbackTag>;

// Runs a callback of the program's where the driver has delivered it. If a call of pacing's own set
// it off, it gets a thread to itself, since it may wait for anything; it is then given a moment to
// end, which keeps callbacks in order.
void run_callback(std::function<void()> callback);

bool exiting();

// Drivers tear themselves down at exit, so clsplit's threads come to rest before that, and stay so
// unless the program turns out to be waiting for its work. What runs at exit reads and writes only
// atomics: BOINC's tasks exit from a signal handler, which may have interrupted anything.
bool must_rest();
void program_awaits_work();

// One of clsplit's threads is using a driver, and exit waits a while for it to stop.
class InDriver {
public:
    enum class Task { submitting, compiling };
    explicit InDriver(Task task = Task::submitting);
    InDriver(const InDriver&) = delete;
    InDriver& operator=(const InDriver&) = delete;
    ~InDriver();

    // Sleeps for as long as must_rest().
    void sit_out_exit() const;

private:
    Task task_;
};

// A driver's compiler registers destructors as it warms up, and must be at rest before they run.
// Call this for each command that one of clsplit's threads is given or submits; it acts ever more
// rarely.
void keep_ahead_of_drivers_exit();

}  // namespace clsplit::partition
