#include "dynamics/thermostat.h"

#include "core/units.h"
#include "dynamics/kernels/thermostat.h"
#include "dynamics/random_stream.h"

namespace quadrille {
namespace {

/// Equation A7 of the paper, multiplied through by K.
Rescaling drawRescaling(const TemperatureGroup& group, double period, RandomStream random)
{
    if (group.couplingTime < 0 || group.degreesOfFreedom <= 0) return {};
    const double decay = group.couplingTime > 0 ? -std::expm1(-period / group.couplingTime) : 1;
    const double halfKT = boltzmann * group.temperature / 2;
    const double first = random.normal();
    const double others = random.chiSquared(group.degreesOfFreedom - 1);
    return {.inflow = static_cast<float>(decay * halfKT * (first * first + others)),
            .decay = static_cast<float>(decay),
            .swing = static_cast<float>(2 * first * std::sqrt(decay * (1 - decay) * halfKT))};
}

} // namespace

Thermostat::Thermostat(Device& device, const RunSettings& settings)
    : settings_(settings.thermostat), period_(settings.timeStep * settings_.interval),
      program_(device, "dynamics/kernels/thermostat.h"), groupOfAtom_(device, 0),
      rescalings_(device, lookAhead * settings_.groups.size()), scales_(device, settings_.groups.size())
{
}

void Thermostat::adopt(const Topology& share)
{
    std::vector<int> groups(settings_.groupOfAtom.empty() ? 0 : share.atomCount());
    for (int atom = 0; atom < std::ssize(groups); ++atom)
        groups[atom] = settings_.groupOfAtom[share.globalNumber(atom)];
    groupOfAtom_.store(groups);
}

void Thermostat::prepare(std::int64_t first, std::int64_t end)
{
    assert(end - first <= lookAhead);
    if (end <= preparedUntil_) return;
    std::int64_t step = first;
    while (!actsAt(step))
        ++step;
    const int groupCount = static_cast<int>(settings_.groups.size());
    std::vector<Rescaling> ring(rescalings_.size());
    for (int n = 0; n < lookAhead; ++n, step += settings_.interval)
        for (int group = 0; group < groupCount; ++group)
            ring[step / settings_.interval % lookAhead * groupCount + group] =
                drawRescaling(settings_.groups[group], period_, RandomStream(settings_.seed, step, group));
    rescalings_.write(ring);
    preparedUntil_ = step;
}

void Thermostat::rescale(const Particles& particles, Buffer<Float4>& velocities, Kinetics& kinetics)
{
    const int groupCount = static_cast<int>(settings_.groups.size());
    program_.launch(NAMED(chooseScales), groupCount, groupCount, settings_.interval, lookAhead, rescalings_,
                    kinetics.tallies(), scales_, kinetics.totals().buffer(), particles.status);
    program_.launch(NAMED(scaleVelocities), particles.count(), groupOfAtom_, !settings_.groupOfAtom.empty(),
                    scales_, velocities, particles.status);
}

} // namespace quadrille
