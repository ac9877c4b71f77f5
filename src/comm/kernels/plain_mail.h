// Between an exchange's messages and buffers that are laid out as they are. An element has `width` words, and
// item n takes words n, n + itemCount and so on.
#pragma once

#include "comm/kernels/mail.h"

BEGIN_KERNELS

KERNEL void fillMail(Items items, int itemCount, int width, GLOBAL const void* from,
                     GLOBAL const Routing* RESTRICT routing, GLOBAL void* mail)
{
    FOR_EACH_ITEM (item)
        for (int word = item; word < routing->sendCount * width; word += itemCount)
            ((GLOBAL UInt*)placeToSend(routing, mail, word / width,
                                       width * (int)sizeof(UInt)))[word % width] =
                ((GLOBAL const UInt*)from)[word];
}

KERNEL void emptyMail(Items items, int itemCount, int width, GLOBAL const Routing* RESTRICT routing,
                      GLOBAL const void* mail, GLOBAL void* to)
{
    GLOBAL const UInt* RESTRICT arrived = INBOX(UInt);
    GLOBAL UInt* RESTRICT words = (GLOBAL UInt*)to;
    const int wordCount = routing->receiveCount * width;
    FOR_EACH_ITEM (item)
        for (int word = item; word < wordCount; word += itemCount)
            words[word] = arrived[word];
}

END_KERNELS
