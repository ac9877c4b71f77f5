#pragma once

#include "core/energies.h"
#include "core/run_input.h"
#include "dynamics/constraints/constraint_warning.h"
#include "forces/bias_report.h"

#include <functional>
#include <optional>

namespace quadrille {

/// The outputs that a step is due for, on GROMACS's schedule.
struct DueOutputs {
    bool positions = false, velocities = false, forces = false; ///< for the .trr
    bool compressed = false;                                    ///< positions for the .xtc
    bool energies = false; ///< for the .edr: every nstenergy steps, and the last
    bool log = false;      ///< every nstlog steps, the first and the last
    bool averages = false; ///< every nstcalcenergy steps: these energies, and no others, enter averages
    bool exchange = false; ///< replicas may be exchanged after it, by its energies
    bool last = false;     ///< the run's last step, whose frame has positions and velocities
};

/// What a step of dynamics, a frame of a rerun or a step of a minimisation gave.
struct Report {
    std::int64_t step = 0;
    DueOutputs due;
    std::optional<Energies> energies; ///< if due for `energies`, `log` or `averages`
    std::optional<Frame> frame;       ///< with what the others need, on the first rank; in any periodic image
    std::function<std::vector<Vec3>()> compressed; ///< the positions for the .xtc, which any thread may fetch
    std::string listNote; ///< for the log, once: the atoms have outrun the plan of the pair list
    std::vector<ConstraintWarning> constraintWarnings; ///< since the last report, on the first rank
    /// The energies of the steps that were passed since the last report: see Simulation::runAhead. They take
    /// the host some time, and may be had until the simulation ends or resumes.
    std::function<std::vector<Energies>()> passedAverages;
    BiasReport biases;
};

} // namespace quadrille
