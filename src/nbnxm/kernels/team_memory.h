// What the lanes of a team share in the pair kernel, and what each of them holds.
#pragma once

#include "forces/kernels/potential_sums.h"
#include "nbnxm/kernels/force_sums.h"
#include "nbnxm/kernels/scalar_potential.h"
#include "nbnxm/kernels/team.h"

#ifndef WANT_POTENTIALS
#define WANT_POTENTIALS 0
#endif

/// The i-atoms' parameters carry this factor, and so the forces and energies do. It saves each exact pair a
/// multiplication, and changes no rounding.
#ifdef REPRODUCIBLE
#define PARAMETER_SCALE FORCE_SCALE
#else
#define PARAMETER_SCALE 1.0F
#endif

/// The padding puts the lines that different lanes sum in different banks.
enum { lineLength = LANES / 4 + 1 };

/// Until the row's end, the lines hold the i-atoms' rows of the LJ table, if there are at most KEPT_TYPES
/// types.
enum { linesForTable = (CLUSTER_SIZE * KEPT_TYPES / 2 + lineLength - 1) / lineLength };
enum { lineCount = linesForTable > 3 * CLUSTER_SIZE ? linesForTable : 3 * CLUSTER_SIZE };

enum { usesLjParameters = LJ_RULE != ljTabulated || DISPERSION_TERMS > 0 };

STRUCT(TeamMemory)
{
    Float4 positionsAndCharges[CLUSTER_SIZE];
    Float2 lj[CLUSTER_SIZE];
    int tableRows[CLUSTER_SIZE];
    Float4 lines[lineCount][lineLength]; ///< a value from each lane, to be summed
};

/// A lane's view of its row.
STRUCT(Lane)
{
    int number, cluster;
    GLOBAL const Float2* ljTable;
    GLOBAL SumBlock* small;
    GLOBAL Int64* large;
    GLOBAL Int64* totals;
    GLOBAL Int64* potentials; ///< by slot
    float chargeScale;
};

STRUCT(JAtom)
{
    Float4 positionAndCharge;
    Float2 lj;
    int type, slot, shift;
    UInt mask;
};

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

/// Number `n` in the row, with its position as it is stored.
FUNCTION JAtom loadJAtom(const Walk* w, UInt entry, int n, int masked, int hasLj)
{
    const int slot = slotOf(entry);
    JAtom j = {w->positionsAndCharges[slot], makeFloat2(0, 0), 0, slot, shiftOf(entry), ~0U};
    if (hasLj && LJ_RULE == ljTabulated) j.type = w->types[slot];
    if (hasLj && usesLjParameters) j.lj = w->ljParameters[slot];
    if (masked && n < w->maskedCount) j.mask = w->masks[n];
    return j;
}

/// The first parameter is a factor too, unless it is a radius.
FUNCTION Float2 scaledLj(Float2 lj, int areBothFactors)
{
    return makeFloat2(areBothFactors ? PARAMETER_SCALE * lj.x : lj.x, PARAMETER_SCALE * lj.y);
}

FUNCTION void keepTableRows(LOCAL TeamMemory* team, const Lane* lane, int typeCount)
{
    UNROLL
    for (int first = 0; first < CLUSTER_SIZE * KEPT_TYPES; first += LANES) {
        const int n = min(first + lane->number, CLUSTER_SIZE * KEPT_TYPES - 1), pitch = max(KEPT_TYPES, 1);
        ((LOCAL Float2*)team->lines)[n] =
            scaledLj(lane->ljTable[team->tableRows[n / pitch] + min(n % pitch, typeCount - 1)], 1);
    }
    syncLanes();
}

/// The pair of i-atom i with j. `masked` and `hasLj` are constants.
FUNCTION PairResult meetAtom(const PairConstants* c, LOCAL const TeamMemory* team, const Lane* lane, int i,
                             JAtom j, float r2, float rInv, int masked, int hasLj)
{
    const PairForm form = {HAS_CHARGES,   TWIN_CUTOFFS,     hasLj,      LJ_ENDING,
                           COULOMB_TERMS, DISPERSION_TERMS, SPLIT_TERMS};
    PairParameters parameters = {team->positionsAndCharges[i].w * j.positionAndCharge.w, {0, 0}, 0};
    if (hasLj && LJ_RULE == ljTabulated) {
        const Float2 tabulated = KEPT_TYPES > 0 ? ((LOCAL const Float2*)team->lines)[i * KEPT_TYPES + j.type]
                                                : scaledLj(lane->ljTable[team->tableRows[i] + j.type], 1);
        parameters.lj.c6 = tabulated.x;
        parameters.lj.c12 = tabulated.y;
    } else if (hasLj) {
        parameters.lj = combineLj(LJ_RULE, team->lj[i].x, team->lj[i].y, j.lj.x, j.lj.y);
    }
    if (hasLj && DISPERSION_TERMS > 0)
        parameters.meshC6 = combineLj(ljLorentzBerthelot, team->lj[i].x, team->lj[i].y, j.lj.x, j.lj.y).c6;
    return wholePair(c, form, parameters, r2, rInv, !masked || (j.mask & 1 << (countedBit + i)) != 0,
                     !masked || (j.mask & 1 << i) != 0);
}

FUNCTION void putInLine(LOCAL TeamMemory* team, int line, int lane, float value)
{
    ((LOCAL float*)team->lines[line])[lane] = value;
}
