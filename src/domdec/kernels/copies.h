// Between per-atom arrays and messages.
#pragma once

#include "comm/kernels/mail.h"
#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// In this and the next, a message has room for `width` values of each atom, from the first `count` arrays.
KERNEL void sendAtoms(Items items, int width, int count, GLOBAL const int* RESTRICT atoms,
                      GLOBAL const Float4* first, GLOBAL const Float4* second, GLOBAL const Float4* third,
                      GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (n) {
        GLOBAL Float4* values = (GLOBAL Float4*)placeToSend(routing, mail, n, width * (int)sizeof(Float4));
        values[0] = first[atoms[n]];
        if (count > 1) values[1] = second[atoms[n]];
        if (count > 2) values[2] = third[atoms[n]];
    }
}

KERNEL void receiveAtoms(Items items, int width, int count, GLOBAL const int* RESTRICT atoms,
                         GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                         GLOBAL Float4* first, GLOBAL Float4* second, GLOBAL Float4* third)
{
    FOR_EACH_ITEM (n) {
        const int begin = n * width;
        GLOBAL const Float4* values = INBOX(Float4) + begin;
        first[atoms[n]] = values[0];
        if (count > 1) second[atoms[n]] = values[1];
        if (count > 2) third[atoms[n]] = values[2];
    }
}

/// Also clears them.
KERNEL void returnValues(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL Float4* RESTRICT values,
                         GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (n) {
        *OUTGOING(Float4, n) = values[atoms[n]];
        values[atoms[n]] = makeFloat4(0, 0, 0, 0);
    }
}

/// An atom may be in the message several times. The first of its places adds them all, in a fixed order:
/// `nextPlaces` leads from each to the next, or to -1, and `firstPlaces` has an item for each atom.
KERNEL void addReturnedValues(Items items, GLOBAL const int* RESTRICT firstPlaces,
                              GLOBAL const int* RESTRICT nextPlaces, GLOBAL const int* RESTRICT atoms,
                              GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                              GLOBAL Float4* RESTRICT values)
{
    FOR_EACH_ITEM (n) {
        const int atom = atoms[firstPlaces[n]];
        Float4 sum = values[atom];
        for (int place = firstPlaces[n]; place >= 0; place = nextPlaces[place])
            sum = sum + INBOX(Float4)[place];
        values[atom] = sum;
    }
}

KERNEL void returnForceSums(Items items, GLOBAL const int* RESTRICT atoms,
                            GLOBAL const ForceSum* RESTRICT sums, GLOBAL const Routing* RESTRICT routing,
                            GLOBAL void* mail)
{
    FOR_EACH_ITEM (n)
        *OUTGOING(ForceSum, n) = sums[atoms[n]];
}

/// The order does not matter here, so there is an item for each place.
KERNEL void addReturnedForceSums(Items items, GLOBAL const int* RESTRICT atoms,
                                 GLOBAL const Routing* RESTRICT routing, GLOBAL const void* mail,
                                 GLOBAL ForceSum* sums)
{
    GLOBAL const ForceSum* message = INBOX(ForceSum);
    FOR_EACH_ITEM (place) {
        GLOBAL ForceSum* sum = sums + atoms[place];
        atomicAddInt64(&sum->x, message[place].x);
        atomicAddInt64(&sum->y, message[place].y);
        atomicAddInt64(&sum->z, message[place].z);
    }
}

END_KERNELS
