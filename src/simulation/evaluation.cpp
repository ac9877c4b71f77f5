#include "simulation/evaluation.h"

#include "context/health.h"
#include "context/observables.h"
#include "context/post_mortem.h"
#include "external/externals.h"
#include "simulation/schedule.h"

namespace quadrille {

namespace {

/// Once the context has loaded the frame.
Energies computeFrame(Context& context, const Frame& frame, bool placesSites)
{
    auto& [device, input, kinds, domain, particles, forces, pairs] = context;
    pairs.setPlan(planForOneUse(input.settings.nonbonded, frame.box));
    pairs.followBox(frame.box);
    forces.prepare({frame.step, frame.step + 1, frame.time});
    forces.place(particles, /*keepsSites=*/!placesSites);
    forces.add(particles, {.lists = ListNeed::Search, .energies = true, .foreignEnergies = true});
    addExternalForces(forces, particles, frame.step, frame.time);
    forces.spread(particles, /*wantsVirial=*/true);
    checkHealth(particles.status.read()[0], frame.step, domain.topology(), domain.ranks());
    return observePotential(forces.energy(frame.box), input, frame);
}

} // namespace

Report evaluate(Context& context, const Frame& frame, bool placesSites)
try {
    auto& [device, input, kinds, domain, particles, forces, pairs] = context;
    context.load(frame);
    const DueOutputs due = outputsAt(input.settings, frame.step);
    Report report{frame.step,
                  {.positions = due.positions, .forces = due.forces, .energies = true, .log = true},
                  computeFrame(context, frame, placesSites),
                  Frame{frame.step, frame.time, frame.box}};
    report.biases = forces.digest({frame.step, frame.step + 1, frame.time}, report.energies);
    if (due.positions) report.frame->positions = domain.gather(particles.positions);
    if (due.forces) report.frame->forces = domain.gather(particles.forces);
    return report;
} catch (const SimulationError&) {
    rethrowWithPostMortem({context});
}

Evaluation evaluate(Context& context, const RunState& state)
try {
    context.load(state.frame);
    context.forces.resume(state.forces);
    return {computeFrame(context, state.frame, /*placesSites=*/true),
            context.domain.gather(context.particles.forces)};
} catch (const SimulationError&) {
    rethrowWithPostMortem({context});
}

double Evaluator::potentialOf(const Frame& frame)
{
    Particles& particles = context_.particles;
    const Box& usual = context_.input.start.box;
    const bool isUsual = std::abs(frame.box.volume() / usual.volume() - 1) < 0.2;
    const bool isLoneGpu =
        context_.device.traits().backend != Backend::Host && context_.domain.ranks().isAlone();
    context_.load(frame);
    context_.forces.prepare({frame.step, frame.step + 1, frame.time});
    Status status{.fault = fullListFault};
    if (hasRoom_ && isUsual && isLoneGpu) {
        recordings_.replay("", [&] {
            context_.forces.compute(particles,
                                    {.lists = ListNeed::Search, .energies = true, .keepsRoom = true});
        });
        status = particles.status.read()[0];
        if (status.fault == fullListFault) context_.load(frame);
    }
    if (status.fault == fullListFault) {
        const Box& ofGrid = isUsual ? usual : frame.box;
        context_.pairs.setPlan(planForOneUse(context_.input.settings.nonbonded, ofGrid));
        context_.pairs.followBox(ofGrid);
        context_.forces.compute(particles, {.lists = ListNeed::Search, .energies = true});
        status = particles.status.read()[0];
        hasRoom_ = isUsual;
    }
    checkHealth(status, frame.step, context_.domain.topology(), context_.domain.ranks());
    addExternalForces(context_.forces, particles, frame.step, frame.time);
    return context_.forces.energy(frame.box).total();
}

} // namespace quadrille
