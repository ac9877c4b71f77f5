// What cutting off and modifying Lennard-Jones takes from the energy and pressure of a uniform fluid.
#pragma once

#include "forces/provider.h"

namespace quadrille {

extern const ForceKind dispersionCorrection;

class DispersionTail {
public:
    DispersionTail() = default;
    /// Everything is zero for DispersionCorrection::None, and all but the energy for ::Energy. The `state` is
    /// 0 for A and 1 for B. Only the r^-6 attraction counts, unless it `hasRepulsion`.
    DispersionTail(const Topology& topology, const NonbondedSettings& settings, DispersionCorrection kind,
                   int state = 0, bool hasRepulsion = false);

    /// "Disper. corr.", in kJ/mol, for a volume in nm^3.
    [[nodiscard]] double energy(double volume) const { return energyTimesVolume_ / volume + selfEnergy_; }

    /// To be added to the system's virial, which brings the pressure with it. In kJ/mol.
    [[nodiscard]] Tensor virial(double volume) const { return isotropic(virialTimesVolume_ / volume); }

    /// "Pres. DC": the part of the pressure that is due to `virial`, in bar.
    [[nodiscard]] double pressure(double volume) const;

private:
    void addPower(int power, double atoms, double meanCoefficient, const NonbondedSettings& settings);

    double energyTimesVolume_ = 0, virialTimesVolume_ = 0;
    double selfEnergy_ = 0;
};

} // namespace quadrille
