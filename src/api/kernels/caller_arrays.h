// Between a caller's arrays, of floats or of doubles, and Particles. Only the host and CUDA run these
// kernels, which is why they may use doubles.
#pragma once

#include "gpu_utils/kernels/caller_numbers.h"
#include "gpu_utils/kernels/status.h"
#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

/// Beside those of status.h: a charge is beyond NonbondedSettings::chargeBound, or not a number.
enum { chargeFault = 100 };

/// A Cell. Each row of `vectors` is one of the box's.
STRUCT(CellAxes)
{
    double axes[3][3], vectors[3][3];
    double origin, middle, thickness; ///< of its Layer; the last is zero if there is none
};

/// Rounds to floats the image in the brick, or else that nearest to the atom's last position, so that a
/// caller who wraps an atom does not seem to move it. A position that is not a number, or is too far away,
/// raises a fault and leaves the last in its place. So does one that is out of a slab's layer.
FUNCTION Float4 takenPosition(const CellAxes* cell, int wraps, int isDouble, GLOBAL const void* from,
                              int atom, Float4 lastPosition, GLOBAL Status* status)
{
    double given[3], x[3];
    for (int k = 0; k < 3; ++k)
        given[k] = numberAt(from, isDouble, (Int64)3 * atom + k);
    if (!(fabs(given[0]) + fabs(given[1]) + fabs(given[2]) < FARTHEST_POSITION)) {
        raiseFault(status, positionFault, atom);
        return lastPosition;
    }
    const double last[3] = {lastPosition.x, lastPosition.y, lastPosition.z};
    for (int k = 0; k < 3; ++k)
        x[k] = cell->axes[k][0] * given[0] + cell->axes[k][1] * given[1] + cell->axes[k][2] * given[2];
    const int isSlab = cell->thickness > 0;
    if (isSlab) x[2] -= cell->origin;
    if (isSlab && fabs(x[2] - cell->middle) > 0.5 * cell->thickness) {
        raiseFault(status, escapeFault, atom);
        return lastPosition;
    }
    UNROLL
    for (int k = 2; k >= 0; --k) {
        if (k == 2 && isSlab) continue;
        const double height = cell->vectors[k][k];
        const double away = x[k] - (wraps ? 0.5 * height : last[k]);
        if (fabs(away) <= 0.5 * height) continue;
        const double boxes = rint(away / height);
        for (int m = 0; m <= k; ++m)
            x[m] -= boxes * cell->vectors[k][m];
    }
    return makeFloat4((float)x[0], (float)x[1], (float)x[2], 0);
}

KERNEL void takePositions(Items items, CellAxes cell, int wraps, int isDouble,
                          GLOBAL const void* RESTRICT from, GLOBAL Float4* RESTRICT positions,
                          GLOBAL Status* status)
{
    FOR_EACH_ITEM (atom)
        positions[atom] = takenPosition(&cell, wraps, isDouble, from, atom, positions[atom], status);
}

/// The sums of the squares and the fourth powers of the charges, in units of the bound over `chargeSteps`.
enum { chargeSquaresSlot, chargeFourthsSlot, chargeSlotCount };
enum { chargeSteps = 16, atomsInChargeChunk = 8 };

/// A bad charge raises a fault, and counts as none. `moments` may be null.
KERNEL void takeCallersCharges(Items items, int atomCount, double bound, int isDouble,
                               GLOBAL const void* RESTRICT from, GLOBAL float* RESTRICT charges,
                               GLOBAL void* moments, GLOBAL Status* status)
{
    GLOBAL Int64* totals = (GLOBAL Int64*)moments;
    FOR_EACH_ITEM (chunk) {
        float squares = 0, fourths = 0;
        const int first = chunk * atomsInChargeChunk;
        for (int atom = first; atom < first + atomsInChargeChunk && atom < atomCount; ++atom) {
            const double given = numberAt(from, isDouble, atom);
            const int fits = fabs(given) <= bound;
            if (!fits) raiseFault(status, chargeFault, atom);
            charges[atom] = fits ? (float)given : 0;
            const float size = charges[atom] * (float)((int)chargeSteps / bound);
            squares += size * size;
            fourths += size * size * size * size;
        }
        if (!totals) continue;
        addToTotal(totals, chargeSquaresSlot, squares);
        addToTotal(totals, chargeFourthsSlot, fourths);
    }
}

/// What a caller gets of the whole system: the energy, and the virial by rows.
enum { callTotalCount = 10 };

/// A slot of some provider's Totals, which adds to the energy or to one component of the virial.
STRUCT(TallyTerm)
{
    GLOBAL const Int64* totals;
    int slot;
    int row, column; ///< in the box's axes; the row is negative for the energy
    double weight;
    double value; ///< with the weight
};

KERNEL void sumTallyTerms(Items items, GLOBAL TallyTerm* terms, GLOBAL Status* status)
{
    FOR_EACH_ITEM (n) {
        const WideTotal sum = wideTotal(terms[n].totals, terms[n].slot, 0, totalStripes);
        if (sum.faults != 0) raiseFault(status, forceFault, noAtom);
        terms[n].value = terms[n].weight * ((double)sum.high * 0x1p32 + (double)sum.low) / TOTAL_SCALE;
    }
}

/// Where the results of a call go. Any may be null.
STRUCT(Results)
{
    GLOBAL void* forces;
    GLOBAL void* potentials;
    GLOBAL double* totals;
    GLOBAL Status* report; ///< in pinned memory, which is slow to write to, and so only gets a fault
};

/// What they are made of.
STRUCT(ResultSources)
{
    int atomCount, termCount;
    GLOBAL const Float4* forces;
    GLOBAL const Int64* potentials;
    GLOBAL const TallyTerm* terms;
    double beyondTerms[callTotalCount]; ///< in the caller's axes
    GLOBAL const Status* status;
    GLOBAL int* listNeeds; ///< two flags to clear, if it is not null
};

/// A GPU would copy all of an argument that it indexes by a variable, and every item would pay for that.
FUNCTION double elementOf(const double* values, int count, int index)
{
    double found = 0;
    UNROLL
    for (int n = 0; n < count; ++n)
        found = n == index ? values[n] : found;
    return found;
}

FUNCTION double callTotal(const CellAxes* cell, const ResultSources* from, int index)
{
    const int i = (index - 1) / 3, j = (index + 2) % 3;
    double onI[3], onJ[3]; // what the box's axes have of those two of the caller's
    UNROLL
    for (int k = 0; k < 3; ++k) {
        onI[k] = elementOf(cell->axes[k], 3, i);
        onJ[k] = elementOf(cell->axes[k], 3, j);
    }
    double sum = elementOf(from->beyondTerms, callTotalCount, index);
    for (int n = 0; n < from->termCount; ++n) {
        const TallyTerm term = from->terms[n];
        const double both = elementOf(onI, 3, term.row) * elementOf(onJ, 3, term.column) +
                            elementOf(onI, 3, term.column) * elementOf(onJ, 3, term.row);
        sum += term.value * (index == 0 ? term.row < 0 : term.row == term.column ? both / 2 : both);
    }
    return sum;
}

/// There is an item for each atom, and at least one for each total. After a fault all results are NaN, as a
/// caller who has not waited may use them before hearing of it.
KERNEL void giveResults(Items items, CellAxes cell, int isDouble, ResultSources from, Results to)
{
    const int isFaulty = from.status && from.status->faultCount != 0;
    const double taint = isFaulty ? floatOfBits(0x7fc00000) : 0;
    FOR_EACH_ITEM (atom) {
        if (atom == 0 && isFaulty) *to.report = *from.status;
        if (atom < 2 && from.listNeeds) from.listNeeds[atom] = 0;
        if (atom < callTotalCount && to.totals) to.totals[atom] = callTotal(&cell, &from, atom) + taint;
        if (atom >= from.atomCount) continue;
        if (to.potentials)
            putNumber(to.potentials, isDouble, atom, (double)from.potentials[atom] / TOTAL_SCALE + taint);
        if (!to.forces) continue;
        const Float4 f = from.forces[atom];
        for (int k = 0; k < 3; ++k)
            putNumber(to.forces, isDouble, (Int64)3 * atom + k,
                      cell.axes[0][k] * f.x + cell.axes[1][k] * f.y + cell.axes[2][k] * f.z + taint);
    }
}

END_KERNELS
