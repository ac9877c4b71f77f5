// What a run needs, besides its input, to go on from between two steps.
#pragma once

#include "core/run_input.h"

namespace quadrille {

/// Whatever belongs to the whole run rather than to an atom. A vector that is not empty has an entry for each
/// temperature group; an empty one stands for zeros.
struct CouplingState {
    /// kJ/mol, as the step before measured it: m v (x) v / 2. If empty, it is measured from the velocities.
    std::vector<Tensor> halfStepKinetic;
    std::vector<double> heat;     ///< kJ/mol that a rescaling thermostat has added; only the sum matters
    std::vector<double> friction; ///< Nose-Hoover's v_xi, 1/ps
    std::vector<double> frictionIntegral; ///< Nose-Hoover's xi
    double barostatWork = 0;              ///< kJ/mol that a rescaling barostat has added
    Tensor boxVelocity;                   ///< Parrinello-Rahman's, nm/ps; a row for each box vector
    Tensor previousPressure;              ///< bar, of the step before, for Parrinello-Rahman
};

/// The run just before step `frame.step`.
struct RunState {
    Frame frame; ///< with positions and velocities
    CouplingState coupling;
};

} // namespace quadrille
