// The options of distance and orientation restraints.
#pragma once

#include <vector>

namespace quadrille {

struct DistanceRestraintSettings {
    bool weighsEqually = false;   ///< disre-weighting: the pairs of a restraint share its force equally
    bool mixesViolations = false; ///< disre-mixed: the averaged one with the present one
    double forceConstant = 0;     ///< disre-fc, kJ/mol/nm^2
    double memory = 0;            ///< disre-tau, ps; 0 means no averaging over time
    int outputInterval = 0;       ///< nstdisreout
};

struct OrientationRestraintSettings {
    double forceConstant = 0;  ///< orire-fc, kJ/mol
    double memory = 0;         ///< orire-tau, ps; 0 means no averaging over time
    int outputInterval = 0;    ///< nstorireout
    std::vector<int> fitAtoms; ///< orire-fitgrp
};

} // namespace quadrille
