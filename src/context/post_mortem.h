#pragma once

#include "context/context.h"

namespace quadrille {

/// A run has stopped at a fault or an overflow. All its ranks throw this together, with the same message.
struct BlowUp : SimulationError {
    BlowUp(const std::string& message, Frame frame)
        : SimulationError("{}", message), structure(std::make_shared<Frame>(std::move(frame)))
    {
    }

    /// The step, and on the first rank the positions that it started from, which are finite. Domains that had
    /// no fault of their own may have run on, and the message then says how far.
    std::shared_ptr<const Frame> structure;
};

/// A run that has just thrown a SimulationError.
struct StoppedRun {
    Context& context;
    const Buffer<Float4>* velocities = nullptr;  ///< only dynamics has them
    bool wasStepping = false;                    ///< and so may have moved the atoms on
    std::optional<std::int64_t> firstCoarseStep; ///< as ListPlanner gives it
};

/// For the handler of that error, on every rank. Throws a fault or an overflow again as a BlowUp, which
/// names the atoms involved, and any other error as it is. The run can't go on afterwards.
[[noreturn]] void rethrowWithPostMortem(const StoppedRun& run);

} // namespace quadrille
