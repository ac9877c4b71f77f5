// How a system is to be run. Comments give the .mdp option where the name does not.
#pragma once

#include "core/alchemy.h"
#include "core/annealing.h"
#include "core/awh.h"
#include "core/box.h"
#include "core/driving.h"
#include "core/electric_field.h"
#include "core/nmr_restraints.h"
#include "core/pulling.h"
#include "core/slabs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace quadrille {

enum class CoulombForm { PlainCutoff, ShiftedCutoff, ReactionField, PlainEwald, ShiftedEwald };
enum class VdwModifier { None, PotentialShift, ForceSwitch, PotentialSwitch };
enum class DispersionCorrection { None, Energy, EnergyAndPressure };

/// How LJ-PME combines two atoms' C6 on its mesh, if it is used.
enum class DispersionMesh { None, Geometric, LorentzBerthelot };

/// The mesh of smooth PME, which Coulomb and dispersion share.
struct MeshSettings {
    std::array<int, 3> size{};                                  ///< fourier-nx, -ny and -nz
    int order = 4;                                              ///< pme-order
    double coulombTolerance = 1e-5, dispersionTolerance = 1e-3; ///< ewald-rtol and ewald-rtol-lj
    DispersionMesh dispersion = DispersionMesh::None;
    bool correctsSlab = false;       ///< ewald-geometry = 3dc
    double surfacePermittivity = 0;  ///< epsilon-surface; 0 means infinity
    std::array<int, 3> waveCounts{}; ///< under coulombtype = Ewald, the highest index along each axis

    [[nodiscard]] bool hasDipoleTerms() const { return correctsSlab || surfacePermittivity != 0; }
};

/// A split of 1/r that takes the place of the input's Gaussian, with a mesh of its own. See docs/pme.md.
struct PolynomialSplit {
    double cutoff = 1;    ///< nm, from which on the mesh has all of 1/r; no longer than the input's
    double bandwidth = 0; ///< c of the Kaiser-Bessel window
    int termCount = 0;    ///< of that window's series, and so of the pair force
    int order = 4;        ///< of the splines
    std::array<int, 3> meshSize{};

    bool operator==(const PolynomialSplit&) const = default;
};

/// The form of the nonbonded potential.
struct NonbondedSettings {
    CoulombForm coulomb = CoulombForm::ShiftedCutoff;
    double coulombCutoff = 1; ///< nm
    double epsilonR = 1;      ///< 0 means infinity
    double epsilonRf = 0;     ///< 0 means infinity
    VdwModifier vdwModifier = VdwModifier::PotentialShift;
    double vdwCutoff = 1; ///< nm
    double vdwSwitch = 0; ///< nm
    MeshSettings mesh;
    /// It changes how the Coulomb sum is computed. The fields above still define the terms that are reported.
    std::optional<PolynomialSplit> split;
    /// Atoms with neither charge nor LJ are in the lists too, as they may get a charge, or have their dE/dq
    /// asked for.
    bool listsAllAtoms = false;
    /// If it is positive, the charges may be replaced on the device, by any of up to so many e.
    double chargeBound = 0;

    [[nodiscard]] double cutoff() const { return std::max(coulombCutoff, vdwCutoff); }
    /// In nm: a pair without LJ has no force within this much of the cut-off.
    [[nodiscard]] double narrowing() const { return split ? cutoff() - split->cutoff : 0; }
    [[nodiscard]] bool hasCoulombMesh() const
    {
        return coulomb == CoulombForm::PlainEwald || coulomb == CoulombForm::ShiftedEwald;
    }
    [[nodiscard]] bool hasDispersionMesh() const { return mesh.dispersion != DispersionMesh::None; }
    [[nodiscard]] bool hasMesh() const { return hasCoulombMesh() || hasDispersionMesh(); }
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
    Annealing annealing;

    /// In K, at a time in ps.
    [[nodiscard]] double temperatureAt(double time) const
    {
        return annealing.points.empty() ? temperature : annealing.temperatureAt(time);
    }
};

enum class ThermostatKind { None, VelocityRescale, Berendsen, NoseHoover };

struct ThermostatSettings {
    ThermostatKind kind = ThermostatKind::None;
    int interval = 100;                   ///< nsttcouple
    std::int64_t seed = 0;                ///< ld-seed
    std::vector<TemperatureGroup> groups; ///< at least one, even without a thermostat
    std::vector<int> groupOfAtom;         ///< empty if every atom is in the first
    bool reportsFriction = false;         ///< print-nose-hoover-chain-variables
    int chainLength = 1;                  ///< nh-chain-length, which is 1 under leap-frog
};

enum class BarostatKind { None, Berendsen, CellRescale, ParrinelloRahman };

/// pcoupltype. Under the second and the last, z scales apart from x and y.
enum class CouplingType { Isotropic, SemiIsotropic, Anisotropic, SurfaceTension };

struct BarostatSettings {
    BarostatKind kind = BarostatKind::None;
    CouplingType type = CouplingType::Isotropic;
    int interval = 100;      ///< nstpcouple
    double couplingTime = 5; ///< tau-p, ps
    Vec3 pressure;           ///< ref-p along each axis, bar
    Vec3 compressibility;    ///< 1/bar
    double temperature = -1; ///< ensemble-temperature, K; if negative, that of the first temperature group
    Box shape;               ///< the box that grompp was given, whose proportions are kept
    Tensor startingVelocity; ///< nm/ps, of each box vector, as `grompp -e` passed it on
    Vec3 shearPressure, shearCompressibility; ///< the elements xy, xz and yz, under anisotropic coupling

    [[nodiscard]] bool isSemiIsotropic() const { return type == CouplingType::SemiIsotropic; }
};

/// The minimisers come last.
enum class IntegratorKind { LeapFrog, Stochastic, VelocityVerlet, SteepestDescent, ConjugateGradients, Bfgs };

/// comm-mode. The last also moves a group back to where it would be, had it been stopped at every step.
enum class ComMode { Linear, Angular, LinearAcceleration };

/// The forces of mts-level2-forces, as bits.
enum SlowForce {
    SlowMesh = 1,
    SlowPairs = 2,
    SlowPairs14 = 4,
    SlowDihedrals = 8,
    SlowAngles = 16,
    SlowPull = 32,
    SlowAwh = 64
};

/// The slow forces act only at multiples of `factor` steps, and that many times as hard.
struct MultipleTimeSteps {
    int factor = 1;
    int slowForces = 0;
};

struct MinimiserSettings {
    double firstMove = 0.01;                        ///< emstep, nm
    double forceTolerance = 10;                     ///< emtol, kJ/mol/nm
    std::vector<std::array<int, 2>> frozenOverlaps; ///< see setAsideFrozenOverlaps
    int restartInterval = 1000;                     ///< nstcgsteep
    int memory = 10;                                ///< nbfgscorr
};

/// Steps between outputs; 0 means never.
struct OutputSettings {
    int positions = 0, velocities = 0, forces = 0; ///< nstxout, nstvout, nstfout
    int compressed = 0;                            ///< nstxout-compressed
    int energies = 1000;                           ///< nstenergy
    int log = 1000;                                ///< nstlog
    double compressedPrecision = 1000;             ///< 1/nm
    std::vector<int> compressedAtoms;              ///< those of compressed-x-grps; empty for all
};

/// A step that no run reaches.
inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

struct RunSettings {
    double timeStep = 0.001;    ///< ps
    std::int64_t stepCount = 0; ///< nsteps; -1 means no end
    std::int64_t firstStep = 0; ///< init-step
    double timeAtStepZero = 0;  ///< tinit, ps
    bool continuation = false;
    int energyInterval = 100;   ///< nstcalcenergy
    int comRemovalInterval = 0; ///< nstcomm; 0 for comm-mode = none
    int lincsOrder = 4, lincsIterations = 1;
    NonbondedSettings nonbonded;
    DispersionCorrection dispersionCorrection = DispersionCorrection::None;
    ListAccuracy listAccuracy;
    ThermostatSettings thermostat;
    OutputSettings output;
    IntegratorKind integrator = IntegratorKind::LeapFrog;
    BarostatSettings barostat;
    MinimiserSettings minimiser;
    int comGroupCount = 1;      ///< comm-grps; an atom whose Atom::comGroup is this high is in none
    double lincsWarnAngle = 30; ///< degrees
    std::array<FieldComponent, 3> electricField{};
    std::optional<AlchemySettings> alchemy; ///< if free-energy is on
    int exchangeInterval = 0;               ///< steps between attempts to exchange replicas; 0 means never
    std::optional<PullSettings> pulling;
    std::optional<AwhSettings> awh;
    /// The energy term of each force that other code computes: see ForceLinks::externals.
    std::vector<std::string> externalTerms;
    ComMode comMode = ComMode::Linear;
    double shakeTolerance = 0; ///< shake-tol, if the input asks for SHAKE, which LINCS then stands in for
    MultipleTimeSteps multipleTimeSteps;
    bool correctsRepulsion = false;   ///< DispCorr = AllEner or AllEnerPres
    std::optional<SlabSettings> slab; ///< if pbc = xy
    DrivingSettings driving;
    DistanceRestraintSettings distanceRestraints;
    OrientationRestraintSettings orientationRestraints;

    [[nodiscard]] bool minimises() const { return integrator >= IntegratorKind::SteepestDescent; }
    [[nodiscard]] bool boxMoves() const { return barostat.kind != BarostatKind::None || driving.deforms(); }
    [[nodiscard]] std::int64_t lastStep() const { return stepCount < 0 ? never : firstStep + stepCount; }
    /// If the lambdas jump, they follow from the `state` that the run is in, and not from the step.
    [[nodiscard]] Lambdas lambdasAt(std::int64_t step, std::optional<int> state = {}) const
    {
        return !alchemy ? Lambdas() : state ? alchemy->states[*state] : alchemy->lambdasAt(step);
    }
    /// Masses and constraints stay as they are when the lambdas jump.
    [[nodiscard]] bool lambdasJump() const { return alchemy && alchemy->jumpInterval > 0; }
    [[nodiscard]] bool lambdasChange() const { return lambdasMove() || lambdasJump(); }
    [[nodiscard]] bool lambdasMove() const { return alchemy && (alchemy->perStep != 0 || alchemy->chosen); }
    [[nodiscard]] double timeAt(std::int64_t step) const
    {
        return timeAtStepZero + static_cast<double>(step) * timeStep;
    }
};

} // namespace quadrille
