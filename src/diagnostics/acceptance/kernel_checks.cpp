// Whether the kernels compile, are right, and can be timed.
#include "core/stopwatch.h"
#include "diagnostics/acceptance/checks.h"
#include "diagnostics/acceptance/trial.h"
#include "diagnostics/pairs_alone.h"
#include "systems/systems.h"

namespace quadrille::acceptance {

using enum Outcome;

Finding checkCompilation(Device& device, Workload workload)
{
    const Stopwatch watch;
    device.kernelTimes().reset();
    RunInput polymer = makePolyCh2(workload.polymerAtoms);
    polymer.settings.stepCount = -1;
    for (const RunInput& input : {trialSystem(workload.waterAtoms), polymer})
        Trial(device, input).run(couplingInterval + 2);
    const auto count = std::ranges::count_if(device.kernelTimes().byName(),
                                             [](const auto& kernel) { return kernel.second.launches > 0; });
    return Finding::of(Pass, "{} kernels and the mesh's transforms were built and run in {:.1f} s.", count,
                       watch.seconds());
}

Finding checkAccuracy(Device& device, std::span<const Verification> systems)
{
    double worst = 0;
    for (const Verification& system : systems) {
        const Accuracy accuracy = system.check(device);
        if (!accuracy.passed())
            return Finding::of(Fail, "In {}: {}", system.topology().title, accuracy.failure);
        for (const Deviation& found :
             {accuracy.force, accuracy.lennardJones, accuracy.coulomb, accuracy.virial})
            if (found.limit > 0) worst = std::max(worst, found.error / found.limit);
    }
    Finding finding =
        Finding::of(Pass, "In {} systems, the worst error against double precision is {:.0f}% of its limit.",
                    systems.size(), 100 * worst);
    finding.measured = {{"share_of_limit", worst}};
    return finding;
}

Finding checkTimers(Device& device, Workload workload)
{
    const RunInput input = trialSystem(workload.waterAtoms);
    const double radius = 1.1 * input.settings.nonbonded.cutoff();
    PairsAlone context(device, input, radius, radius);
    computePairForces(context, /*energies=*/false);

    // Kernels on one stream can't take longer than the wait for them. They take far less only if the host is
    // held up, which it won't be every time.
    constexpr double leastShare = 0.25, mostShare = 1.25;
    constexpr int leastAttempts = 5, launchCount = 4; // a GPU times the first four
    constexpr double patience = 2;                    // s
    const Stopwatch trying;
    double share = 0;
    for (int attempt = 0; attempt < leastAttempts || (trying.seconds() < patience && share < leastShare);
         ++attempt) {
        device.kernelTimes().reset();
        const Stopwatch watch;
        for (int launch = 0; launch < launchCount; ++launch)
            context.forces.add(context.particles, {.isNeedKnown = true});
        device.wait();
        const double wallSeconds = watch.seconds();

        double seconds = 0;
        for (const auto& [name, time] : device.kernelTimes().byName()) {
            if (time.launches > 0 && (time.timedLaunches == 0 || !(time.timedSeconds >= 0)))
                return Finding::of(Fail, "The driver gives no valid time for the kernel {}.", name);
            seconds += time.seconds();
        }
        share = std::max(share, seconds / wallSeconds);
    }
    return Finding::of(leastShare <= share && share <= mostShare ? Pass : Fail,
                       "The pair kernels' timers show {:.0f}% of the time on the host's clock, where {:.0f}% "
                       "to {:.0f}% is right.",
                       100 * share, 100 * leastShare, 100 * mostShare);
}

} // namespace quadrille::acceptance
