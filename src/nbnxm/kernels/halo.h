// Packs the home clusters for other ranks' halos, and unpacks this rank's halo. An item is a slot.
#pragma once

#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/kernels/halo_mail.h"

BEGIN_KERNELS

KERNEL void describeHalo(Items items, int clusterSize, GLOBAL const int* RESTRICT clusters,
                         GLOBAL const Float4* RESTRICT positionsAndCharges,
                         GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                         GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT globalNumbers,
                         GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (item) {
        if (item >= routing->sendCount) continue;
        const int slot = slotOfItem(item, clusterSize, clusters);
        const int atom = atomInSlot[slot];
        const HaloAtom haloAtom = {positionsAndCharges[slot], ljParameters[slot], types[slot],
                                   atom < 0 ? -1 : globalNumbers[atom]};
        *OUTGOING(HaloAtom, item) = haloAtom;
    }
}

/// Here an item is a remote partner: see PairAtoms.
KERNEL void forgetRemotePartners(Items items, int firstRemotePartner, GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (partner)
        slotOfAtom[firstRemotePartner + partner] = -1;
}

KERNEL void unpackHalo(Items items, int firstSlot, int firstRemotePartner, int remotePartnerCount,
                       GLOBAL const HaloAtom* RESTRICT halo, GLOBAL const int* RESTRICT remotePartners,
                       GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float2* RESTRICT ljParameters,
                       GLOBAL int* RESTRICT types, GLOBAL int* RESTRICT atomInSlot,
                       GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (item) {
        const HaloAtom haloAtom = halo[item];
        if (haloAtom.globalNumber < 0) continue;
        int found = 0;
        for (int end = remotePartnerCount; found < end;) {
            const int middle = (found + end) / 2;
            if (remotePartners[middle] < haloAtom.globalNumber)
                found = middle + 1;
            else
                end = middle;
        }
        const int slot = firstSlot + item;
        const int isPartner = found < remotePartnerCount && remotePartners[found] == haloAtom.globalNumber;
        if (isPartner) slotOfAtom[firstRemotePartner + found] = slot;
        atomInSlot[slot] = firstRemotePartner + (isPartner ? found : remotePartnerCount);
        positionsAndCharges[slot] = haloAtom.positionAndCharge;
        ljParameters[slot] = haloAtom.lj;
        types[slot] = haloAtom.type;
    }
}

KERNEL void sendHaloPositions(Items items, int clusterSize, int leastUse, GLOBAL const int* RESTRICT clusters,
                              GLOBAL const int* RESTRICT uses, GLOBAL const Float4* RESTRICT positions,
                              GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (item)
        if (item < routing->sendCount && uses[item / clusterSize] >= leastUse)
            *OUTGOING(Float4, item) = positions[slotOfItem(item, clusterSize, clusters)];
}

KERNEL void receiveHaloPositions(Items items, int clusterSize, int leastUse,
                                 GLOBAL const int* RESTRICT clusters, GLOBAL const int* RESTRICT uses,
                                 GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                                 GLOBAL Float4* RESTRICT positions)
{
    FOR_EACH_ITEM (item)
        if (item < routing->receiveCount && uses[item / clusterSize] >= leastUse)
            positions[slotOfItem(item, clusterSize, clusters)] = INBOX(Float4)[item];
}

END_KERNELS
