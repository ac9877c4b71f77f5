// How the atoms that move together are described to kernels.
#pragma once

#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Where each kind of group ends among the items of `leapFrog`. The slowest come first.
STRUCT(GroupRanges)
{
    int starsEnd, watersEnd, looseEnd;
    int linksEnd; ///< of the network, whose atoms have moved already
};

/// An atom that is frozen along some axes only.
STRUCT(HeldAtom)
{
    int atom, frozenAxes;
    float x, y, z; ///< nm, before the step
};

/// A constraint of a network.
STRUCT(Link)
{
    int from, to;      ///< atoms
    float length;      ///< nm
    float reducedMass; ///< u
};

/// One entry of a row of LINCS's matrix.
STRUCT(LinkCoupling)
{
    int other;      ///< a link that shares an atom with the row's
    float factor;   ///< A_ij
    int inTriangle; ///< whether a third link joins their other ends
};

enum { turnCapacity = 2048 };

/// A constraint that has turned further than lincs-warnangle in one step.
STRUCT(Turn)
{
    Int64 step;
    int from, to;
    float cosine;
    float previous, current, length; ///< nm: before the step, after it, and as it should be
};

END_KERNELS
