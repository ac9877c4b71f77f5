// Sends home clusters to other ranks' halos, and receives this rank's. An item is a slot of a message.
#pragma once

#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/kernels/halo_mail.h"

BEGIN_KERNELS

/// At a search each cluster is one element of the messages: its ShiftSet, and then its atoms.
FUNCTION int bytesOfDescription(int clusterSize)
{
    return (int)sizeof(ShiftSet) + clusterSize * (int)sizeof(HaloAtom);
}

/// An item is a place in the messages, all of which are made vacant.
KERNEL void vacatePlaces(Items items, GLOBAL int* RESTRICT clusters)
{
    FOR_EACH_ITEM (place)
        clusters[place] = -1;
}

KERNEL void describeHalo(Items items, int clusterSize, GLOBAL const int* RESTRICT clusters,
                         GLOBAL const ShiftSet* RESTRICT shiftSets, GLOBAL int* RESTRICT uses,
                         GLOBAL const Float4* RESTRICT positionsAndCharges,
                         GLOBAL const Float2* RESTRICT ljParameters, GLOBAL const int* RESTRICT types,
                         GLOBAL const int* RESTRICT atomInSlot, GLOBAL const int* RESTRICT globalNumbers,
                         GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (item) {
        const int place = item / clusterSize, member = item % clusterSize;
        if (place >= routing->sendCount) continue;
        const int isVacant = clusters[place] < 0,
                  slot = isVacant ? 0 : slotOfItem(item, clusterSize, clusters);
        const int atom = isVacant ? -1 : atomInSlot[slot];
        const HaloAtom haloAtom = {positionsAndCharges[slot], ljParameters[slot], types[slot],
                                   atom < 0 ? -1 : globalNumbers[atom]};
        GLOBAL ShiftSet* head =
            (GLOBAL ShiftSet*)placeToSend(routing, mail, place, bytesOfDescription(clusterSize));
        ((GLOBAL HaloAtom*)(head + 1))[member] = haloAtom;
        if (member > 0) continue;
        *head = shiftSets[place];
        uses[place] = isVacant ? inNoList : inOuterList;
    }
}

/// Here an item is a remote partner: see PairAtoms.
KERNEL void forgetRemotePartners(Items items, int firstRemotePartner, GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (partner)
        slotOfAtom[firstRemotePartner + partner] = -1;
}

/// `atoms` keeps a copy of what has come.
KERNEL void unpackHalo(Items items, int clusterSize, int firstCluster, int firstRemotePartner,
                       int remotePartnerCount, GLOBAL const Routing* RESTRICT routing,
                       GLOBAL const void* mail, GLOBAL const int* RESTRICT remotePartners,
                       GLOBAL int* RESTRICT clusters, GLOBAL int* RESTRICT uses,
                       GLOBAL ShiftSet* RESTRICT shiftSets, GLOBAL HaloAtom* RESTRICT atoms,
                       GLOBAL Float4* RESTRICT positionsAndCharges, GLOBAL Float2* RESTRICT ljParameters,
                       GLOBAL int* RESTRICT types, GLOBAL int* RESTRICT atomInSlot,
                       GLOBAL int* RESTRICT slotOfAtom)
{
    FOR_EACH_ITEM (item) {
        const int place = item / clusterSize, member = item % clusterSize;
        if (place >= routing->receiveCount) continue;
        GLOBAL const ShiftSet* head =
            (GLOBAL const ShiftSet*)(INBOX(char) + (Int64)place * bytesOfDescription(clusterSize));
        const HaloAtom haloAtom = atoms[item] = ((GLOBAL const HaloAtom*)(head + 1))[member];
        if (member == 0) {
            clusters[place] = firstCluster + place;
            uses[place] = haloAtom.globalNumber < 0 ? inNoList : inOuterList;
            shiftSets[place] = *head;
        }
        if (haloAtom.globalNumber < 0) continue;
        int found = 0;
        for (int end = remotePartnerCount; found < end;) {
            const int middle = (found + end) / 2;
            if (remotePartners[middle] < haloAtom.globalNumber)
                found = middle + 1;
            else
                end = middle;
        }
        const int slot = firstCluster * clusterSize + item;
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
