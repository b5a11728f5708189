// All that clsplit knows of particular drivers. Nothing else asks which vendor it has: it asks the
// profile. No API's header is needed here, so the pacing core can read it.
#pragma once

#include <cstdint>
#include <string_view>

#include "os/clock.hpp"

namespace clsplit::dispatch {

// Where a driver departs from the specification in a way that clsplit must allow for.
struct Quirks {
    // Oclgrind 21.10 has no locks, and Clover 22.3 can hang with two threads in one queue.
    bool single_threaded = false;
    bool flush_skips_waiting = false;  // Clover 22.3 passes over commands that still wait on others
    bool finish_skips_flushed = false;  // Rusticl 22.3 waits only for commands not yet flushed
    // Rusticl 22.3: clFinish and blocking commands keep every other call out of their queue.
    bool finish_locks_queue = false;
    // PoCL 3.1 crashes on a failed command whose event nobody holds.
    bool failure_needs_event = false;
    bool images_need_root = false;  // PoCL crashes on image transfers in a sub-device's queue
    // PoCL 3.1 and 7.1 specialise a small grid's code for small offsets. They fail the probe, which
    // takes them seconds, and 3.1 aborts at some kernels with the prelude.
    bool miscompiles_twins = false;
    // Rusticl 22.3 locks an event while its command and its callbacks run, so a look at one of the
    // program's can block. Every profile there is 0, 1, 2 and 3 ns.
    bool callbacks_lock_event = false;
    bool kernels_keep_arguments = false;  // Rusticl 22.3 keeps a buffer while any kernel names it
    bool skips_late_callbacks = false;    // Oclgrind 21.10 calls nothing for a complete event
    bool waits_spin = false;              // NVIDIA 580 keeps a core busy in every wait
    // Intel's CPU runtime (2026) computes on the thread that waits, and a kernel may need it.
    bool waits_compute = false;
    // NVIDIA 580: a thread that blocks in the driver keeps other threads' enqueues out.
    bool waits_lock_driver = false;
    bool calls_must_not_meet = false;  // NVIDIA 580; see Turnstile
    // NVIDIA's driver may read pageable memory within an enqueue, and programs come to rely on it.
    bool stages_writes = false;
    // AMD's, under Windows, updates a status only behind a marker that the first look enqueues.
    bool first_look_is_stale = false;
    // Intel's GPU driver gives a low-priority queue neither the copy engine nor direct submission.
    bool hints_slow_queues = false;
    bool false_sub_devices = false;  // AMD's GPUs report sub-devices that they cannot make
};

// The most that one core holds at once, which no query gives. The defaults cover the
// largest known: AMD's RDNA work-group processors (80 waves of 64) and Intel's sub-slices (128
// threads).
struct UnitSize {
    unsigned items = 5120;
    unsigned groups = 128;
};

// How long bursts are under `burst = "auto"`: while nothing else wants the GPU, and while something
// does.
struct Bursts {
    Duration calm = std::chrono::milliseconds(4);
    Duration busy = std::chrono::microseconds(500);
    // The GPU lets other programs in after a time slice, even in the middle of a kernel. They then
    // make a burst late whether or not the queue runs empty, so calm ones need not let it.
    bool time_sliced = false;
};

// The maker's own library for temperatures.
enum class SensorLibrary { none, nvml, adl };

struct Profile {
    Quirks quirks;
    Bursts bursts;
    // A listed launch costs an event and a flush, which would slow a stream of shorter ones.
    Duration worth_listing = std::chrono::microseconds(100);
    UnitSize unit_size;
    std::string_view unit = "as the driver defines it";  // what a compute unit is, for people
    SensorLibrary sensors = SensorLibrary::none;
    bool units_share_groups = false;  // a work-group spans several
    bool binaries_are_ptx = false;    // so twins can be made from them, and pinned
    bool computes_through_cuda = false;
    bool takes_unit_mask = false;  // HSA_CU_MASK
};

// What a device is recognised by.
struct Identity {
    std::string_view platform;
    std::string_view driver_version;
    std::string_view extensions;
    std::uint32_t pci_vendor = 0;
    bool is_gpu = false;
    bool is_cpu = false;
};

Profile profile_of(const Identity& device);

}  // namespace clsplit::dispatch
