// Packs the home clusters that are guests elsewhere, and seats those that are guests here. An item is a slot.
#pragma once

#include "nbnxm/kernels/guest_atom.h"

BEGIN_KERNELS

KERNEL void describeGuests(Items items, int clusterSize, GLOBAL const int* RESTRICT clusters,
                           GLOBAL const Float4* RESTRICT positionsAndCharges,
                           GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                           GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT globalNumbers,
                           GLOBAL GuestAtom* RESTRICT guests)
{
    FOR_EACH_ITEM (item) {
        const int slot = clusters[item / clusterSize] * clusterSize + item % clusterSize;
        const int atom = atomInSlot[slot];
        const GuestAtom guest = {positionsAndCharges[slot], ljParameters[slot], types[slot],
                                 atom < 0 ? -1 : globalNumbers[atom]};
        guests[item] = guest;
    }
}

/// Here an item is a stranger: see PairAtoms.
KERNEL void unseatStrangers(Items items, int firstStranger, GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (stranger)
        slotOfAtom[firstStranger + stranger] = -1;
}

KERNEL void seatGuests(Items items, int firstSlot, int firstStranger, int strangerCount,
                       GLOBAL const GuestAtom* RESTRICT guests, GLOBAL const int* RESTRICT strangers,
                       GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float2* RESTRICT ljParameters,
                       GLOBAL int* RESTRICT types, GLOBAL int* RESTRICT atomInSlot,
                       GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (item) {
        const GuestAtom guest = guests[item];
        if (guest.globalNumber < 0) continue;
        int found = 0;
        for (int end = strangerCount; found < end;) {
            const int middle = (found + end) / 2;
            if (strangers[middle] < guest.globalNumber)
                found = middle + 1;
            else
                end = middle;
        }
        const int slot = firstSlot + item;
        const int isStranger = found < strangerCount && strangers[found] == guest.globalNumber;
        if (isStranger) slotOfAtom[firstStranger + found] = slot;
        atomInSlot[slot] = firstStranger + (isStranger ? found : strangerCount);
        positionsAndCharges[slot] = guest.positionAndCharge;
        ljParameters[slot] = guest.lj;
        types[slot] = guest.type;
    }
}

KERNEL void packGuests(Items items, int clusterSize, GLOBAL const int* RESTRICT clusters,
                       GLOBAL const Float4* RESTRICT positionsAndCharges, GLOBAL Float4* RESTRICT packed)
{
    FOR_EACH_ITEM (item)
        packed[item] = positionsAndCharges[clusters[item / clusterSize] * clusterSize + item % clusterSize];
}

END_KERNELS
