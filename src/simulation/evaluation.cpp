#include "simulation/evaluation.h"

#include "context/health.h"
#include "context/observables.h"
#include "context/post_mortem.h"
#include "simulation/schedule.h"

namespace quadrille {

Report evaluate(Context& context, const Frame& frame, bool placesSites)
try {
    auto& [device, input, kinds, domain, particles, forces, pairs] = context;
    context.load(frame);
    pairs.setPlan(planForOneUse(input.settings.nonbonded, frame.box));
    pairs.followBox(frame.box);
    forces.prepare({frame.step, frame.step + 1, frame.time});
    forces.compute(
        particles,
        {.lists = ListNeed::Search, .energies = true, .keepsSites = !placesSites, .foreignEnergies = true});
    checkHealth(particles.status.read()[0], frame.step, domain.topology(), domain.ranks());

    const DueOutputs due = outputsAt(input.settings, frame.step);
    Report report{frame.step,
                  {.positions = due.positions, .forces = due.forces, .energies = true, .log = true},
                  observePotential(forces.energy(frame.box), input, frame),
                  Frame{frame.step, frame.time, frame.box}};
    if (due.positions) report.frame->positions = domain.gather(particles.positions);
    if (due.forces) report.frame->forces = domain.gather(particles.forces);
    return report;
} catch (const SimulationError&) {
    rethrowWithPostMortem({context});
}

} // namespace quadrille
