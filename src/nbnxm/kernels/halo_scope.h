// What the host has planned of the halo, which holds for several searches. Corners are in fractions of the
// brick, and so follow a barostat.
#pragma once

#include "nbnxm/kernels/grid.h"
#include "nbnxm/kernels/list_layout.h"

BEGIN_KERNELS

STRUCT(HaloScope)
{
    Float4 low, high;    ///< of this rank's domain
    Float4 leastHeights; ///< nm; in a smaller box there may be more neighbours
    float reach;         ///< nm: the list's radius, and what rounding may add
    float stray;         ///< nm; no atom of any rank is further out of its domain
    int neighbourCount;
};

/// A rank that this one sends clusters to.
STRUCT(Neighbour)
{
    int firstImage, endImage;
    int firstPlace, endPlace; ///< among the clusters of the messages
};

/// Another rank's domain, and in `low.w` the shift that brings it near.
STRUCT(DomainImage)
{
    Float4 low, high;
};

END_KERNELS
