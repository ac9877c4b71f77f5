#include "fileio/cpt/layout.h"

#include "fileio/digest.h"
#include "fileio/xdr.h"

namespace quadrille::cpt {

int stateMaskFor(const RunSettings& settings)
{
    int mask = 1 << BoxBit | 1 << PositionsBit | 1 << VelocitiesBit;
    if (const ThermostatKind kind = settings.thermostat.kind; kind == ThermostatKind::NoseHoover)
        mask |= 1 << FrictionBit | 1 << FrictionIntegralBit;
    else if (kind != ThermostatKind::None)
        mask |= 1 << HeatBit;
    if (const BarostatKind kind = settings.barostat.kind; kind == BarostatKind::ParrinelloRahman)
        mask |= 1 << BoxVelocityBit | 1 << PressureBit;
    else if (kind != BarostatKind::None)
        mask |= 1 << BarostatWorkBit;
    if (settings.barostat.kind != BarostatKind::None && settings.driving.deformation.a.x == 0 &&
        (settings.barostat.type == CouplingType::Isotropic || settings.barostat.isSemiIsotropic()))
        mask |= 1 << BoxShapeBit;
    if (settings.distanceRestraints.averageCount() > 0) mask |= 3 << DistanceLackBit;
    if (settings.orientationRestraints.averageCount() > 0) mask |= 3 << OrientationLackBit;
    if (settings.alchemy) mask |= 1 << LambdasBit | 1 << LambdaStateBit;
    if (settings.pulling && settings.pulling->followsCentres) mask |= 1 << PullAnchorsBit;
    return mask;
}

int integratorOf(const RunSettings& settings)
{
    constexpr int md = 0, sd = 9, mdVv = 10;
    return settings.integrator == IntegratorKind::Stochastic       ? sd
           : settings.integrator == IntegratorKind::VelocityVerlet ? mdVv
                                                                   : md;
}

std::vector<double> flatten(std::span<const Vec3> vectors)
{
    std::vector<double> values;
    values.reserve(3 * vectors.size());
    for (const Vec3& vector : vectors)
        values.insert(values.end(), {vector.x, vector.y, vector.z});
    return values;
}

std::vector<Vec3> toVectors(std::span<const double> values)
{
    std::vector<Vec3> vectors(values.size() / 3);
    for (size_t n = 0; n < vectors.size(); ++n)
        vectors[n] = {values[3 * n], values[3 * n + 1], values[3 * n + 2]};
    return vectors;
}

std::string digestOfSystem(const Topology& topology)
{
    XdrEncoder out;
    for (const Atom& atom : topology.atoms) {
        if (atom.isPerturbed()) {
            const Perturbation& states = topology.perturbations[atom.perturbation];
            for (const double value : {states.mass[0], states.charge[0], states.mass[1], states.charge[1]})
                out.float32(value);
            continue;
        }
        out.float32(atom.mass);
        out.float32(atom.charge);
    }
    return digestOf(out.bytes());
}

} // namespace quadrille::cpt
