// How the kernels of peers tell each other that their messages are written. OpenCL does not use this file.
//
// A message is written by one kernel, and read by another on the peer's GPU, with a meeting between them on
// each side. In CUDA's memory model the end of a kernel happens before the next on its stream, and a release
// at system scope is cumulative: it covers all that happened before it, on any thread. So the writing happens
// before the release here, which synchronises with the peer's acquire, which happens before its reading.
//
// Both sides of a meeting wait, whichever has sent. So when a rank writes to a half of an inbox again, two
// turns later, the peer has come to the meeting in between, and has read that half.
#pragma once

#include "comm/kernels/mail.h"
#include "gpu_utils/kernels/status.h"

#if ON_HOST
#include <chrono>
#include <thread>
#endif

BEGIN_KERNELS

// clang-format off
#if ON_HOST
FUNCTION void storeReleasing(Int64* flag, Int64 value) { std::atomic_ref(*flag).store(value, std::memory_order_release); }
FUNCTION Int64 loadAcquiring(Int64* flag) { return std::atomic_ref(*flag).load(std::memory_order_acquire); }
FUNCTION Int64 nanoseconds() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }
FUNCTION void giveWay() { std::this_thread::yield(); }
#else
FUNCTION void storeReleasing(Int64* flag, Int64 value) { asm volatile("st.release.sys.global.s64 [%0], %1;" : : "l"(flag), "l"(value) : "memory"); }
FUNCTION Int64 loadAcquiring(Int64* flag) { Int64 value; asm volatile("ld.acquire.sys.global.s64 %0, [%1];" : "=l"(value) : "l"(flag) : "memory"); return value; }
FUNCTION Int64 nanoseconds() { Int64 now; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); return now; }
FUNCTION void giveWay() { __nanosleep(100); }
#endif
// clang-format on

/// A flag is this many times the count of meetings, plus a fault.
enum { faultRoom = 32 };

/// What a rank keeps for each of its peers. Each way there are two flags, which are used in turn.
STRUCT(PeerLink)
{
    Int64 *flagsThere, *flagsHere;
    Int64 count; ///< of their meetings; in a rank's link to itself, of the bytes that it has exchanged
};

/// Returns the flag once it is at least `least`, or zero if the peer is given up. `absentee` is in the host's
/// memory, and so is only looked at after a long wait.
FUNCTION Int64 awaitFlag(Int64* flag, Int64 least, int peer, Int64 patience, volatile int* absentee)
{
    const Int64 longWait = 1000000, start = nanoseconds();
    for (;; giveWay()) {
        const Int64 waited = nanoseconds() - start, value = loadAcquiring(flag);
        if (value >= least) return value;
        if (waited < longWait) continue;
        if (*absentee >= 0) return 0;
        if (waited > patience) *absentee = peer;
    }
}

/// An item is a peer. If any that meet has raised one of `sharedFaults`, which has a bit for each, all do.
/// `patience` is in ns.
KERNEL void meetPeers(Items items, int own, int sharedFaults, Int64 patience, GLOBAL PeerLink* RESTRICT links,
                      GLOBAL Routing* routing, GLOBAL Status* status, GLOBAL void* absentee)
{
    FOR_EACH_ITEM (peer) {
        const int raised = status->fault, fault = (sharedFaults >> raised & 1) != 0 ? raised : noFault;
        if (peer == own) {
            routing->turn ^= 1;
            links[peer].count += routing->peerBytes;
        } else if ((routing->partners >> peer & 1) != 0) {
            const Int64 count = ++links[peer].count;
            storeReleasing(links[peer].flagsThere + count % 2, faultRoom * count + fault);
        }
    }
    FOR_EACH_ITEM (peer) {
        if (peer == own || (routing->partners >> peer & 1) == 0) continue;
        const PeerLink link = links[peer];
        const Int64 flag = awaitFlag(link.flagsHere + link.count % 2, faultRoom * link.count, peer, patience,
                                     (volatile int*)absentee);
        if (flag % faultRoom != noFault) raiseFault(status, (int)(flag % faultRoom), noAtom);
    }
}

END_KERNELS
