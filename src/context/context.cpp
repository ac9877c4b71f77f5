#include "context/context.h"

#include "core/errors.h"
#include "domdec/first_rank.h"

namespace quadrille {
namespace {

const RunInput& checked(const RunInput& input, const Frame& frame, const Communicator& ranks)
{
    // In nm. Out there, floats are further apart than atoms are.
    constexpr double farthest = 1e6;
    onFirst(ranks, [&] {
        for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
            const double speed = frame.velocities.empty() ? 0 : norm(frame.velocities[atom]);
            if (!(norm(frame.positions[atom]) < farthest && std::isfinite(speed)))
                throw InputError("The starting position or velocity of {} is too large or not a number.",
                                 input.topology.describe(atom));
        }
    });
    frame.box.check(input.settings.nonbonded.cutoff());
    return input;
}

} // namespace

Context::Context(Device& device, const RunInput& input, const Decomposition& decomposition, ForceKinds kinds,
                 const ForceLinks& links)
    : device(device), input(checked(input, input.start, decomposition.ranks)), kinds(std::move(kinds)),
      domain(device, input, decomposition), particles(device, domain.select(input.start)),
      forces({device, input, domain, links}, this->kinds), pairs(forces.first<Nonbonded>())
{
    forces.jump(particles);
}

void Context::load(const Frame& frame)
{
    checked(input, frame, domain.ranks());
    if (domain.ranks().isAlone()) {
        particles.overwrite(domain.select(frame));
    } else {
        domain.load(frame);
        particles = Particles(device, domain.select(frame));
        forces.adopt();
        pairs.halo()->noteMigration(frame.step);
    }
    forces.jump(particles);
}

void Context::migrate(std::int64_t step, std::span<Buffer<Float4>* const> carried)
{
    domain.migrate(particles, carried, pairs.halo()->work());
    forces.adopt();
    pairs.halo()->noteMigration(step);
}

} // namespace quadrille
