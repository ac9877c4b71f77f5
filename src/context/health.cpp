#include "context/health.h"

#include "dynamics/constraints/constraints.h"

namespace quadrille {
namespace {

std::string describeFault(const Status& status, const Topology& topology, bool isKnown)
{
    const std::string atom = isKnown ? topology.describe(status.faultyAtom) : "an atom";
    switch (status.fault) {
    case forceFault:
        if (!isKnown) return "A force, or a sum on the PME mesh, is too large or not a number.";
        return fmt::format("The force on {} is too large or not a number.", atom);
    case constraintFault: return fmt::format("The constraints on {} can't be met.", atom);
    case bondLengthFault:
        return fmt::format(
            "A bond of {} is beyond the end of its table, or the greatest length of its FENE potential.",
            atom);
    case boxFault: return "The pressure is so far from ref-p that the box would change by half at once.";
    case wallFault: return fmt::format("A wall has been crossed by {}. See wall-r-linpot.", atom);
    case escapeFault: return fmt::format("Under pbc = xy, {} has strayed too far along z.", atom);
    case virialFault: return "A term of the virial is too large or not a number.";
    default: return fmt::format("The motion of {} is too fast to follow.", atom);
    }
}

} // namespace

void checkHealth(const Status& status, std::int64_t expectedStep, const Topology& topology,
                 const Communicator& ranks)
{
    // A rank that has stopped at a fault soon causes others in its neighbours.
    constexpr double noStep = std::numeric_limits<double>::infinity();
    const double ownStep = status.faultCount != 0 ? static_cast<double>(stepOfFault(status)) : noStep;
    if (const double step = -ranks.maximumOf(-ownStep); step != noStep) {
        const auto witness = static_cast<int>(ranks.maximumOf(ownStep == step ? ranks.rank() : 0));
        // The share has no number for an atom of the pair halo.
        const bool isKnown = status.faultyAtom >= 0 && status.faultyAtom < topology.atomCount();
        const Fault own{static_cast<std::int64_t>(step), status.fault,
                        isKnown ? topology.globalNumber(status.faultyAtom) : noAtom, witness};
        throw FaultError(ranks.allGather(std::span(&own, 1))[witness],
                         ranks.broadcast(describeFault(status, topology, isKnown), witness));
    }
    if (status.step != expectedStep)
        throw DeviceError(
            "The device is at step {} when it should be at step {}: it accepts kernels but does "
            "not run them. Check its driver, or choose another back end.",
            status.step, expectedStep);
}

} // namespace quadrille
