// How a team of lanes works together under CUDA, where it is a warp. kernels/team.h describes each name.
#pragma once

#define TEAM_KERNEL(groupsPerCore) extern "C" __global__ __launch_bounds__(TEAMS* LANES, groupsPerCore)

// clang-format off
FUNCTION int sameInTeam(int x) { return __shfl_sync(~0U, x, 0); }
FUNCTION UInt readOnce(const UInt* word) { return __ldcs(word); }
FUNCTION void writeOnce(UInt* word, UInt x) { __stcs(word, x); }
FUNCTION void syncLanes() { __syncwarp(); }
FUNCTION void forgetSharedValues() { __syncwarp(); }
// clang-format on

FUNCTION Votes countVotes(int lane, int* /*scratch*/, int vote)
{
    const UInt votes = __ballot_sync(~0U, vote);
    return {countBits(votes & ((1U << lane) - 1)), countBits(votes)};
}

FUNCTION Votes sumLanes(int lane, int* /*scratch*/, int value)
{
    int sum = value;
    UNROLL
    for (int step = 1; step < LANES; step *= 2) {
        const int other = __shfl_up_sync(~0U, sum, step);
        sum += lane >= step ? other : 0;
    }
    return {sum - value, __shfl_sync(~0U, sum, LANES - 1)};
}

/// The compiler's own `fabs` flushes subnormal numbers, and so would take an instruction of its own.
FUNCTION float inverseSqrtOfSize(float x)
{
    asm("abs.f32 %0, %0;" : "+f"(x));
    return inverseSqrt(x);
}
