#include "dynamics/langevin.h"

#include "core/units.h"
#include "dynamics/kernels/langevin.h"

namespace quadrille {

Langevin::Langevin(Device& device, const RunSettings& settings, const Topology& share)
    : settings_(settings), program_(device, "dynamics/kernels/langevin.h"),
      forecast_(device, 1, 0, static_cast<int>(settings.thermostat.groups.size())), globalNumbers_(device, 0),
      saved_(device, 0)
{
    adopt(share);
}

void Langevin::adopt(const Topology& share)
{
    std::vector<int> numbers(share.atomCount());
    for (int atom = 0; atom < share.atomCount(); ++atom)
        numbers[atom] = share.globalNumber(atom);
    globalNumbers_.store(numbers);
    saved_.reset(numbers.size());
}

void Langevin::prepare(std::int64_t first, std::int64_t end)
{
    forecast_.prepare(first, end, [&](std::int64_t step, int bath) {
        const TemperatureGroup& group = settings_.thermostat.groups[bath];
        if (group.couplingTime <= 0) return Float2{};
        const double loss = -std::expm1(-settings_.timeStep / group.couplingTime);
        const double kT = boltzmann * group.temperatureAt(settings_.timeAt(step));
        return Float2{static_cast<float>(loss), static_cast<float>(std::sqrt(loss * (2 - loss) * kT))};
    });
}

void Langevin::advance(LeapFrog& leapFrog, Particles& particles, Buffer<Float4>& velocities,
                       Kinetics& kinetics, Stride stride, bool isOddStep)
{
    // A plain step gives the constrained velocities, and the virial. The real one starts from the same place.
    saved_.copyFrom(particles.positions);
    // Frozen axes are held only after the second, which would otherwise correct the same error again, and
    // twice over.
    Stride plain = stride;
    plain.leastCosine = recordsNoTurn;
    leapFrog.advance(particles, velocities, kinetics.totals(), plain,
                     {.isOddStep = isOddStep, .countsStep = false, .holdsAfter = false});
    program_.launch(NAMED(beginImpulse), particles.count(), settings_.thermostat.seed, kinetics.bathCount(),
                    forecast_.ring(), kinetics.traits(), globalNumbers_, saved_, particles.positions,
                    velocities, particles.forces, particles.status);
    stride.wantsVirial = 0;
    leapFrog.advance(particles, velocities, kinetics.totals(), stride,
                     {.isOddStep = isOddStep, .holdsBefore = false});
    program_.launch(NAMED(endImpulse), particles.count(), kinetics.traits(), saved_, velocities,
                    particles.status);
}

} // namespace quadrille
