// The pair kernel on a GPU. A team keeps its cluster's i-atoms in shared memory. Each lane takes one j-atom
// and meets them all, so the j-force leaves in two atomic adds, with no shuffle. The i-forces stay in
// registers, and are summed over the lanes once per row.
//
// The variant is chosen by HAS_CHARGES, TWIN_CUTOFFS, LJ_ENDING, LJ_RULE, COULOMB_TERMS, DISPERSION_TERMS,
// SPLIT_TERMS, KEPT_TYPES, CHECKS_DISTANCES, ALWAYS_CHECKS, WANT_ENERGIES, WANT_SHIFT_FORCES, and
// WANT_POTENTIALS or REPRODUCIBLE. In a system too small to fill a GPU, TEAMS_PER_ROW teams take the turns of
// each row in rotation.
#pragma once

#include "nbnxm/kernels/packed_row.h"
#include "nbnxm/kernels/team_memory.h"

#ifdef REPRODUCIBLE
#include "nbnxm/kernels/exact_lanes.h"
#define WARPS_PER_CORE (WANT_ENERGIES ? 16 : 28)
#else
#include "nbnxm/kernels/float_lanes.h"
#define WARPS_PER_CORE (WANT_POTENTIALS ? 20 : WANT_ENERGIES ? 24 : 32)
#endif

/// Where a lane has got to in its row, and what it reads on the way.
STRUCT(Walk)
{
    int first; ///< the number in the row of lane 0's next j-atom
    int stride;
    int last;   ///< `first` in the row's last turn
    UInt entry; ///< this lane's next j-atom, fetched a turn ahead
    int maskedCount;
    GLOBAL const UInt* masks;
    GLOBAL const UInt* jAtoms; ///< this lane's first
    GLOBAL const Float4* positionsAndCharges;
    GLOBAL const Float4* shifts;
    GLOBAL const Float2* ljParameters;
    GLOBAL const int* types;
};

/// Walks on to j-atom `end` or a little beyond, which is harmless: the parts that need most come first.
FUNCTION void walkTo(int end, int masked, int ljAtoms, const PairConstants* c, LOCAL const TeamMemory* team,
                     const Lane* lane, Walk* w, LaneSums* sums)
{
    NO_UNROLL
    for (; w->first < end; w->first += w->stride) {
        const int n = w->first + lane->number, slot = slotOf(w->entry), shift = shiftOf(w->entry);
        w->entry = readOnce(w->jAtoms + min(w->first + w->stride, w->last));
        JAtom j = {
            shifted(w->positionsAndCharges[slot], w->shifts[shift]), makeFloat2(0, 0), 0, slot, shift, ~0U};
        if (ljAtoms > 0 && LJ_RULE == ljTabulated) j.type = w->types[slot];
        if (ljAtoms > 0 && usesLjParameters) j.lj = w->ljParameters[slot];
        if (masked && n < w->maskedCount) j.mask = w->masks[n];
        forgetSharedValues();
        meetCluster(c, team, lane, j, masked, ljAtoms, sums);
    }
}

/// Walks back over this lane's j-atoms, and gives a faulty force to any that is on top of an i-atom whose
/// charge it feels.
FUNCTION void refuseCoincidence(LOCAL const TeamMemory* team, const Lane* lane, const Walk* w)
{
    const FixedForce faulty = {FAULTY_SUM, 0, 0};
    NO_UNROLL
    for (int first = w->first - w->stride; first >= 0; first -= w->stride) {
        const int n = first + lane->number;
        const UInt entry = w->jAtoms[first], mask = n < w->maskedCount ? w->masks[n] : ~0U;
        const Float4 j = shifted(w->positionsAndCharges[slotOf(entry)], w->shifts[shiftOf(entry)]);
        NO_UNROLL
        for (int i = 0; i < CLUSTER_SIZE; ++i) {
            const Float3 d = xyz(team->positionsAndCharges[i]) - xyz(j);
            if (dot(d, d) < LEAST_DISTANCE * LEAST_DISTANCE && (mask & 1 << i) != 0 &&
                team->positionsAndCharges[i].w * j.w != 0)
                addLargeForce(lane->small, lane->large, slotOf(entry), faulty);
        }
    }
}

TEAM_KERNEL(WARPS_PER_CORE / TEAMS)
void pairForces(int firstRow, PairConstants c, int typeCount, GLOBAL const Row* RESTRICT rows,
                GLOBAL const UInt* RESTRICT entries, GLOBAL const PackedRow* RESTRICT packedRows,
                GLOBAL const UInt* RESTRICT packedEntries, GLOBAL const Float4* RESTRICT positionsAndCharges,
                GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                GLOBAL const Float2* RESTRICT ljTable, GLOBAL const Float4* RESTRICT shifts,
                GLOBAL SumBlock* RESTRICT small, GLOBAL Int64* RESTRICT large, GLOBAL Int64* RESTRICT totals,
                GLOBAL Int64* RESTRICT potentials, float chargeScale)
{
    SHARED TeamMemory teams[TEAMS];
    const int own = placeInGroup() % LANES, number = sameInTeam(threadNumber() / LANES);
    const int cluster = firstRow + number / TEAMS_PER_ROW, first = number % TEAMS_PER_ROW * LANES;
    const Lane lane = {own, cluster, ljTable, small, large, totals, potentials, chargeScale};
    LOCAL TeamMemory* team = teams + number % TEAMS;
    const Row row = rows[cluster];
    GLOBAL const UInt* jAtoms = packedEntries + packedRows[cluster].begin + own;
    if (own < CLUSTER_SIZE) {
        const int ownSlot = cluster * CLUSTER_SIZE + own;
        team->positionsAndCharges[own] = positionsAndCharges[ownSlot];
        if (LJ_RULE == ljTabulated) team->tableRows[own] = types[ownSlot] * typeCount;
        if (usesLjParameters) team->lj[own] = ljParameters[ownSlot];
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

    LaneSums sums = startRow(end, shifts[centralShift]);
    // In water, most clusters have no more than `few` atoms with LJ.
    const int whole = CLUSTER_SIZE, some = CLUSTER_SIZE / 2, few = 3 * CLUSTER_SIZE / 8;
    const int ljAtoms = HAS_CHARGES ? row.ljAtoms : whole;
    walkTo(ljAtoms > some ? row.maskedCount : 0, 1, whole, &c, team, &lane, &w, &sums);
    walkTo(ljAtoms > some ? ljEnd : 0, 0, whole, &c, team, &lane, &w, &sums);
    if (HAS_CHARGES) {
        walkTo(row.maskedCount, 1, some, &c, team, &lane, &w, &sums);
        walkTo(ljAtoms > (WANT_ENERGIES ? 0 : few) ? ljEnd : 0, 0, some, &c, team, &lane, &w, &sums);
        if (!WANT_ENERGIES) walkTo(ljAtoms > 0 ? ljEnd : 0, 0, few, &c, team, &lane, &w, &sums);
        walkTo(end, 0, 0, &c, team, &lane, &w, &sums);
    }
#ifndef REPRODUCIBLE
    if (CHECKS_DISTANCES && sums.signs >> 31 != 0) refuseCoincidence(team, &lane, &w);
#endif
    if (KEPT_TYPES > 0) syncLanes();
    finishRow(team, &lane, &sums);
}
