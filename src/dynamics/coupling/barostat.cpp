#include "dynamics/coupling/barostat.h"

#include "core/units.h"
#include "dynamics/coupling/random_stream.h"
#include "dynamics/kernels/barostat.h"

#include <numbers>

namespace quadrille {
namespace {

Box proportionsOf(const Box& box, bool semiIsotropic)
{
    const Vec3 c{box.c.x, box.c.y, semiIsotropic ? box.a.x : box.c.z};
    return {(1 / box.a.x) * box.a, (1 / box.a.x) * box.b, (1 / box.a.x) * c};
}

/// To 20 bits, which the rounding of a box to floats leaves as they are.
Vec3 coarsened(Vec3 v)
{
    constexpr int bits = 20;
    for (int axis = 0; axis < 3; ++axis) {
        int exponent = 0;
        const double fraction = std::frexp(v[axis], &exponent);
        v[axis] = std::ldexp(std::rint(std::ldexp(fraction, bits)), exponent - bits);
    }
    return v;
}

/// It is the same for every box of a run, so that one that was continued rounds its boxes as one that never
/// stopped. That is the input's, unless a checkpoint has brought a box of another shape.
Box shapeOf(const BarostatSettings& settings, const Box& box)
{
    const Box given = proportionsOf(settings.shape, settings.isSemiIsotropic());
    const Box exact = proportionsOf(box, settings.isSemiIsotropic());
    const Box actual{exact.a, coarsened(exact.b), coarsened(exact.c)};
    constexpr double rounding = 3e-6;
    const double difference = norm(given.b - actual.b) + norm(given.c - actual.c);
    return difference < rounding * (norm(actual.b) + norm(actual.c)) ? given : actual;
}

/// Parrinello-Rahman's inverse mass along each axis, times the box's greatest height, in 1/(bar ps^2).
Vec3 mobilityOf(const BarostatSettings& settings)
{
    return std::pow(2 * std::numbers::pi / settings.couplingTime, 2) / 3 * settings.compressibility;
}

BarostatRule ruleOf(const RunSettings& run)
{
    const BarostatSettings& settings = run.barostat;
    const bool hasMass = settings.kind == BarostatKind::ParrinelloRahman;
    const double period = run.timeStep * settings.interval;
    return {.pressure = toFloat4(settings.pressure),
            .response = toFloat4(hasMass ? period * mobilityOf(settings)
                                         : period / (3 * settings.couplingTime) * settings.compressibility),
            .kind = hasMass                                    ? parrinelloRahmanRule
                    : settings.kind == BarostatKind::Berendsen ? berendsenRule
                                                               : cellRescaleRule,
            .isSemiIsotropic = settings.isSemiIsotropic(),
            .interval = settings.interval,
            .bathCount = static_cast<int>(run.thermostat.groups.size()),
            .period = static_cast<float>(period),
            .barPerPressureUnit = static_cast<float>(barPerPressureUnit)};
}

/// The rate of change of each box vector, in nm/ps.
Tensor boxVelocityOf(const BarostatState& state, const Box& box, bool semiIsotropic)
{
    const double rate = state.growth.x / box.a.x;
    Tensor velocity{{Vec3{state.growth.x, 0, 0}, rate * box.b, rate * box.c}};
    if (semiIsotropic) velocity[2].z = state.growth.z;
    return velocity;
}

} // namespace

Barostat::Barostat(Device& device, const RunSettings& settings, const Box& box, double uniformVirial)
    : settings_(settings), rule_(ruleOf(settings)), program_(device, "dynamics/kernels/barostat.h"),
      noises_(device, rule_.interval, hasMass() ? 1 : 0, 1), state_(device, 1)
{
    rule_.virialTimesVolume = static_cast<float>(uniformVirial);
    resume({.boxVelocity = settings.barostat.startingVelocity}, box);
}

/// Equations 5 and 9 of Bernetti and Bussi. The logarithm of a length that n axes share has a variance of
/// 2 kT response / (n V).
Float2 Barostat::noiseAt(std::int64_t step) const
{
    const BarostatSettings& own = settings_.barostat;
    const double temperature = own.temperature >= 0
                                   ? own.temperature
                                   : settings_.thermostat.groups[0].temperatureAt(settings_.timeAt(step));
    constexpr int subject = -1; // the others are temperature groups
    RandomStream random(settings_.thermostat.seed, step, subject);
    const auto draw = [&](double response, int axisCount) {
        const double kT = boltzmann * std::max(temperature, 0.0) * barPerPressureUnit;
        return static_cast<float>(std::sqrt(2 * kT * response / axisCount) * random.normal());
    };
    const float inPlane = draw(rule_.response.x, own.isSemiIsotropic() ? 2 : 3);
    return {inPlane, own.isSemiIsotropic() ? draw(rule_.response.z, 1) : inPlane};
}

void Barostat::prepare(std::int64_t first, std::int64_t end)
{
    if (rule_.kind == cellRescaleRule)
        noises_.prepare(first, end, [&](std::int64_t step, int /*column*/) { return noiseAt(step); });
}

void Barostat::beginMove(Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics)
{
    if (!hasMass()) return;
    program_.launch(NAMED(accelerateBox), 1, rule_, particles.box, state_, particles.status);
    program_.launch(NAMED(strainAtoms), particles.count(), false, true, true, state_, kinetics.traits(),
                    particles.positions, velocities, particles.status);
}

void Barostat::finishStep(Particles& particles, Buffer<Float4>& velocities, const Kinetics& kinetics,
                          bool samples, bool moves)
{
    program_.launch(NAMED(driveBox), 1, rule_, samples, moves, noises_.ring(), kinetics.tallies(),
                    particles.box, state_, particles.status);
    if (moves)
        program_.launch(NAMED(strainAtoms), particles.count(), true, rule_.kind == cellRescaleRule, false,
                        state_, kinetics.traits(), particles.positions, velocities, particles.status);
}

BoxMotion Barostat::motion(const Particles& particles, std::int64_t step, const Readings& readings) const
{
    const BarostatSettings& own = settings_.barostat;
    const BarostatState state = readings.of(state_).front();
    const Box now = toBox(readings.of(particles.box).front()), last = toBox(state.lastBox);
    BoxMotion motion{.box = movesAt(step) ? last : now};
    if (!hasMass()) {
        motion.energy = -static_cast<double>(state.work) / TOTAL_SCALE;
        return motion;
    }
    const Tensor velocity = boxVelocityOf(state, now, own.isSemiIsotropic());
    const Vec3 inverseMass = 1 / std::max({now.a.x, now.b.y, now.c.z}) * mobilityOf(own);
    for (int axis = 0; axis < 3; ++axis) {
        const double growth = motion.growth[axis] = velocity[axis][axis];
        const double kinetic = inverseMass[axis] > 0 ? growth * growth / (2 * inverseMass[axis]) : 0;
        motion.energy += (kinetic + own.pressure[axis] / 3 * now.volume()) / barPerPressureUnit;
    }
    return motion;
}

void Barostat::save(CouplingState& saved, const Box& box) const
{
    const BarostatState state = state_.read().front();
    const SymmetricTensor p = state.pressure;
    saved.barostatWork = static_cast<double>(state.work) / TOTAL_SCALE;
    saved.boxVelocity = boxVelocityOf(state, box, settings_.barostat.isSemiIsotropic());
    saved.previousPressure = {{Vec3{p.xx, p.xy, p.xz}, Vec3{p.xy, p.yy, p.yz}, Vec3{p.xz, p.yz, p.zz}}};
}

void Barostat::resume(const CouplingState& saved, const Box& box)
{
    // Until a pressure has been sampled, the box feels no force.
    const Tensor& p = saved.previousPressure;
    const Float4 diagonal = p == Tensor{} ? rule_.pressure : toFloat4({p[0].x, p[1].y, p[2].z});
    const Float4 shear = toFloat4({p[0].y, p[0].z, p[1].z});
    const Tensor& v = saved.boxVelocity;
    const BarostatState state{.shape = toPeriodicBox(shapeOf(settings_.barostat, box)),
                              .growth = hasMass() ? toFloat4({v[0].x, v[0].x, v[2].z}) : Float4{},
                              .pressure = {diagonal.x, diagonal.y, diagonal.z, shear.x, shear.y, shear.z},
                              .work = std::llround(saved.barostatWork * TOTAL_SCALE)};
    state_.write(std::span(&state, 1));
}

} // namespace quadrille
