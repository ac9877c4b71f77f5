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
    case boxFault: return "the pressure is so far from ref-p that the box would change by half at once";
    default: return fmt::format("{} moves too fast", atom);
    }
}

} // namespace

void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology,
                 const Communicator& ranks)
{
    // A rank that has stopped at a fault soon causes others in its neighbours.
    constexpr double never = std::numeric_limits<double>::infinity();
    const double ownStep = status.faultCount != 0 ? static_cast<double>(stepOfFault(status)) : never;
    if (const double step = -ranks.maximumOf(-ownStep); step != never) {
        const auto witness = static_cast<int>(ranks.maximumOf(ownStep == step ? ranks.rank() : 0));
        throw SimulationError(
            "The system blew up at step {}: {}. Look for overlapping atoms and errors in the "
            "topology, minimise the energy first, or shorten dt.",
            static_cast<std::int64_t>(step), ranks.broadcast(describeFault(status, topology), witness));
    }
    if (status.step != expectedStep)
        throw DeviceError(
            "The device is at step {} when it should be at step {}: it accepts kernels but does "
            "not run them. Check its driver, or choose another back end.",
            status.step, expectedStep);
}

} // namespace quadrille
