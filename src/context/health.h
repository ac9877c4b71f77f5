#pragma once

#include "comm/communicator.h"
#include "core/errors.h"
#include "core/topology.h"
#include "gpu_utils/kernels/status.h"

namespace quadrille {

/// The earliest fault that any rank's kernels have raised.
struct Fault {
    std::int64_t step = 0;
    int kind = noFault;
    int atom = noAtom; ///< its number in the whole system
    int rank = 0;
};

struct FaultError : SimulationError {
    FaultError(const Fault& found, const std::string& sentence)
        : SimulationError("The system blew up at step {}. {}", found.step, sentence), fault(found)
    {
    }

    Fault fault;
};

/// Throws FaultError after a fault, and DeviceError if the device has not reached `expectedStep`.
/// All ranks call it together, and all throw the same fault.
void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology,
                 const Communicator& ranks = {});

} // namespace quadrille
