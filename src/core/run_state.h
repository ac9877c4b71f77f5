// What a run needs, besides its input, to go on from between two steps.
#pragma once

#include "core/run_input.h"

#include <map>

namespace quadrille {

/// Whatever belongs to the whole run rather than to an atom. A vector that is not empty has an entry for each
/// temperature group; an empty one stands for zeros.
struct CouplingState {
    /// kJ/mol, as the step before measured it: m v (x) v / 2. If empty, it is measured from the velocities.
    std::vector<Tensor> halfStepKinetic;
    double halfStepByMassLambda = 0; ///< kJ/mol, the derivative of their sum
    std::vector<double> heat;        ///< kJ/mol that a rescaling thermostat has added; only the sum matters
    std::vector<double> friction;    ///< Nose-Hoover's v_xi, 1/ps
    std::vector<double> frictionIntegral; ///< Nose-Hoover's xi
    double barostatWork = 0;              ///< kJ/mol that a rescaling barostat has added
    Tensor boxVelocity;                   ///< Parrinello-Rahman's, nm/ps; a row for each box vector
    Tensor previousPressure;              ///< bar, of the step before, for Parrinello-Rahman
    /// Whether the velocities are those of the step itself, as files have them under md-vv.
    bool isOnStep = false;
};

/// What a run has seen of its atoms' motion, beyond what its input foretold. Its pair list is planned for
/// this.
struct SeenMotion {
    double temperature = 0;    ///< K, if it is higher than was expected
    double topSpeed = 0;       ///< nm/ps, of the fastest atom that is too fast for that temperature
    std::int64_t readStep = 0; ///< at which those two were measured
    bool isViolent = false;    ///< the atoms have outrun a plan, and have not yet calmed down

    // For lists that miss no pair on a GPU, where a list that goes stale costs the steps queued behind it.
    std::int64_t staleStep = 0;  ///< the last at which one did
    double recentStaleLists = 0; ///< their number, which fades with time
    int widenings = 0;           ///< how often that has been too high; each time widens the outer buffer

    bool operator==(const SeenMotion&) const = default;
};

/// What forces remember of earlier steps, under names of their own.
using ForceHistory = std::map<std::string, std::vector<double>>;

/// The run just before step `frame.step`.
struct RunState {
    Frame frame; ///< with positions and velocities
    CouplingState coupling;
    SeenMotion motion;
    ForceHistory forces;
};

} // namespace quadrille
