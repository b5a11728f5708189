// The times that pacing uses on every driver. Those tuned to one driver are in its profile.
#pragma once

#include "os/clock.hpp"

namespace clsplit::partition::times {

using namespace std::chrono_literals;

// A burst that ends this late has met another program's work. The GPU then counts as wanted for
// `stays_busy`.
inline constexpr Duration late = 1200us;
inline constexpr Duration stays_busy = 1s;
// How long batches are where `burst` is off and only the share of time matters.
inline constexpr Duration batch_without_burst = 5ms;
// However dear a submission is, no piece is planned to be longer.
inline constexpr Duration longest_piece = 1s;

// A timed launch costs 5 us more on NVIDIA (driver 580), so a short kernel is timed once in this
// much of its work.
inline constexpr Duration between_samples = 2ms;
inline constexpr Duration tiny_launch = 100us;
// Where the device is waiting for each short launch. A flush adds a quarter to NVIDIA's enqueue.
inline constexpr Duration between_flushes = 100us;
// One launch this much slower than the others may have had another program's frame inside it.
inline constexpr Duration longest_intrusion = 25ms;
// A device that is idle for less is of no use to anyone else, so the gap counts as work.
inline constexpr Duration useless_gap = 50us;
// A program that leaves the device idle for this long has ended its burst.
inline constexpr Duration quiet = 1ms;

// What a batch holds while the burst ahead of it runs. That one may show that costs have jumped.
inline constexpr Duration bridge = 1500us;

// The longest that an enqueue waits for a burst before its launch is listed instead.
inline constexpr Duration callers_patience = 50ms;
// The longest burst of a thread that runs ahead. Frames may miss for twice as long at their onset.
inline constexpr Duration longest_lead = 50ms;
// The longest that a thread is spared from waiting because that once cost it speed.
inline constexpr Duration longest_listing = 1min;
// Work this far past its end may be waiting for something that is not submitted yet.
inline constexpr Duration overdue = 1s;
// An estimate may be far too long, so no more than this is allowed for.
inline constexpr Duration longest_expected = 10s;
// Work was waiting for other work if it ends this soon after that is let in.
inline constexpr Duration freed_within = 100ms;
// How long a stalled command holds up those behind it in an out-of-order queue.
inline constexpr Duration out_of_order_patience = 10ms;
// The longest that clsplit waits for a call or a callback of the program's own.
inline constexpr Duration programs_call = 100ms;

// Looking for the end of work: sleeps shorter than the first cost more than they save.
inline constexpr Duration shortest_sleep = 15us;
inline constexpr Duration shortest_spin = 1us;
inline constexpr Duration spin_margin = 30us;
inline constexpr Duration shortest_poll = 40us;
inline constexpr Duration longest_poll = 1ms;
inline constexpr Duration overdue_poll = 10ms;
// A thread is slow for a while after a sleep. Naps in its 0.2 ms waits cost OpenMM a fifth.
inline constexpr Duration shortest_doze = 1ms;
inline constexpr Duration longest_trust = 2ms;  // an estimate may be far too long
inline constexpr Duration most_oversleep = 80us;
// A thread that expects to be woken looks for itself after this.
inline constexpr Duration look_again = 25ms;
// The watcher's longest sleep while the program's threads end its bursts themselves.
inline constexpr Duration watchers_leisure = 8ms;
// How long a thread of clsplit's waits for more to do.
inline constexpr Duration linger = 100ms;

// At exit: the wait for clsplit's threads to rest, the same while one compiles, and the time after
// which a process that is still there is taken to be waiting for its work.
inline constexpr Duration exit_rest = 1s;
inline constexpr Duration exit_rest_compiling = 10s;
inline constexpr Duration exit_patience = 2s;

}  // namespace clsplit::partition::times
