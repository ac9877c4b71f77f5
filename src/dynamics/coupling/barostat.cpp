#include "dynamics/coupling/barostat.h"

#include "core/moving_box.h"
#include "core/slab_cell.h"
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
Box shapeOf(const Box& ofInput, const Box& box, bool semiIsotropic)
{
    const Box given = proportionsOf(ofInput, semiIsotropic), exact = proportionsOf(box, semiIsotropic);
    const Box actual{exact.a, coarsened(exact.b), coarsened(exact.c)};
    constexpr double rounding = 3e-6;
    const double difference = norm(given.b - actual.b) + norm(given.c - actual.c);
    return difference < rounding * (norm(actual.b) + norm(actual.c)) ? given : actual;
}

/// Parrinello-Rahman's inverse masses, times the box's greatest height, in 1/(bar ps^2).
Vec3 mobilityOf(const BarostatSettings& settings, Vec3 compressibility)
{
    return std::pow(2 * std::numbers::pi / settings.couplingTime, 2) / 3 * compressibility;
}

BarostatRule ruleOf(const RunSettings& run)
{
    const BarostatSettings& settings = run.barostat;
    const bool hasMass = settings.kind == BarostatKind::ParrinelloRahman;
    const double period = run.timeStep * settings.interval;
    const auto responseTo = [&](Vec3 compressibility) {
        return hasMass ? period * mobilityOf(settings, compressibility)
                       : period / (3 * settings.couplingTime) * compressibility;
    };
    Vec3 response = responseTo(settings.compressibility);
    const bool hasTension = settings.type == CouplingType::SurfaceTension;
    double relaxation = hasMass ? 0 : 1;
    if (hasTension && settings.kind == BarostatKind::Berendsen) {
        // The compressibilities are then those of the area and of the height, and not of the volume.
        response = {1.5 * response.x, 1.5 * response.y, 3 * response.z};
        relaxation = response.z > 0 ? period / settings.couplingTime : 0;
    }
    // Berendsen's shear stands for the elements on both sides of the diagonal.
    return {.pressure = toFloat4(settings.pressure),
            .response = toFloat4(response),
            .shearPressure = toFloat4(settings.shearPressure),
            .shearResponse = toFloat4((hasMass ? 1 : 2) * responseTo(settings.shearCompressibility)),
            .kind = hasMass                                    ? parrinelloRahmanRule
                    : settings.kind == BarostatKind::Berendsen ? berendsenRule
                                                               : cellRescaleRule,
            .isSemiIsotropic = settings.isSemiIsotropic() || hasTension,
            .interval = settings.interval,
            .bathCount = static_cast<int>(run.thermostat.groups.size()),
            .isAnisotropic = settings.type == CouplingType::Anisotropic,
            .keepsShape = settings.type != CouplingType::Anisotropic && !run.driving.deforms(),
            .hasTension = hasTension,
            .period = static_cast<float>(period),
            .barPerPressureUnit = static_cast<float>(barPerPressureUnit),
            .relaxation = static_cast<float>(relaxation),
            .cellStretch = static_cast<float>(cellStretch(run))};
}

/// The rate of change of each box vector, in nm/ps.
Tensor boxVelocityOf(const BarostatState& state, const Box& box, const BarostatRule& rule)
{
    if (const Vec3 d = toVec3(state.growth), lean = toVec3(state.leanGrowth); rule.isAnisotropic != 0)
        return {{Vec3{d.x, 0, 0}, Vec3{lean.x, d.y, 0}, Vec3{lean.y, lean.z, d.z}}};
    const double rate = state.growth.x / box.a.x;
    Tensor velocity{{Vec3{state.growth.x, 0, 0}, rate * box.b, rate * box.c}};
    if (rule.isSemiIsotropic != 0) velocity[2].z = state.growth.z;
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
    const float inPlane = draw(rule_.response.x, rule_.isSemiIsotropic != 0 ? 2 : 3);
    return {inPlane, rule_.isSemiIsotropic != 0 ? draw(rule_.response.z, 1) : inPlane};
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
    const Box cell = toBox(readings.of(particles.box).front()), now = boxOfCell(cell, settings_);
    BoxMotion motion{.box = movesAt(step) ? toBox(state.lastBox) : cell};
    if (!hasMass()) {
        motion.energy = -static_cast<double>(state.work) / TOTAL_SCALE;
        // Under md-vv, the step's energies are those from before the move.
        if (settings_.integrator == IntegratorKind::VelocityVerlet && movesAt(step))
            motion.energy += state.strain.w;
        return motion;
    }
    const Tensor velocity = boxVelocityOf(state, now, rule_);
    motion.growth = {velocity[0].x, velocity[1].y, velocity[2].z};
    motion.leanGrowth = leansOf({velocity[0], velocity[1], velocity[2]});
    const double perHeight = 1 / std::max({now.a.x, now.b.y, now.c.z});
    const Vec3 ofHeights = perHeight * mobilityOf(own, own.compressibility),
               ofLeans = perHeight * mobilityOf(own, own.shearCompressibility);
    const auto kineticOf = [](double v, double mobility) {
        return mobility > 0 ? v * v / (2 * mobility) : 0;
    };
    for (int axis = 0; axis < 3; ++axis) {
        const double kinetic = kineticOf(motion.growth[axis], ofHeights[axis]) +
                               kineticOf(motion.leanGrowth[axis], ofLeans[axis]);
        motion.energy += (kinetic + own.pressure[axis] / 3 * now.volume()) / barPerPressureUnit;
    }
    return motion;
}

void Barostat::save(CouplingState& saved, const Box& box) const
{
    const BarostatState state = state_.read().front();
    const SymmetricTensor p = state.pressure;
    saved.barostatWork = static_cast<double>(state.work) / TOTAL_SCALE;
    saved.boxVelocity = boxVelocityOf(state, boxOfCell(box, settings_), rule_);
    saved.previousPressure = {{Vec3{p.xx, p.xy, p.xz}, Vec3{p.xy, p.yy, p.yz}, Vec3{p.xz, p.yz, p.zz}}};
}

void Barostat::resume(const CouplingState& saved, const Box& box)
{
    // Until a pressure has been sampled, the box feels no force.
    const Tensor& p = saved.previousPressure;
    Vec3 target = settings_.barostat.pressure;
    if (rule_.hasTension != 0) target.x = target.y = target.z - target.x / boxOfCell(box, settings_).c.z;
    const Float4 diagonal = toFloat4(p == Tensor{} ? target : Vec3{p[0].x, p[1].y, p[2].z});
    const Float4 shear = p == Tensor{} ? rule_.shearPressure : toFloat4({p[0].y, p[0].z, p[1].z});
    const Tensor v = hasMass() ? saved.boxVelocity : Tensor{};
    const BarostatState state{
        .shape = toPeriodicBox(shapeOf(settings_.barostat.shape, box, rule_.isSemiIsotropic != 0)),
        .growth = toFloat4({v[0].x, v[1].y, v[2].z}),
        .leanGrowth = toFloat4(leansOf({v[0], v[1], v[2]})),
        .pressure = {diagonal.x, diagonal.y, diagonal.z, shear.x, shear.y, shear.z},
        .work = std::llround(saved.barostatWork * TOTAL_SCALE)};
    state_.write(std::span(&state, 1));
}

} // namespace quadrille
