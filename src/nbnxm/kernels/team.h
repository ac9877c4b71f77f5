// On a GPU, a team of LANES threads works on one row of the pair list, and a group holds TEAMS of them.
// Each back end supplies:
//
//   TEAM_KERNEL(n)          starts a kernel, of which n groups should fit on one core
//   sameInTeam(x)           is x, and tells the compiler that every lane has the same
//   readOnce, writeOnce     keep the long lists from pushing the atoms out of the cache
//   syncLanes()             waits for the team, and makes its writes to shared memory visible
//   forgetSharedValues()    keeps the compiler from holding that memory in registers
//   countVotes(...)         counts the lanes that vote yes; it may use LANES ints of scratch
//   sumLanes(...)           likewise sums a number from each
//   inverseSqrtOfSize(x)    is that of |x|
#pragma once

#include "gpu_utils/kernels/dialect.h"

/// Whether the GPU has cores to spare, so that a team may take more registers and wait less.
#ifndef FEW_ROWS
#define FEW_ROWS 0
#endif

STRUCT(Votes)
{
    int below; ///< among the lanes before this one
    int all;
};

#ifdef __OPENCL_VERSION__
#include "nbnxm/opencl/lanes.h"
#else
#include "nbnxm/cuda/lanes.h"
#endif
