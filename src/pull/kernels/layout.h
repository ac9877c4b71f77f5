// What the kernels of the pull code and their host share. Lengths are in nm, and angles in radians.
#pragma once

#include "gpu_utils/kernels/forecast.h"
#include "gpu_utils/kernels/ledger_layout.h"

BEGIN_KERNELS

/// How a group's centre follows from its atoms.
enum {
    plainCentre,   ///< of one atom, or of none
    nearestCentre, ///< of the atoms' images that are nearest to an anchor
    cosineCentre,  ///< of a slab, along one axis: Engin et al., J. Phys. Chem. B 114, 11093 (2010)
    cylinderCentre ///< of the atoms near the axis of one coordinate
};

/// The groups are those of the input, and then one for each cylinder.
STRUCT(GroupPlan)
{
    int kind;
    int pbcAtom; ///< in the whole system
    int axes;    ///< along which its centre matters
    int firstUse,
        endUse;     ///< among the uses, each of which is a coordinate times `mostGroups` plus a place in it
    int coordinate; ///< of a cylinder
    int wholeGroup; ///< that a cylinder is cut from
    float inverseMass; ///< 1/u, by which a constraint moves the centre; zero if it is fixed
};

/// An atom's part in a group.
STRUCT(Member)
{
    int atom, group;
    float share; ///< of the group's weighted mass
};

/// One item sums so many members of a group. They are few, as a thread is slow beside the pair forces.
enum { membersInChunk = 4 };

/// A position is kept in two parts, so that the small one has all the precision of a float.
STRUCT(Centre)
{
    Float4 anchor, offset;
    Float4 velocity; ///< nm/ps, with the inverse mass in w; for constraints only
    /// For cosine weights, what the cosine and the sine of an atom are multiplied by. For a cylinder, its
    /// axis, and in w the inverse of its weight.
    Float4 shape;
    Float4 lean;  ///< of a cylinder: what its rim adds to the gradient by the pulled group
    Float4 force; ///< on the centre; for a constraint, its impulse times dt
};

// These follow PullType and PullGeometry.
enum { umbrellaPull, constraintPull, constantPull, flatBottomPull, flatBottomHighPull, externalPull };
enum {
    distanceGeometry,
    directionGeometry,
    cylinderGeometry,
    periodicGeometry,
    relativeGeometry,
    angleGeometry,
    dihedralGeometry,
    axisGeometry,
    transformationGeometry
};

enum { mostVectors = 3, mostGroups = 2 * mostVectors };

STRUCT(CoordinatePlan)
{
    Float4 origin, direction;
    int type, geometry, axes, vectorCount;
    int groups[mostGroups];
    int firstOperation, operationCount; ///< of a transformation
    float forceConstant, growth;        ///< in state A, and what it gains on the way to B
};

/// A coordinate's vectors, and the gradient of its value by each.
STRUCT(Measurement)
{
    Float4 vectors[mostVectors], gradients[mostVectors];
};

/// A vector, or an atom of a group, may come this close to half of the box. Beyond, it is about to jump to
/// another image. It is GROMACS's margin.
#define NEAR_HALF_BOX 0.98F

/// A group with more than this share of its mass so near to jumping has no centre to speak of.
#define MOST_MASS_AT_RIM 0.01F

enum {
    noTrouble,
    vectorTooLong,
    valueNotFinite,
    slopeNotFinite,
    constraintUnmet,
    groupTouchesImage,
    groupTooWide,
    groupWithoutWeight
};

/// The first that a coordinate or a group has met. The steps go on, but the host looks before it writes
/// anything.
STRUCT(Trouble)
{
    Int64 step;
    int kind, place;
    float size, limit;
};

FUNCTION void noteTrouble(GLOBAL Trouble* trouble, Int64 step, int kind, int place, float size, float limit)
{
    const Trouble now = {step, kind, place, size, limit};
    if (trouble->kind == noTrouble || (trouble->kind == groupTouchesImage && kind != groupTouchesImage))
        *trouble = now;
}

/// A coordinate's record in the journal. It ends after the force unless pullx.xvg needs the rest.
enum {
    recordedValue,
    recordedForce,
    recordedVectors,
    recordedCentres = recordedVectors + 3 * mostVectors,
    wholeRecord = recordedCentres + 3 * mostGroups
};

/// The journal is a ring of rows, each with a record of every coordinate.
STRUCT(JournalShape)
{
    int interval, rowCount, rowWidth, recordWidth;
};

FUNCTION int journalRecord(JournalShape shape, Int64 step, int coordinate)
{
    return ledgerRow(step, shape.interval, shape.rowCount) * shape.rowWidth + coordinate * shape.recordWidth;
}

/// The virial of a pull along a fixed direction is not symmetric, so its torque takes three more slots.
enum {
    pullEnergySlot,
    pullSlopeSlot,
    pullVirialSlot,
    pullTorqueSlot = pullVirialSlot + symmetricTensorSlots,
    pullSlotCount = pullTorqueSlot + 3
};

STRUCT(PullTask)
{
    int coordinateCount, groupCount;
    int wantsEnergies;    ///< on the first rank only, as all compute the same
    int followsCentres;   ///< each step's centres are the anchors of the next
    float inverseRadius2; ///< of the cylinders
    JournalShape journal;
};

/// A row of the forecast has each coordinate's reference value, and then the time.
FUNCTION GLOBAL const float* referencesAt(GLOBAL const float* forecast, int coordinateCount, Int64 step)
{
    const int first = forecastRow(step, 1) * (coordinateCount + 1);
    return forecast + first;
}

/// The components along a set of axes.
FUNCTION Float3 partAlong(int axes, Float3 v)
{
    return makeFloat3(axes & 1 ? v.x : 0, axes & 2 ? v.y : 0, axes & 4 ? v.z : 0);
}

END_KERNELS
