// How the atoms that move together are described to kernels.
#pragma once

#include "dynamics/kernels/time_step.h"
#include "gpu_utils/kernels/dialect.h"

BEGIN_KERNELS

/// Where each kind of group ends among the items of `leapFrog`. The slowest come first.
STRUCT(GroupRanges)
{
    int starsEnd, watersEnd, looseEnd;
    int linksEnd;  ///< of the network, whose step has been worked out already
    int stagedEnd; ///< its atoms, if they have yet to take that step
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
    LengthEnds ends;
};

/// One entry of a row of LINCS's matrix.
STRUCT(LinkCoupling)
{
    int other;      ///< a link that shares an atom with the row's
    float factor;   ///< A_ij
    int inTriangle; ///< whether a third link joins their other ends
};

/// A piece of a network is what one group of a GPU's threads solves: some atoms that it owns, and enough of
/// their surroundings. Its links and atoms are numbered within it, and each thread has one of either.
enum { mostCouplings = 8, mostLinksOfAtom = 6 };

STRUCT(PieceLink)
{
    Link link;                    ///< with the atoms' numbers in the piece
    int number;                   ///< in the network, if the piece owns its first atom; otherwise -1
    int triangles;                ///< a bit for each coupling
    float factors[mostCouplings]; ///< zero for those that it lacks
    short others[mostCouplings];
};

STRUCT(PieceAtom)
{
    int atom; ///< -1 for none
    short isOwned, linkCount;
    short links[mostLinksOfAtom]; ///< twice the link, and one more if this is its far end
};

/// The step of a network's atom, before it is taken.
STRUCT(StagedAtom)
{
    Float4 position, velocity;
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
