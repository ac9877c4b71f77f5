// Sorts atoms by how they are constrained, which decides the kernel that moves them.
#pragma once

#include "core/topology.h"
#include "dynamics/kernels/time_step.h"

namespace quadrille {

struct DistanceConstraint {
    int from = 0, to = 0;
    double length = 0; ///< nm
    LengthEnds ends{};
};

struct RigidWater {
    std::array<int, 3> atoms{};        ///< O, H, H
    double ohLength = 0, hhLength = 0; ///< nm
};

/// Every home atom that can move is in just one of these.
struct ConstraintGroups {
    /// Throws InputError for constraints that can't be solved, and UnsupportedError for a SETTLE whose atoms
    /// have further constraints.
    explicit ConstraintGroups(const Topology& topology, double bondedLambda = 0);

    std::vector<int> looseAtoms;
    std::vector<RigidWater> waters;
    std::vector<RigidWater> pinnedWaters;               ///< with one or two atoms that are wholly frozen
    std::vector<std::vector<DistanceConstraint>> stars; ///< up to three, from one atom to ones with no more
    std::vector<DistanceConstraint> network;            ///< all other constraints
};

/// The nth of a list of constraints.
DistanceConstraint constraintAt(const InteractionList& list, int n, double bondedLambda);

/// For each atom, the indices of the constraints that it is in, ascending.
std::vector<std::vector<int>> constraintsByAtom(int atomCount,
                                                std::span<const DistanceConstraint> constraints);

/// The atom at the other end of a constraint.
inline int partnerIn(const DistanceConstraint& constraint, int atom)
{
    return constraint.from == atom ? constraint.to : constraint.from;
}

} // namespace quadrille
