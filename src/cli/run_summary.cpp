#include "cli/run_summary.h"

#include <fmt/format.h>

namespace quadrille::cli {

std::string describeRun(const RunInput& input, const ListPlan& plan, const DeviceTraits& device)
{
    if (input.settings.integrator == IntegratorKind::SteepestDescent)
        return fmt::format("System: {}, {} atoms\nSteepest Descents:\n   Tolerance (Fmax)   = {:12.5e}\n   "
                           "Number of steps    = {:12}\n",
                           input.topology.title, input.topology.atomCount(),
                           input.settings.minimiser.forceTolerance, input.settings.stepCount);
    const std::string pruning =
        plan.missesNoPair ? "whenever needed,  " : fmt::format("every   {:4} steps", plan.pruneInterval);
    return fmt::format(
        "System: {}, {} atoms, time step {:g} ps\n"
        "Pair list: cut-off {:.3f} nm, clusters of {} atoms\n"
        "  searched every {:4} steps to {:.3f} nm\n"
        "  pruned {} to {:.3f} nm\n{}",
        input.topology.title, input.topology.atomCount(), input.settings.timeStep,
        input.settings.nonbonded.cutoff(), device.clusterSize, plan.searchInterval, plan.outerRadius, pruning,
        plan.innerRadius,
        device.reproducible ? "Reproducible: no pair is missed, and each is rounded by itself.\n" : "");
}

} // namespace quadrille::cli
