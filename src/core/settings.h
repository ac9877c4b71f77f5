// How a system is to be run. Comments give the .mdp option where the name does not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace quadrille {

enum class CoulombForm { PlainCutoff, ShiftedCutoff, ReactionField };
enum class VdwModifier { None, PotentialShift, ForceSwitch, PotentialSwitch };
enum class DispersionCorrection { None, Energy, EnergyAndPressure };

/// The form of the nonbonded potential.
struct NonbondedSettings {
    CoulombForm coulomb = CoulombForm::ShiftedCutoff;
    double coulombCutoff = 1; ///< nm
    double epsilonR = 1;      ///< 0 means infinity
    double epsilonRf = 0;     ///< 0 means infinity
    VdwModifier vdwModifier = VdwModifier::PotentialShift;
    double vdwCutoff = 1; ///< nm
    double vdwSwitch = 0; ///< nm

    [[nodiscard]] double cutoff() const { return std::max(coulombCutoff, vdwCutoff); }
};

/// How much the pair list may miss.
struct ListAccuracy {
    double driftTolerance = 0.005;  ///< kJ/mol/ps per atom; if not positive, the two below set the accuracy
    int interval = 10;              ///< nstlist
    double radius = 1;              ///< rlist, nm
    double pressureTolerance = 0.5; ///< bar; none if not positive
};

struct TemperatureGroup {
    std::string name;
    double degreesOfFreedom = 0; ///< as grompp counts them
    double temperature = 0;      ///< ref-t, K
    double couplingTime = -1;    ///< tau-t, ps; not coupled if negative
};

enum class ThermostatKind { None, VelocityRescale };

struct ThermostatSettings {
    ThermostatKind kind = ThermostatKind::None;
    int interval = 100;                   ///< nsttcouple
    std::int64_t seed = 0;                ///< ld-seed
    std::vector<TemperatureGroup> groups; ///< at least one, even without a thermostat
    std::vector<int> groupOfAtom;         ///< empty if every atom is in the first
};

/// Steps between outputs; 0 means never.
struct OutputSettings {
    int positions = 0, velocities = 0, forces = 0; ///< nstxout, nstvout, nstfout
    int compressed = 0;                            ///< nstxout-compressed
    int energies = 1000;                           ///< nstenergy
    int log = 1000;                                ///< nstlog
    double compressedPrecision = 1000;             ///< 1/nm
};

struct RunSettings {
    double timeStep = 0.001;    ///< ps
    std::int64_t stepCount = 0; ///< nsteps; -1 means no end
    std::int64_t firstStep = 0; ///< init-step
    double timeAtStepZero = 0;  ///< tinit, ps
    bool continuation = false;
    int energyInterval = 100;   ///< nstcalcenergy
    int comRemovalInterval = 0; ///< nstcomm for linear removal; 0 for comm-mode = none
    int lincsOrder = 4, lincsIterations = 1;
    NonbondedSettings nonbonded;
    DispersionCorrection dispersionCorrection = DispersionCorrection::None;
    ListAccuracy listAccuracy;
    ThermostatSettings thermostat;
    OutputSettings output;
};

} // namespace quadrille
