// How a kernel writes the messages of a DeviceExchange, and reads those that have arrived. It takes the
// exchange's `routing` and `mail` as arguments. Where the messages lie, and how long they are, is looked up
// on the device, so a graph that has recorded the kernel outlasts a change of the routes.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Consecutive elements that go to one rank.
STRUCT(Leg)
{
    /// By turn: the bytes from `mail` to where element 0 would go. That may be in another GPU's memory.
    Int64 offsets[2];
    Int64 end;
};

/// The legs follow it in memory. Among peers an inbox has two halves, which are filled in turn.
STRUCT(Routing)
{
    Int64 inboxes[2]; ///< by turn: the bytes from `mail` to what has arrived
    Int64 partners;   ///< a bit for each peer that this rank sends to or receives from
    Int64 peerBytes;  ///< sent to them and received from them
    int sendCount, receiveCount, legCount;
    int turn; ///< of the messages that have arrived last; the next ones have the other
};

FUNCTION GLOBAL void* placeToSend(GLOBAL const Routing* routing, GLOBAL void* mail, int element, int size)
{
    GLOBAL const Leg* legs = (GLOBAL const Leg*)(routing + 1);
    int found = 0;
    for (int last = routing->legCount - 1; found < last;) {
        const int middle = (found + last) / 2;
        if (legs[middle].end <= element)
            found = middle + 1;
        else
            last = middle;
    }
    return (GLOBAL char*)mail + (legs[found].offsets[routing->turn ^ 1] + (Int64)element * size);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type
/// Where an element below `routing->sendCount` is to be written. The rest of its route follows it.
#define OUTGOING(Type, element) ((GLOBAL Type*)placeToSend(routing, mail, element, (int)sizeof(Type)))
/// The `routing->receiveCount` elements that have arrived, route after route.
#define INBOX(Type) ((GLOBAL const Type*)((GLOBAL const char*)mail + routing->inboxes[routing->turn]))
// NOLINTEND(bugprone-macro-parentheses)

END_KERNELS
