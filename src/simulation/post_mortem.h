#pragma once

#include "simulation/forces.h"

namespace quadrille {

/// Only steps move the atoms. Those that are being evaluated, in a rerun or a minimisation, have no
/// velocities.
enum class Activity { Starting, Stepping, Evaluating };

/// A run that has just thrown a SimulationError.
struct StoppedRun {
    Activity activity;
    const RunInput& input;
    const Domain& domain;
    Particles& particles;
    const Buffer<Float4>& velocities;
    Forces& forces;
    std::optional<std::int64_t> firstCoarseStep; ///< as ListPlanner gives it
};

/// For the handler of that error, on every rank. Throws a fault or an overflow again as a BlowUp, which
/// names the atoms involved, and any other error as it is. The run can't go on afterwards.
[[noreturn]] void rethrowWithPostMortem(const StoppedRun& run);

} // namespace quadrille
