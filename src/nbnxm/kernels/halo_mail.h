// Between searches, a halo cluster travels only if its row needs it. Its rank learns that from the forces
// that come back. An item is a slot of a message, and `uses` has a value for each of the message's clusters.
#pragma once

#include "comm/kernels/mail.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

/// The lists in which a halo cluster has partners. Each includes those before it.
enum { inNoList, inOuterList, inInnerList };

/// A cluster without forces returns only its first slot, with this in x and its use in y.
#define UNUSED_SUM (-FAULTY_SUM)

FUNCTION int slotOfItem(int item, int clusterSize, GLOBAL const int* clusters)
{
    return clusters[item / clusterSize] * clusterSize + item % clusterSize;
}

/// Returns whether the slot has a force, which the caller must then send.
FUNCTION int announceUse(int item, int clusterSize, Row row, GLOBAL int* uses, GLOBAL const Routing* routing,
                         GLOBAL void* mail)
{
    const int use = row.maskedCount + row.withLjCount + row.withoutLjCount > 0 ? inInnerList
                    : row.pairCount > 0                                        ? inOuterList
                                                                               : inNoList;
    if (item % clusterSize == 0) {
        const FixedForce mark = {UNUSED_SUM, use, 0};
        uses[item / clusterSize] = use;
        if (use != inInnerList) *OUTGOING(FixedForce, item) = mark;
    }
    return use == inInnerList;
}

/// Returns whether a force has come for the slot.
FUNCTION int learnUse(int item, int clusterSize, GLOBAL const FixedForce* arrived, GLOBAL int* uses)
{
    GLOBAL const FixedForce* first = arrived + (item - item % clusterSize);
    const int use = first->x == UNUSED_SUM ? (int)first->y : (int)inInnerList;
    if (item % clusterSize == 0) uses[item / clusterSize] = use;
    return use == inInnerList;
}

END_KERNELS
