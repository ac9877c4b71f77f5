#pragma once

#include "gpu_utils/kernels/ledger_layout.h"
#include "gpu_utils/kernels/status.h"

/// Follows the kernel that counts the step.
GROUP_KERNEL(ledgerThreads)
void enterInLedger(LedgerEntry entry, GLOBAL const void* a, GLOBAL const void* b, GLOBAL const void* c,
                   GLOBAL const void* d, GLOBAL const void* e, GLOBAL const void* f, GLOBAL const void* g,
                   GLOBAL const void* h, GLOBAL Int64* rows, GLOBAL Status* status)
{
    SHARED WideTotal parts[ledgerThreads];
    const Status now = *status;
    GLOBAL const void* const sources[sourcesAtOnce] = {a, b, c, d, e, f, g, h};
    GLOBAL const Int64* source = (GLOBAL const Int64*)a;
    int firstGroup = 0, itemCount = entry.itemCounts[0], firstWord = entry.firstWords[0],
        isTotals = entry.totalsSet & 1;
    UNROLL
    for (int k = 1; k < sourcesAtOnce; ++k) {
        if (groupNumber() < entry.groupEnds[k - 1]) continue;
        source = (GLOBAL const Int64*)sources[k];
        firstGroup = entry.groupEnds[k - 1];
        itemCount = entry.itemCounts[k];
        firstWord = entry.firstWords[k];
        isTotals = entry.totalsSet >> k & 1;
    }

    const int own = placeInGroup(), item = (groupNumber() - firstGroup) * totalsPerLine + own % totalsPerLine;
    const int stripeCount = totalStripes / ledgerShares;
    WideTotal total = {0, 0, 0};
    if (item < itemCount && isTotals)
        total = wideTotal(source, item, own / totalsPerLine * stripeCount, stripeCount);
    if (item < itemCount && !isTotals) total.low = source[item];
    parts[own] = total;
    const int firstOfSource =
        ledgerRow(now.step - 1, entry.interval, entry.rowCount) * entry.rowLength + firstWord;
    syncGroup();

    if (own >= totalsPerLine || item >= itemCount || now.faultCount != 0) return;
    if (!isTotals) {
        rows[firstOfSource + item] = total.low;
        return;
    }
    UNROLL
    for (int other = totalsPerLine; other < ledgerThreads; other += totalsPerLine) {
        total.high += parts[own + other].high;
        total.low += parts[own + other].low;
        total.faults += parts[own + other].faults;
    }
    ((GLOBAL WideTotal*)(rows + firstOfSource))[item] = total;
    if (entry.raisesFault && total.faults != 0) raiseFault(status, virialFault, noAtom);
}
