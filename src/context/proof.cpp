#include "context/proof.h"

#include "context/health.h"
#include "context/post_mortem.h"
#include "nbnxm/reference/sampling.h"

namespace quadrille {
namespace {

/// `forces` are from before those on virtual sites are spread.
void check(const ForceSample& sample, std::span<const Vec3> forces, const Context& context)
{
    for (size_t n = 0; n < sample.atoms.size(); ++n) {
        const Vec3 found = forces[sample.atoms[n]], expected = sample.forces[n];
        if (norm(found - expected) <= sample.tolerances[n]) continue;
        if (!std::isfinite(norm(expected))) continue; // the first step will blame the system
        throw DeviceError(
            "{} can't be trusted: it gives {} a force of ({:g}, {:g}, {:g}) kJ/mol/nm, but the host "
            "gives ({:g}, {:g}, {:g}). Its driver skips or miscompiles kernels. Update the driver, "
            "or choose another back end.",
            context.device.traits().name, context.input.topology.describe(sample.atoms[n]), found.x, found.y,
            found.z, expected.x, expected.y, expected.z);
    }
}

} // namespace

ForceSample sampleForces(const RunInput& input, const ForceKinds& kinds, const Frame& frame)
{
    // Each atom costs a pass over all the others, so a large system gets fewer.
    const int atomCount = input.topology.atomCount();
    ForceSample sample{frame, sampleAtoms(atomCount, std::clamp(10'000'000 / std::max(atomCount, 1), 8, 64)),
                       singlePrecisionRounding(frame).distance};
    sample.forces.resize(sample.atoms.size());
    sample.tolerances.resize(sample.atoms.size());
    ForceKinds rest;
    for (const ForceKind* kind : kinds) {
        if (!kind->isIn(input)) continue;
        if (kind->addToSample != nullptr)
            kind->addToSample(input, sample);
        else
            rest.push_back(kind);
    }
    if (rest.empty()) return sample;

    // The rounding errors of a mesh are shared out over all atoms, even where their forces cancel.
    const std::vector<Vec3> forces = forcesOnHost(input, rest, frame);
    double tolerance = 1e4 * sample.rounding;
    for (const Vec3 force : forces)
        tolerance = std::max(tolerance, 5e-4 * norm(force));
    for (size_t n = 0; n < sample.atoms.size(); ++n) {
        sample.forces[n] += forces[sample.atoms[n]];
        sample.tolerances[n] += tolerance;
    }
    return sample;
}

void prove(Context& context)
try {
    auto& [device, input, kinds, domain, particles, forces, pairs] = context;
    if (device.traits().backend == Backend::Host) return;
    const std::int64_t step = particles.status.read()[0].step;
    forces.prepare({step, step + 1});
    forces.place(particles);
    const Frame frame{step, input.settings.timeAt(step), input.start.box, domain.gather(particles.positions)};
    std::optional<ForceSample> sample;
    if (domain.ranks().isFirst()) sample.emplace(sampleForces(input, kinds, frame));
    // The kernels with and without energies are compiled apart, so both are tried.
    for (const bool energies : {false, true}) {
        forces.add(particles, {ListNeed::Search, energies});
        checkHealth(particles.status.read()[0], step, domain.topology(), domain.ranks());
        const std::vector<Vec3> found = domain.gatherWithCopies(particles.forces);
        if (sample) check(*sample, found, context);
    }
} catch (const SimulationError&) {
    rethrowWithPostMortem({context});
}

} // namespace quadrille
