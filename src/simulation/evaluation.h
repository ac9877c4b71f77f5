#pragma once

#include "context/context.h"
#include "context/report.h"

namespace quadrille {

/// For a rerun: the potential energies of a frame that every rank has, and its positions and forces if its
/// step is due for them. Throws a BlowUp if atoms overlap.
Report evaluate(Context& context, const Frame& frame, bool placesSites);

struct Evaluation {
    Energies energies;        ///< the potential's
    std::vector<Vec3> forces; ///< on the first rank
};

/// The same for a simulation's state, with the biases and averages that it has, on a context of its own.
Evaluation evaluate(Context& context, const RunState& state);

/// Evaluates one configuration of a liquid after another. Their lists are much alike, so a GPU that is alone
/// replays one recording, and the host waits only for the result. All ranks make each call together.
class Evaluator {
public:
    /// The device and the input must outlive it.
    Evaluator(Device& device, const RunInput& input, const Decomposition& decomposition,
              const ForceLinks& links = {})
        : context_(device, input, decomposition, allForces(), links)
    {
    }

    /// In kJ/mol. It depends on no earlier frame. Throws SimulationError if atoms overlap.
    double potentialOf(const Frame& frame);

private:
    Context context_;
    Recordings recordings_{context_.device};
    bool hasRoom_ = false; ///< the lists have been sized for the input's box
};

} // namespace quadrille
