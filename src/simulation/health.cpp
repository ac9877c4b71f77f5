#include "simulation/health.h"

#include "core/errors.h"
#include "dynamics/leap_frog.h"

namespace quadrille {
namespace {

std::string describeFault(const Status& status, const Topology& topology)
{
    const bool isKnown = status.faultyAtom >= 0 && status.faultyAtom < topology.atomCount();
    const std::string atom = isKnown ? topology.describe(status.faultyAtom) : "an atom";
    switch (status.fault) {
    case forceFault: return fmt::format("the force on {} is too large or not a number", atom);
    case constraintFault: return fmt::format("the constraints on {} can't be met", atom);
    default: return fmt::format("{} moves too fast", atom);
    }
}

} // namespace

void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology)
{
    if (status.faultCount != 0)
        throw SimulationError(
            "The system blew up at step {}: {}. Look for overlapping atoms and errors in the "
            "topology, minimise the energy first, or shorten dt.",
            stepOfFault(status), describeFault(status, topology));
    if (status.step != expectedStep)
        throw DeviceError(
            "The device is at step {} when it should be at step {}: it accepts kernels but does "
            "not run them. Check its driver, or choose another back end.",
            status.step, expectedStep);
}

} // namespace quadrille
