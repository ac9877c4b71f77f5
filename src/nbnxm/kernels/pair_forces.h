// The pair kernel on a GPU. A team keeps its cluster's i-atoms in shared memory. Each lane takes one j-atom
// and meets them all, so the j-force leaves in two atomic adds, with no shuffle. The i-forces stay in
// registers, and are summed over the lanes once per row.
//
// The variant is chosen by HAS_CHARGES, TWIN_CUTOFFS, LJ_ENDING, LJ_RULE, COULOMB_TERMS, DISPERSION_TERMS,
// SPLIT_TERMS, KEPT_TYPES, CHECKS_DISTANCES, ALWAYS_CHECKS, WANT_ENERGIES, WANT_SHIFT_FORCES, and
// WANT_POTENTIALS or REPRODUCIBLE. In a system too small to fill a GPU, TEAMS_PER_ROW teams take the turns of
// each row in rotation.
//
// With PRUNES, a team first prunes its row if that is due, which saves a watched list a launch at every step.
#pragma once

#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/kernels/team_memory.h"

#ifdef PRUNES
#include "nbnxm/kernels/prune_row.h"
#endif

#ifdef REPRODUCIBLE
#include "nbnxm/kernels/exact_lanes.h"
#define WARPS_PER_CORE (WANT_ENERGIES ? 16 : FEW_ROWS ? 28 : 32)
#else
#include "nbnxm/kernels/float_lanes.h"
#define WARPS_PER_CORE (WANT_POTENTIALS ? 20 : WANT_ENERGIES ? 24 : 32)
#endif

/// Walks on to j-atom `end` or a little beyond, which is harmless: the parts that need most come first.
FUNCTION void walkTo(int end, int masked, int ljAtoms, const PairConstants* c, LOCAL const TeamMemory* team,
                     const Lane* lane, Walk* w, LaneSums* sums)
{
    NO_UNROLL
    for (; w->first < end; w->first += w->stride) {
        const UInt entry = w->entry;
        w->entry = readOnce(w->jAtoms + min(w->first + w->stride, w->last));
        JAtom j = loadJAtom(w, entry, w->first + lane->number, masked, ljAtoms > 0);
        j.positionAndCharge = placeOfJAtom(sums, j.positionAndCharge, w->shifts[j.shift]);
        forgetSharedValues();
        meetCluster(c, team, lane, j, masked, ljAtoms, sums);
    }
}

TEAM_KERNEL(WARPS_PER_CORE / TEAMS)
void pairForces(int firstRow, PairConstants c, int typeCount, GLOBAL Row* RESTRICT rows,
                GLOBAL const UInt* RESTRICT entries, GLOBAL const PackedRow* RESTRICT packedRows,
                GLOBAL UInt* RESTRICT packedEntries, GLOBAL const Float4* RESTRICT positionsAndCharges,
                GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                GLOBAL const Float2* RESTRICT ljTable, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large, GLOBAL Int64* RESTRICT totals,
                GLOBAL Int64* RESTRICT potentials, float chargeScale, PruningRadii radii, int fillerSlot,
                GLOBAL const int* RESTRICT isDue, GLOBAL const Float4* RESTRICT pruningPositions,
                GLOBAL const Float4* RESTRICT pruningShifts)
{
    SHARED TeamMemory teams[TEAMS];
    const int own = placeInGroup() % LANES, number = sameInTeam(threadNumber() / LANES);
    const int cluster = firstRow + number / TEAMS_PER_ROW, first = number % TEAMS_PER_ROW * LANES;
    const Lane lane = {own, cluster, ljTable, small, large, totals, potentials, chargeScale};
    LOCAL TeamMemory* team = teams + number % TEAMS;
    Row row = rows[cluster];
    GLOBAL const UInt* jAtoms = packedEntries + packedRows[cluster].begin + own;
#ifdef PRUNES
    if (*isDue != 0) {
        row = pruneRow(cluster, row, packedRows[cluster], radii, fillerSlot, pruningPositions, pruningShifts,
                       entries, rows, packedEntries, own, (LOCAL int*)team->lines);
        syncLanes();
    }
#endif
    const int firstSlot = cluster * CLUSTER_SIZE;
    if (own < CLUSTER_SIZE) {
        const int ownSlot = firstSlot + own;
        team->positionsAndCharges[own] =
            placeOfIAtom(positionsAndCharges + firstSlot, own, shifts, row.ljAtoms);
        if (LJ_RULE == ljTabulated) team->tableRows[own] = types[ownSlot] * typeCount;
        if (usesLjParameters) team->lj[own] = scaledLj(ljParameters[ownSlot], LJ_RULE == ljGeometric);
    }
    const int ljEnd = row.maskedCount + row.withLjCount, end = ljEnd + row.withoutLjCount;
    if (TEAMS > 1 && first >= end) return; // some compilers get barriers wrong that follow a return
    const int stride = TEAMS_PER_ROW * LANES, last = max(end - 1, 0) & -LANES;
    Walk w = {first,
              stride,
              last,
              readOnce(jAtoms + min(first, last)),
              row.maskedCount,
              entries + row.entryBegin,
              jAtoms,
              positionsAndCharges,
              shifts,
              ljParameters,
              types};
    syncLanes();
    if (KEPT_TYPES > 0) keepTableRows(team, &lane, typeCount);

    LaneSums sums = startRow(positionsAndCharges + firstSlot, shifts);
    // In water, most clusters have no more than `few` atoms with LJ. But a loop for each case pays only while
    // they all fit in the instruction cache together.
    const int whole = CLUSTER_SIZE, some = CLUSTER_SIZE / 2, few = 3 * CLUSTER_SIZE / 8;
    const int areLoopsShort = COULOMB_TERMS == 0 && !WANT_ENERGIES;
    const int ljAtoms = HAS_CHARGES ? row.ljAtoms : whole;
    walkTo(ljAtoms > some || !areLoopsShort ? row.maskedCount : 0, 1, whole, &c, team, &lane, &w, &sums);
    walkTo(ljAtoms > some ? ljEnd : 0, 0, whole, &c, team, &lane, &w, &sums);
    if (HAS_CHARGES) {
        if (areLoopsShort) walkTo(row.maskedCount, 1, some, &c, team, &lane, &w, &sums);
        walkTo(ljAtoms > (areLoopsShort ? few : 0) ? ljEnd : 0, 0, some, &c, team, &lane, &w, &sums);
        if (areLoopsShort) walkTo(ljAtoms > 0 ? ljEnd : 0, 0, few, &c, team, &lane, &w, &sums);
        walkTo(end, 0, 0, &c, team, &lane, &w, &sums);
    }
    reviewRow(&c, team, &lane, &w, first, &sums);
    if (KEPT_TYPES > 0) syncLanes();
    finishRow(team, &lane, &sums);
}
