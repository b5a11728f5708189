// Two facts about the whole process that decide whether a thread may submit, or block.
#pragma once

#include <atomic>
#include <thread>

#include "partition/pacing/callbacks.hpp"

namespace clsplit::partition {

// User events that the program has made and not yet set. Work may be waiting on one, and the
// thread that would set it may be the one that is enqueueing.
inline std::atomic<long> unset_user_events{0};

inline bool may_block() {
    return unset_user_events == 0 && !callbacks::InCallback::here();
}

// The thread that called exit(), once one has.
inline std::atomic<std::thread::id> exiting_thread{};

inline bool exiting() {
    return exiting_thread.load() != std::thread::id();
}

// Set in a waiting thread when the process has outlived its call to exit() by seconds: a destructor
// is then joining that thread.
inline thread_local bool exit_waits_for_this_thread = false;

// Drivers tear themselves down at exit. From then on only the exiting thread may call them, when
// one of the program's destructors waits for its work.
inline bool may_call_vendor() {
    return !exiting() || exiting_thread.load() == std::this_thread::get_id() ||
           exit_waits_for_this_thread;
}

}  // namespace clsplit::partition
