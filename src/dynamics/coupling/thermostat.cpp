#include "dynamics/coupling/thermostat.h"

#include "core/units.h"
#include "dynamics/coupling/random_stream.h"
#include "dynamics/kernels/verlet_thermostat.h"

#include <numbers>

namespace quadrille {
namespace {

Rescaling makeRescaling(double inflow, double decay, double swing = 0)
{
    return {static_cast<float>(inflow), static_cast<float>(decay), static_cast<float>(swing)};
}

/// Equation A7 of Bussi and others, multiplied through by K.
Rescaling drawRescaling(const TemperatureGroup& group, double halfKT, double period, RandomStream random)
{
    const double decay = group.couplingTime > 0 ? -std::expm1(-period / group.couplingTime) : 1;
    const double first = random.normal();
    const double others = random.chiSquared(group.degreesOfFreedom - 1);
    return makeRescaling(decay * halfKT * (first * first + others), decay,
                         2 * first * std::sqrt(decay * (1 - decay) * halfKT));
}

BathRule ruleOf(const ThermostatSettings& settings, double period)
{
    // GROMACS limits the factor of Berendsen's alone.
    const bool isLimited = settings.kind == ThermostatKind::Berendsen;
    return {.bathCount = static_cast<int>(settings.groups.size()),
            .interval = settings.interval,
            .isNoseHoover = settings.kind == ThermostatKind::NoseHoover,
            .chainLength = settings.chainLength,
            .period = static_cast<float>(period),
            .leastScale = isLimited ? 0.8F : 0,
            .greatestScale = isLimited ? 1.25F : std::numeric_limits<float>::max()};
}

/// A state has each group's whole chain in turn.
size_t placeInState(const BathRule& rule, size_t bath)
{
    return bath % rule.bathCount * rule.chainLength + bath / rule.bathCount;
}

} // namespace

Thermostat::Thermostat(Device& device, const RunSettings& settings)
    : settings_(settings), period_(settings.timeStep * settings.thermostat.interval),
      rule_(ruleOf(settings.thermostat, period_)),
      program_(device, isOnStep() ? "dynamics/kernels/verlet_thermostat.h" : "dynamics/kernels/thermostat.h"),
      forecast_(device, rule_.interval, isOnStep() ? 0 : 1, rule_.bathCount),
      baths_(device, size_t{1} * rule_.bathCount * rule_.chainLength), shown_(device, baths_.size())
{
}

double Thermostat::massOf(const TemperatureGroup& group) const
{
    if (!rule_.isNoseHoover || group.couplingTime <= 0) return 0;
    // Annealing leaves it alone.
    const double temperature = std::max(group.temperatureAt(settings_.timeAtStepZero), 0.0);
    return std::pow(group.couplingTime / (2 * std::numbers::pi), 2) * temperature;
}

Rescaling Thermostat::rescalingAt(std::int64_t step, int bath) const
{
    const ThermostatSettings& thermostat = settings_.thermostat;
    const TemperatureGroup& group = thermostat.groups[bath];
    if (group.couplingTime < 0 || group.degreesOfFreedom <= 0) return {};
    const double halfKT = boltzmann * group.temperatureAt(settings_.timeAt(step)) / 2;
    if (thermostat.kind == ThermostatKind::VelocityRescale)
        return drawRescaling(group, halfKT, period_, RandomStream(thermostat.seed, step, bath));

    // The other two answer in proportion to how far K is from its target.
    const double inertia =
        rule_.isNoseHoover ? massOf(group) * group.degreesOfFreedom * boltzmann / 2 : group.couplingTime;
    const double decay = inertia > 0 ? period_ / inertia : 0;
    return makeRescaling(decay * group.degreesOfFreedom * halfKT, decay,
                         rule_.isNoseHoover && isOnStep() && decay > 0 ? group.degreesOfFreedom : 0);
}

void Thermostat::prepare(std::int64_t first, std::int64_t end)
{
    forecast_.prepare(closesAt(first) ? first - 1 : first, end,
                      [&](std::int64_t step, int bath) { return rescalingAt(step, bath); });
}

void Thermostat::rescale(const Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics)
{
    program_.launch(NAMED(chooseScales), rule_.bathCount, rule_, forecast_.ring(), kinetics.tallies(), baths_,
                    particles.status);
    scale(particles, velocities, kinetics, baths_);
}

void Thermostat::rescaleOnStep(const Particles& particles, Buffer<Float4>& velocities, Buffer<Float4>& onStep,
                               const Kinetics& kinetics, bool closes, bool opens)
{
    program_.launch(NAMED(chooseScalesOnStep), rule_.bathCount, rule_, closes, opens, forecast_.ring(),
                    kinetics.tallies(), baths_, shown_, particles.status);
    if (closes) scale(particles, onStep, kinetics, shown_);
    scale(particles, velocities, kinetics, baths_);
}

void Thermostat::scale(const Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics,
                       const Buffer<Bath>& baths) const
{
    program_.launch(NAMED(scaleVelocities), particles.count(), static_cast<float>(settings_.timeStep),
                    kinetics.traits(), baths, particles.forces, velocities, particles.status);
}

double Thermostat::energy(std::int64_t step, std::span<const Bath> baths) const
{
    double energy = 0;
    for (int n = 0; n < std::ssize(baths); ++n) {
        const TemperatureGroup& group = settings_.thermostat.groups[n % rule_.bathCount];
        const double potential = static_cast<double>(baths[n].frictionIntegral) / FRICTION_INTEGRAL_SCALE *
                                 group.temperatureAt(settings_.timeAt(step));
        const double kinetic = massOf(group) * std::pow(double{baths[n].friction}, 2) / 2;
        energy += (n < rule_.bathCount ? group.degreesOfFreedom : 1) * boltzmann * (potential + kinetic) -
                  static_cast<double>(baths[n].heat) / TOTAL_SCALE;
    }
    return energy;
}

void Thermostat::save(CouplingState& state) const
{
    const std::vector<Bath> baths = baths_.read();
    state.heat = state.friction = state.frictionIntegral = std::vector<double>(baths.size());
    for (size_t n = 0; n < baths.size(); ++n) {
        const size_t place = placeInState(rule_, n);
        state.heat[place] = static_cast<double>(baths[n].heat) / TOTAL_SCALE;
        state.friction[place] = baths[n].friction;
        state.frictionIntegral[place] =
            static_cast<double>(baths[n].frictionIntegral) / FRICTION_INTEGRAL_SCALE;
    }
}

void Thermostat::resume(const CouplingState& state)
{
    std::vector<Bath> baths(baths_.size());
    for (size_t n = 0; n < baths.size(); ++n) {
        const auto own = [&](const std::vector<double>& values) {
            return values.empty() ? 0 : values.at(placeInState(rule_, n));
        };
        if (rule_.isNoseHoover)
            baths[n] = {.frictionIntegral =
                            std::llround(own(state.frictionIntegral) * FRICTION_INTEGRAL_SCALE),
                        .friction = static_cast<float>(own(state.friction))};
        else
            baths[n] = {.heat = std::llround(own(state.heat) * TOTAL_SCALE)};
    }
    baths_.write(baths);
}

} // namespace quadrille
