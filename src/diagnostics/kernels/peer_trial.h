// Messages that differ from round to round, written and checked on the device. An item is four words.
#pragma once

#include "comm/kernels/mail.h"

BEGIN_KERNELS

FUNCTION Int4 trialWords(int item, int round, int sender)
{
    return makeInt4(item, round, sender, ~item ^ round);
}

KERNEL void writeTrialMessage(Items items, int round, int sender, GLOBAL const Routing* RESTRICT routing,
                              GLOBAL void* mail)
{
    FOR_EACH_ITEM (item)
        *OUTGOING(Int4, item) = trialWords(item, round, sender);
}

KERNEL void checkTrialMessage(Items items, int round, int sender, GLOBAL const Routing* RESTRICT routing,
                              GLOBAL const void* mail, GLOBAL int* wrongCount)
{
    FOR_EACH_ITEM (item) {
        const Int4 found = INBOX(Int4)[item], right = trialWords(item, round, sender);
        if (found.x != right.x || found.y != right.y || found.z != right.z || found.w != right.w)
            atomicAddInt(wrongCount, 1);
    }
}

END_KERNELS
