// Distance and orientation restraints. docs/restraints.md gives their formulas.
#pragma once

#include "core/interactions.h"

namespace quadrille {

struct DistanceRestraintSettings {
    bool weighsEqually = false;   ///< disre-weighting: the pairs of a restraint share its force equally
    bool mixesViolations = false; ///< disre-mixed: the averaged one with the present one
    double forceConstant = 0;     ///< disre-fc, kJ/mol/nm^2
    double memory = 0;            ///< disre-tau, ps; 0 means no averaging over time
    int outputInterval = 0;       ///< nstdisreout
    /// Those of one restraint are adjacent, and share a set of parameters that no other has.
    InteractionList pairs{Interaction::DistanceRestraint};

    /// See `distanceHistoryName`. Zero without averaging.
    [[nodiscard]] int averageCount() const { return memory > 0 ? pairs.size() : 0; }
};

struct OrientationRestraintSettings {
    double forceConstant = 0;  ///< orire-fc, kJ/mol
    double memory = 0;         ///< orire-tau, ps; 0 means no averaging over time
    int outputInterval = 0;    ///< nstorireout
    std::vector<int> fitAtoms; ///< orire-fitgrp
    InteractionList pairs{Interaction::OrientationRestraint};

    [[nodiscard]] int averageCount() const { return memory > 0 ? 5 * pairs.size() : 0; }
};

/// In a ForceHistory: exp(-t/tau), for the time t since the averaging began, and then the averages. Those are
/// r^-3 of each pair, or the five numbers of each pair's orientation, as GROMACS's checkpoints have them.
inline constexpr const char *distanceHistoryName = "distance restraints",
                            *orientationHistoryName = "orientation restraints";

/// What a frame of the energy file holds for `gmx nmr`. Those that are not due are empty.
struct NmrSamples {
    std::vector<float> distances, inverseCubes;           ///< of each pair: r in nm, and the average of r^-3
    std::vector<float> orientations, presentOrientations; ///< the second only if the first are averages
    std::vector<float> orderTensors; ///< of each experiment: three eigenvalues, and then their vectors
};

} // namespace quadrille
