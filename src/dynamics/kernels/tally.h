// The slots of the one Totals that the integrator sums into, and the compact form that they are kept in.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

enum {
    constraintVirialSlot = 0,                 ///< a tensor, kJ/mol
    forceVirialSlot = symmetricTensorSlots,   ///< twice that of the forces, at the steps of a barostat
    deviationSlot = 2 * symmetricTensorSlots, ///< and the next: see constraint_deviation.h
    massSlopeSlot = deviationSlot + 2,        ///< this and the next are derivatives by lambda, in kJ/mol
    constraintSlopeSlot,
    firstKineticSlot
};

/// The tensor m v (x) v / 2 of a temperature group, in kJ/mol.
FUNCTION int kineticSlot(int group)
{
    return firstKineticSlot + symmetricTensorSlots * group;
}

/// The three components of a centre-of-mass group's momentum, in u nm/ps. They follow the last kinetic slot.
FUNCTION int momentumSlot(int bathCount, int comGroup)
{
    return kineticSlot(bathCount) + 3 * comGroup;
}

/// A slot's value at the last two measurements, in units of 1/TOTAL_SCALE.
STRUCT(Tally)
{
    Int64 latest, previous;
};

FUNCTION float latestOf(GLOBAL const Tally* tallies, int slot)
{
    return (float)tallies[slot].latest / TOTAL_SCALE;
}

/// Consecutive atoms of one temperature group and one centre-of-mass group.
STRUCT(AtomRun)
{
    int begin, end, kineticSlot, momentumSlot;
};

END_KERNELS
