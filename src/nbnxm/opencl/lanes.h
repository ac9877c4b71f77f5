// How a team of lanes works together under OpenCL 1.2, which has no sub-groups. On NVIDIA's cards it is a
// warp, through inline PTX; elsewhere it is a whole work-group. kernels/team.h describes each name.
#pragma once

// clang-format off
#define TEAM_KERNEL(groupsPerCore) __kernel __attribute__((reqd_work_group_size(TEAMS * LANES, 1, 1)))
#define SHARED __local
#define LOCAL __local

FUNCTION int placeInGroup(void) { return (int)get_local_id(0); }
FUNCTION int sameInTeam(int x) { return x; }
FUNCTION UInt readOnce(GLOBAL const UInt* word) { return *word; }
FUNCTION void writeOnce(GLOBAL UInt* word, UInt x) { *word = x; }

#if INLINE_PTX
FUNCTION void syncLanes(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }
FUNCTION void forgetSharedValues(void) { syncLanes(); }
#else
FUNCTION void syncLanes(void) { barrier(CLK_LOCAL_MEM_FENCE); }
FUNCTION void forgetSharedValues(void) {}
#endif
// clang-format on

FUNCTION Votes countVotes(int lane, LOCAL int* scratch, int vote)
{
    Votes votes = {0, 0};
#if INLINE_PTX
    UInt ballot;
    __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                     : "=r"(ballot)
                     : "r"(vote));
    votes.below = countBits(ballot & ((1U << lane) - 1));
    votes.all = countBits(ballot);
#else
    scratch[lane] = vote != 0;
    syncLanes();
    for (int other = 0; other < LANES; ++other) {
        votes.below += other < lane ? scratch[other] : 0;
        votes.all += scratch[other];
    }
    syncLanes();
#endif
    return votes;
}
