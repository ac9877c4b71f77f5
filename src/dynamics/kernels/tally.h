// The slots of the one Totals that the integrator sums into, and the compact form that they are kept in.
#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

enum {
    heatSlot = 0,             ///< kJ/mol that the thermostat has added; the one slot that is never cleared
    momentumSlot = 1,         ///< three slots, u nm/ps
    constraintVirialSlot = 4, ///< a tensor, kJ/mol
    firstKineticSlot = constraintVirialSlot + symmetricTensorSlots
};

/// The tensor m v (x) v / 2 of a temperature group, in kJ/mol.
FUNCTION int kineticSlot(int group)
{
    return firstKineticSlot + symmetricTensorSlots * group;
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

/// Consecutive atoms of one temperature group.
STRUCT(AtomRun)
{
    int begin, end, group;
};

END_KERNELS
