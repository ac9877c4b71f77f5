#pragma once

#include "gpu_utils/kernels/totals.h"

BEGIN_KERNELS

enum { sourcesAtOnce = 8 };
/// A group of threads takes a line of items, and shares out the stripes of each.
enum { ledgerShares = 8, ledgerThreads = ledgerShares * totalsPerLine };

/// An item of a source is a word to copy, or a slot of a Totals, which takes three.
STRUCT(LedgerEntry)
{
    int groupEnds[sourcesAtOnce], itemCounts[sourcesAtOnce], firstWords[sourcesAtOnce];
    int totalsSet; ///< a bit for each source
    int interval, rowCount, rowLength;
    int raisesFault; ///< at a term that was refused
};

/// Steps between two multiples of the interval share the row of the later one. The rows are a power of two.
FUNCTION int ledgerRow(Int64 step, int interval, int rowCount)
{
    return (int)((step + interval - 1) / interval & (rowCount - 1));
}

END_KERNELS
