// How a team of lanes works together under OpenCL 1.2, which has no sub-groups. On NVIDIA's cards it is a
// warp, through inline PTX; elsewhere it is a whole work-group. kernels/team.h describes each name.
#pragma once

// clang-format off
#define TEAM_KERNEL(groupsPerCore) GROUP_KERNEL(TEAMS * LANES)

FUNCTION int sameInTeam(int x) { return x; }
FUNCTION UInt readOnce(GLOBAL const UInt* word) { return *word; }
FUNCTION void writeOnce(GLOBAL UInt* word, UInt x) { *word = x; }
FUNCTION float inverseSqrtOfSize(float x) { return inverseSqrt(fabs(x)); }

#if INLINE_PTX
FUNCTION void syncLanes(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }
FUNCTION void forgetSharedValues(void) { syncLanes(); }
#else
FUNCTION void syncLanes(void) { syncGroup(); }
FUNCTION void forgetSharedValues(void) {}
#endif
// clang-format on

#if INLINE_PTX

FUNCTION int valueOfLane(int value, int lane)
{
    int other;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(other) : "r"(value), "r"(lane));
    return other;
}

FUNCTION Votes sumLanes(int lane, LOCAL int* scratch, int value)
{
    int sum = value;
    UNROLL
    for (int step = 1; step < LANES; step *= 2) {
        const int other = valueOfLane(sum, lane - step);
        sum += lane >= step ? other : 0;
    }
    const Votes sums = {sum - value, valueOfLane(sum, LANES - 1)};
    return sums;
}

FUNCTION Votes countVotes(int lane, LOCAL int* scratch, int vote)
{
    UInt ballot;
    __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                     : "=r"(ballot)
                     : "r"(vote));
    const Votes votes = {countBits(ballot & ((1U << lane) - 1)), countBits(ballot)};
    return votes;
}

#else

FUNCTION Votes sumLanes(int lane, LOCAL int* scratch, int value)
{
    Votes sums = {0, 0};
    scratch[lane] = value;
    syncLanes();
    for (int other = 0; other < LANES; ++other) {
        sums.below += other < lane ? scratch[other] : 0;
        sums.all += scratch[other];
    }
    syncLanes();
    return sums;
}

FUNCTION Votes countVotes(int lane, LOCAL int* scratch, int vote)
{
    return sumLanes(lane, scratch, vote != 0);
}

#endif
