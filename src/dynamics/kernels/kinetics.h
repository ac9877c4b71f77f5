// Sums over the velocities, and the removal of their mean.
#pragma once

#include "comm/kernels/mail.h"
#include "dynamics/kernels/atom_traits.h"
#include "dynamics/kernels/tally.h"
#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

KERNEL void sumMotion(Items items, GLOBAL const AtomRun* RESTRICT runs,
                      GLOBAL const Float4* RESTRICT velocities, GLOBAL Int64* totals)
{
    FOR_EACH_ITEM (item) {
        const AtomRun run = runs[item];
        Int64 momentum[3] = {0, 0, 0};
        FixedTensor kinetic = zeroFixedTensor();
        // A GPU waits for these loads together.
        enum { atOnce = ON_HOST ? 1 : 4 };
        for (int first = run.begin; first < run.end; first += atOnce) {
            Float4 loaded[atOnce];
            UNROLL
            for (int k = 0; k < atOnce; ++k)
                loaded[k] = first + k < run.end ? velocities[first + k] : makeFloat4(0, 0, 0, 0);
            UNROLL
            for (int k = 0; k < atOnce; ++k) {
                const Float4 v = loaded[k];
                const Float3 p = (v.w > 0 ? 1 / v.w : 0) * xyz(v);
                momentum[0] += fixedTerm(totals, p.x);
                momentum[1] += fixedTerm(totals, p.y);
                momentum[2] += fixedTerm(totals, p.z);
                kinetic = addTensorTerm(totals, kinetic, addOuter(zeroTensor(), 0.5F * p, xyz(v)));
            }
        }
        for (int axis = 0; axis < 3; ++axis)
            addFixedToTotal(totals, run.momentumSlot + axis, momentum[axis]);
        addFixedTensorToTotal(totals, run.kineticSlot, kinetic);
    }
}

/// Adds a VirialPart. There is an item for each component.
KERNEL void addVirialPart(Items items, GLOBAL const Int64* RESTRICT part, int firstSlot, int halves,
                          GLOBAL Int64* RESTRICT totals, GLOBAL Status* status)
{
    FOR_EACH_ITEM (component) {
        if (hasRefusedTerm(part)) raiseFault(status, virialFault, noAtom);
        totals[totalIndex(forceVirialSlot + component, 0)] +=
            halves * fixedTotal(part, firstSlot + component);
    }
}

/// Moves each total into its tally, unless there has been a fault, and clears it for the next measurement.
KERNEL void takeTallies(Items items, GLOBAL Int64* totals, GLOBAL Tally* RESTRICT tallies,
                        GLOBAL Status* status)
{
    FOR_EACH_ITEM (slot) {
        // These loads come first, so that a GPU waits for them together.
        const int isSound = status->faultCount == 0, isRefused = hasRefusedTerm(totals);
        const Int64 previous = tallies[slot].latest;
        const Tally next = {fixedTotal(totals, slot), previous};
        if (isRefused) raiseFault(status, kineticFault, noAtom);
        if (isSound && !isRefused) tallies[slot] = next;
        clearTotal(totals, slot);
    }
}

/// Among peers, this and the next take its place. A message has `slotCount` totals, and goes to every rank.
KERNEL void sendTallies(Items items, int slotCount, GLOBAL Int64* totals,
                        GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail, GLOBAL Status* status)
{
    FOR_EACH_ITEM (slot) {
        const Int64 total = fixedTotal(totals, slot);
        if (hasRefusedTerm(totals)) raiseFault(status, kineticFault, noAtom);
        for (int element = slot; element < routing->sendCount; element += slotCount)
            *OUTGOING(Int64, element) = total;
        clearTotal(totals, slot);
    }
}

KERNEL void takePooledTallies(Items items, int slotCount, GLOBAL const Routing* RESTRICT routing,
                              GLOBAL const void* mail, GLOBAL Tally* RESTRICT tallies,
                              GLOBAL const Status* status)
{
    FOR_EACH_ITEM (slot) {
        Tally next = {0, tallies[slot].latest};
        for (int element = slot; element < routing->receiveCount; element += slotCount)
            next.latest += INBOX(Int64)[element];
        if (status->faultCount == 0) tallies[slot] = next;
    }
}

KERNEL void restoreMotion(Items items, GLOBAL Tally* tallies, GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (slot)
        if (slot >= firstKineticSlot || slot == massSlopeSlot) tallies[slot].latest = tallies[slot].previous;
}

/// Not along the `heldAxes`, on which walls hold the system.
KERNEL void stopCentreOfMass(Items items, int heldAxes, int bathCount, GLOBAL const int* RESTRICT traits,
                             GLOBAL const float* RESTRICT inverseGroupMasses,
                             GLOBAL const Tally* RESTRICT tallies, GLOBAL Float4* RESTRICT velocities,
                             GLOBAL const Status* status)
{
    if (status->faultCount != 0) return;
    FOR_EACH_ITEM (atom) {
        const int group = comGroupOf(traits[atom]), slot = momentumSlot(bathCount, group);
        const Float3 mean =
            inverseGroupMasses[group] *
            makeFloat3(latestOf(tallies, slot), latestOf(tallies, slot + 1), latestOf(tallies, slot + 2));
        const Float4 v = velocities[atom];
        if (v.w > 0)
            velocities[atom] = withW(xyz(v) - freePart(heldAxes | frozenAxesOf(traits[atom]), mean), v.w);
    }
}

END_KERNELS
