// The run options, in the file's order. Those whose values are only noted for the log have no effect, unless
// a feature that is refused turns them on.
#include "core/errors.h"
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

using Names = std::initializer_list<std::string_view>;

class SettingsReader {
public:
    SettingsReader(ParameterCursor& in, System& system, Refusals& refusals)
        : in_(in), topology_(system.topology), groupings_(system.groupings), refusals_(refusals)
    {
    }

    RunSettings read()
    {
        if (choose("pbc", {"xyz", "no", "xy", "screw"}, {"xyz", "xy"}) == "xy") settings_.slab.emplace();
        topology_.periodicMolecules = in_.boolean("periodic-molecules");
        readIntegrator();
        readIntervals();
        readListAccuracy();
        readNonbonded();
        readCoupling();
        readFreeEnergy(in_, settings_, refusals_);
        readConstraintsAndDriving();
        readAdress(in_, refusals_);
        settings_.pulling = readPulling(in_, topology_.atomCount(), refusals_);
        refusals_.addIf(settings_.multipleTimeSteps.factor > 1 && settings_.pulling &&
                            settings_.pulling->has(PullType::Constraint),
                        "mts with a pull constraint");
        readAwh(in_, settings_);
        readRotation(in_, refusals_);
        readInteractiveMd(in_, refusals_);
        readGroups();
        refuseUnfitDriving(in_.version, settings_, refusals_);
        readWalls(in_, settings_, topology_, refusals_);
        readOldField(in_, settings_, refusals_);
        readSwapping(in_, refusals_);
        readQmmm(in_, refusals_);
        readModules(in_, settings_, refusals_);
        if (settings_.alchemy) settings_.alchemy->dhdl.temperature = ensembleTemperature_;
        if (settings_.awh) settings_.awh->temperature = ensembleTemperature_.value_or(0);
        return std::move(settings_);
    }

private:
    /// Reads an option that takes one of `values`, and refuses it unless it is `supported`.
    std::string_view choose(std::string_view option, Names values, Names supported)
    {
        const std::string_view value = in_.choice(values, option);
        if (std::ranges::count(supported, value) == 0) refusals_.add(fmt::format("{} = {}", option, value));
        return value;
    }

    void readIntegrator()
    {
        const std::string_view integrator =
            choose("integrator",
                   {"md", "steep", "cg", "bd", "sd2 (the sd of GROMACS 4.6: use sd)", "nm", "l-bfgs", "tpi",
                    "tpic", "sd", "md-vv", "md-vv-avek", "mimic"},
                   {"md", "sd", "md-vv", "steep", "cg", "l-bfgs"});
        settings_.integrator = integrator == "sd"       ? IntegratorKind::Stochastic
                               : integrator == "md-vv"  ? IntegratorKind::VelocityVerlet
                               : integrator == "steep"  ? IntegratorKind::SteepestDescent
                               : integrator == "cg"     ? IntegratorKind::ConjugateGradients
                               : integrator == "l-bfgs" ? IntegratorKind::Bfgs
                                                        : IntegratorKind::LeapFrog;
        settings_.stepCount = std::max<std::int64_t>(in_.integer64("nsteps"), -1);
        settings_.firstStep = in_.integer64("init-step");
        in_.integer("simulation-part");
        if (in_.booleanSince(since::multipleTimeSteps, "mts")) readMultipleTimeSteps();
        // An option that is newer than the file is listed with the value that the file implies. grompp has
        // already applied this one.
        in_.note("mass-repartition-factor", in_.version >= since::massRepartitioning ? in_.real() : 1);
        if (in_.version < since::ensembleTemperature) return;
        const bool isConstant = in_.choice({"not available", "constant", "variable", "auto"},
                                           "ensemble-temperature-setting") == "constant";
        const double temperature = isConstant ? in_.real("ensemble-temperature") : in_.real();
        if (isConstant) ensembleTemperature_ = settings_.barostat.temperature = temperature;
    }

    void readMultipleTimeSteps()
    {
        in_.require(in_.integer() == 2, "mts has not two levels");
        in_.skip("ii"); // the first has all the other forces, at every step
        MultipleTimeSteps& steps = settings_.multipleTimeSteps;
        steps.slowForces = in_.integer();
        steps.factor = in_.integer("mts-level2-factor");
        constexpr std::array names{
            "longrange-nonbonded", "nonbonded", "pair", "dihedral", "angle", "pull", "awh"};
        std::vector<std::string_view> slow;
        for (size_t bit = 0; bit < names.size(); ++bit) {
            if ((steps.slowForces >> bit & 1) == 0) continue;
            slow.emplace_back(names[bit]);
            refusals_.addIf((1 << bit & (SlowMesh | SlowPull | SlowAwh)) == 0,
                            fmt::format("{} in mts-level2-forces (leave it out)", names[bit]));
        }
        in_.note("mts-level2-forces", fmt::format("{}", fmt::join(slow, " ")));
        requireOption(steps.factor > 1, "mts-level2-factor", steps.factor);
        if (settings_.integrator != IntegratorKind::LeapFrog) steps = {};
    }

    void readIntervals()
    {
        settings_.energyInterval = in_.integer("nstcalcenergy");
        const Names schemes{"Verlet", "group"}, oldSchemes{"group", "Verlet"};
        refusals_.addIf(
            in_.choice(in_.version >= since::verletFirst ? schemes : oldSchemes, "cutoff-scheme") != "Verlet",
            "cutoff-scheme = group (which needs GROMACS 2019 or older; only grompp can make it Verlet)");
        in_.skip("i"); // ns-type
        settings_.listAccuracy.interval = in_.integer("nstlist");
        in_.skip("i"); // unused
        in_.real("rtpi");
        const int comInterval = in_.integer("nstcomm");
        const std::string_view comMode =
            in_.choice({"Linear", "Angular", "None", "Linear-acceleration-correction"}, "comm-mode");
        if (comMode == "Angular") settings_.comMode = ComMode::Angular;
        if (comMode.starts_with("Linear-")) settings_.comMode = ComMode::LinearAcceleration;
        settings_.comRemovalInterval = comMode == "None" ? 0 : comInterval;
        assignComGroups(groupings_.comRemoval, settings_, topology_);
        if (in_.version < since::fewerOptions) in_.skip("i"); // nstcheckpoint
        settings_.minimiser.restartInterval = in_.integer("nstcgsteep");
        settings_.minimiser.memory = in_.integer("nbfgscorr");

        OutputSettings& output = settings_.output;
        output.log = in_.integer("nstlog");
        output.positions = in_.integer("nstxout");
        output.velocities = in_.integer("nstvout");
        output.forces = in_.integer("nstfout");
        output.energies = in_.integer("nstenergy");
        output.compressed = in_.integer("nstxout-compressed");
        settings_.timeAtStepZero = in_.floating(8, "tinit");
        settings_.timeStep = in_.floating(8, "dt");
        output.compressedPrecision = in_.real("compressed-x-precision");
        const std::vector<int>& groupOfAtom = groupings_.compressedOutput.groupOfAtom;
        for (int atom = 0; atom < std::ssize(groupOfAtom); ++atom)
            if (groupOfAtom[atom] == 0) output.compressedAtoms.push_back(atom);
        if (output.compressedAtoms.empty() && !groupOfAtom.empty()) output.compressed = 0;
    }

    void readListAccuracy()
    {
        ListAccuracy& accuracy = settings_.listAccuracy;
        accuracy.driftTolerance = in_.real("verlet-buffer-tolerance");
        accuracy.pressureTolerance = in_.note("verlet-buffer-pressure-tolerance",
                                              in_.version >= since::pressureTolerance ? in_.real() : -1);
        accuracy.radius = in_.real("rlist");
        if (in_.version < since::noTwinRange) in_.skip("r");  // rlistlong, which only the group scheme used
        if (in_.version != since::flatBottoms) in_.skip("i"); // nstcalclr
    }

    void readNonbonded()
    {
        const Names modifiers = {"Potential-shift-Verlet", "Potential-shift", "None",
                                 "Potential-switch",       "Exact-cutoff",    "Force-switch"};
        NonbondedSettings& nonbonded = settings_.nonbonded;
        const std::string_view coulomb =
            choose("coulombtype",
                   {"Cut-off", "Reaction-Field", "Generalized-Reaction-Field", "PME", "Ewald", "P3M-AD",
                    "Poisson", "Switch", "Shift", "User", "Generalized-Born", "Reaction-Field-nec",
                    "Encad-shift", "PME-User", "PME-Switch", "PME-User-Switch", "Reaction-Field-zero", "FMM"},
                   {"Cut-off", "Reaction-Field", "Reaction-Field-zero", "PME", "Ewald"});
        const bool shifted = choose("coulomb-modifier", modifiers, {"Potential-shift", "None"}) != "None";
        nonbonded.coulomb = coulomb != "Cut-off" ? CoulombForm::ReactionField
                            : shifted            ? CoulombForm::ShiftedCutoff
                                                 : CoulombForm::PlainCutoff;
        if (coulomb == "PME" || coulomb == "Ewald")
            nonbonded.coulomb = shifted ? CoulombForm::ShiftedEwald : CoulombForm::PlainEwald;
        in_.real("rcoulomb-switch");
        nonbonded.coulombCutoff = in_.real("rcoulomb");

        // grompp turns Switch and Shift into modifiers, except under the group scheme.
        const std::string_view vdw = choose(
            "vdwtype", {"Cut-off", "Switch", "Shift", "User", "Encad-shift", "PME"}, {"Cut-off", "PME"});
        in_.note("vdw-type", vdw); // as GROMACS lists it
        const std::string_view modifier = choose(
            "vdw-modifier", modifiers, {"Potential-shift", "None", "Potential-switch", "Force-switch"});
        nonbonded.vdwModifier = modifier == "Potential-shift"    ? VdwModifier::PotentialShift
                                : modifier == "Potential-switch" ? VdwModifier::PotentialSwitch
                                : modifier == "Force-switch"     ? VdwModifier::ForceSwitch
                                                                 : VdwModifier::None;
        nonbonded.vdwSwitch = in_.real("rvdw-switch");
        nonbonded.vdwCutoff = in_.real("rvdw");
        const std::string_view correction =
            in_.choice({"No", "EnerPres", "Ener", "AllEnerPres", "AllEner"}, "DispCorr");
        settings_.dispersionCorrection = correction.ends_with("Pres")
                                             ? DispersionCorrection::EnergyAndPressure
                                         : correction != "No" ? DispersionCorrection::Energy
                                                              : DispersionCorrection::None;
        settings_.correctsRepulsion = correction.starts_with("All");
        nonbonded.epsilonR = in_.real("epsilon-r");
        nonbonded.epsilonRf = in_.real("epsilon-rf");
        if (nonbonded.epsilonR == 0) in_.note("epsilon-r", "inf");
        if (nonbonded.epsilonRf == 0) in_.note("epsilon-rf", "inf");
        in_.real("table-extension");
        readImplicitSolvent(in_, refusals_);
        readMesh(vdw == "PME", coulomb == "Ewald");
    }

    void readMesh(bool hasDispersion, bool isPlainEwald)
    {
        const NonbondedSettings& nonbonded = settings_.nonbonded;
        MeshSettings& mesh = settings_.nonbonded.mesh;
        in_.real("fourierspacing");
        mesh.size = {in_.integer("fourier-nx"), in_.integer("fourier-ny"), in_.integer("fourier-nz")};
        mesh.order = in_.integer("pme-order");
        mesh.coulombTolerance = in_.real("ewald-rtol");
        const bool isNew = in_.version >= since::dispersionMesh;
        in_.note("lj-pme-comb-rule", "Geometric");
        mesh.dispersionTolerance = in_.note("ewald-rtol-lj", isNew ? in_.real() : mesh.coulombTolerance);
        const bool isSlab = in_.choice({"3d", "3dc"}, "ewald-geometry") == "3dc";
        const double surfacePermittivity = in_.real("epsilon-surface");
        if (in_.version < since::fewerOptions) in_.skip("b"); // optimize-fft
        const bool isGeometric =
            !isNew || in_.choice({"Geometric", "Lorentz-Berthelot"}, "lj-pme-comb-rule") == "Geometric";
        if (hasDispersion)
            mesh.dispersion = isGeometric ? DispersionMesh::Geometric : DispersionMesh::LorentzBerthelot;

        mesh.correctsSlab = nonbonded.hasCoulombMesh() && isSlab;
        if (nonbonded.hasCoulombMesh() && !isSlab) mesh.surfacePermittivity = surfacePermittivity;
        if (isPlainEwald) {
            mesh.waveCounts = mesh.size;
            mesh.order = 6;
        }

        refusals_.addIf(isPlainEwald && hasDispersion, "coulombtype = Ewald with vdwtype = PME");
        refusals_.addIf(mesh.surfacePermittivity != 0 && topology_.periodicMolecules,
                        "epsilon-surface with periodic-molecules");
        if (nonbonded.hasMesh() && (mesh.order < 4 || mesh.order > 6))
            refusals_.add(fmt::format("pme-order = {} (4, 5 and 6 are supported)", mesh.order));
        refusals_.addIf(hasDispersion && (nonbonded.vdwModifier == VdwModifier::ForceSwitch ||
                                          nonbonded.vdwModifier == VdwModifier::PotentialSwitch),
                        "vdwtype = PME with a switch as vdw-modifier");
    }

    void readCoupling()
    {
        settings_.continuation = in_.boolean("continuation");
        const std::string_view thermostat = choose(
            "tcoupl", {"No", "Berendsen", "Nose-Hoover", "yes", "Andersen", "Andersen-massive", "V-rescale"},
            {"No", "V-rescale", "Berendsen", "Nose-Hoover"});
        const bool reportsFriction = in_.boolean("print-nose-hoover-chain-variables");
        const int interval = in_.integer("nsttcouple");
        if (thermostat != "No" && !settings_.minimises() &&
            settings_.integrator != IntegratorKind::Stochastic)
            settings_.thermostat = {.kind = thermostat == "Berendsen"     ? ThermostatKind::Berendsen
                                            : thermostat == "Nose-Hoover" ? ThermostatKind::NoseHoover
                                                                          : ThermostatKind::VelocityRescale,
                                    .interval = interval,
                                    .reportsFriction = reportsFriction};

        readBarostat(in_, settings_, refusals_);
        readRestraintScaling(in_, topology_, groupings_.comRemoval.groupOfAtom, settings_.slab ? 2 : 3);
        settings_.shakeTolerance = in_.real("shake-tol");
    }

    void readConstraintsAndDriving()
    {
        readNmrRestraints(in_, groupings_.orientationFit, settings_, topology_, refusals_);
        settings_.minimiser.firstMove = in_.real("emstep");
        settings_.minimiser.forceTolerance = in_.real("emtol");
        in_.boolean("Shake-SOR");
        in_.integer("niter");
        in_.real("fcstep");
        const bool shake = in_.choice({"Lincs", "Shake"}, "constraint-algorithm") == "Shake";
        if (shake && topology_.find(Interaction::Constraint))
            requireOption(settings_.shakeTolerance > 0, "shake-tol", settings_.shakeTolerance);
        else
            settings_.shakeTolerance = 0;
        settings_.lincsOrder = in_.integer("lincs-order");
        settings_.lincsWarnAngle = in_.real("lincs-warnangle");
        settings_.lincsIterations = in_.integer("lincs-iter");
        in_.real("bd-fric");
        settings_.thermostat.seed =
            in_.version >= since::longSeed ? in_.integer64("ld-seed") : in_.integer("ld-seed");
        settings_.driving.deformation = readMatrix(in_, "deform");
        settings_.driving.cosineAcceleration = in_.real("cos-acceleration");
        // Unmodified GROMACS ignores these.
        for (const char* name : {"userint1", "userint2", "userint3", "userint4"})
            in_.integer(name);
        for (const char* name : {"userreal1", "userreal2", "userreal3", "userreal4"})
            in_.real(name);
    }

    void readGroups()
    {
        const size_t bathCount = in_.count("rrr");
        const int chainLength = in_.integer("nh-chain-length");
        if (settings_.integrator == IntegratorKind::VelocityVerlet &&
            settings_.thermostat.kind == ThermostatKind::NoseHoover)
            settings_.thermostat.chainLength = chainLength;
        const bool hasAcceleration =
            in_.version < since::noAcceleration || in_.version >= since::accelerationAgain;
        const size_t acceleratedCount = hasAcceleration ? in_.count("rrr") : 0;
        const size_t frozenCount = in_.count("iii"), energyGroupCount = in_.count("i");

        readTemperatureGroups(bathCount);
        readFreezeGroups(in_, frozenCount, groupings_.freeze, topology_);
        readAccelerations(in_, acceleratedCount, groupings_.acceleration, settings_, topology_);
        constexpr int excluded = 1, tabulated = 2;
        for (size_t group = 0; group < energyGroupCount; ++group) {
            std::string row = fmt::format("   energygrp-flags[{:3}]:", group);
            for (const int flags : in_.integers(energyGroupCount)) {
                if (flags & excluded) refusals_.add("energygrp-excl");
                if (flags & tabulated) refusals_.add("energygrp-table");
                row += fmt::format(" {}", flags);
            }
            in_.startRow("energygrp-flags", row);
        }
        readAnnealing(in_, settings_.thermostat.groups);
        if (in_.version < since::ensembleTemperature) noteEnsembleTemperature();
    }

    /// As the thermostat implies it.
    void noteEnsembleTemperature()
    {
        const ThermostatSettings& thermostat = settings_.thermostat;
        const bool anneals = std::ranges::any_of(
            thermostat.groups, [](const TemperatureGroup& group) { return !group.annealing.points.empty(); });
        const bool isConstant = !anneals && (thermostat.kind != ThermostatKind::None ||
                                             settings_.integrator == IntegratorKind::Stochastic);
        in_.note("ensemble-temperature-setting", isConstant ? "constant"
                                                 : anneals  ? "variable"
                                                            : "not available");
        if (!isConstant) return;
        ensembleTemperature_ = in_.note("ensemble-temperature", thermostat.groups[0].temperature);
    }

    void readTemperatureGroups(size_t count)
    {
        ThermostatSettings& thermostat = settings_.thermostat;
        in_.require(count > 0 && count == groupings_.temperature.names.size(), "tc-grps has lost a group");
        in_.startRow("tc-grps", "   nrdf:");
        for (const std::string& name : groupings_.temperature.names)
            thermostat.groups.push_back({.name = name, .degreesOfFreedom = in_.realCell()});
        in_.startRow("tc-grps", "   ref-t:");
        for (TemperatureGroup& group : thermostat.groups)
            group.temperature = in_.realCell();
        in_.startRow("tc-grps", "   tau-t:");
        for (TemperatureGroup& group : thermostat.groups) {
            const double time = in_.realCell();
            if (thermostat.kind != ThermostatKind::None || settings_.integrator == IntegratorKind::Stochastic)
                group.couplingTime = time;
        }
        thermostat.groupOfAtom = std::move(groupings_.temperature.groupOfAtom);
    }

    ParameterCursor& in_;
    Topology& topology_;
    Groupings& groupings_;
    Refusals& refusals_;
    RunSettings settings_;
    std::optional<double> ensembleTemperature_; ///< K, if it is constant
};

} // namespace

RunSettings readSettings(ParameterCursor& in, System& system, Refusals& refusals)
{
    return SettingsReader(in, system, refusals).read();
}

void requireOption(bool condition, std::string_view option, double value)
{
    if (!condition) throw InputError("No run is possible with {} = {:g}.", option, value);
}

void checkSettings(const RunSettings& settings)
{
    const auto positive = [&](std::string_view option, double value) {
        requireOption(value > 0, option, value);
    };
    const auto notNegative = [&](std::string_view option, double value) {
        requireOption(value >= 0, option, value);
    };

    constexpr std::int64_t mostSteps = std::int64_t{1} << 61; // so that sums of steps can't overflow
    requireOption(settings.stepCount < mostSteps, "nsteps", settings.stepCount);
    requireOption(settings.firstStep >= 0 && settings.firstStep < mostSteps, "init-step", settings.firstStep);
    positive("dt", settings.timeStep);
    notNegative("nstcalcenergy", settings.energyInterval);
    notNegative("nstcomm", settings.comRemovalInterval);
    constexpr int mostLincsTerms = 1000; // so that a step ends; single precision is reached long before
    for (const auto& [option, count] :
         {std::pair{"lincs-order", settings.lincsOrder}, {"lincs-iter", settings.lincsIterations}})
        requireOption(count >= 0 && count <= mostLincsTerms, option, count);
    for (const auto& [amplitude, frequency, peakTime, width] : settings.electricField)
        for (const double number : {amplitude, frequency, peakTime, width})
            requireOption(std::isfinite(number), "a number of electric-field", number);
    positive("nstlist", settings.listAccuracy.interval);

    const NonbondedSettings& nonbonded = settings.nonbonded;
    positive("rcoulomb", nonbonded.coulombCutoff);
    positive("rvdw", nonbonded.vdwCutoff);
    notNegative("epsilon-r", nonbonded.epsilonR);
    if (nonbonded.coulomb == CoulombForm::ReactionField) notNegative("epsilon-rf", nonbonded.epsilonRf);
    if (nonbonded.vdwModifier == VdwModifier::ForceSwitch ||
        nonbonded.vdwModifier == VdwModifier::PotentialSwitch)
        requireOption(nonbonded.vdwSwitch >= 0 && nonbonded.vdwSwitch < nonbonded.vdwCutoff, "rvdw-switch",
                      nonbonded.vdwSwitch);
    const MeshSettings& mesh = nonbonded.mesh;
    const auto share = [&](std::string_view option, double value) {
        requireOption(value > 0 && value < 1, option, value);
    };
    if (nonbonded.hasCoulombMesh()) share("ewald-rtol", mesh.coulombTolerance);
    notNegative("epsilon-surface", mesh.surfacePermittivity);
    if (nonbonded.hasDispersionMesh()) share("ewald-rtol-lj", mesh.dispersionTolerance);
    if (nonbonded.hasMesh()) {
        for (int axis = 0; axis < 3; ++axis)
            requireOption(mesh.size[axis] >= mesh.order, fmt::format("fourier-n{}", "xyz"[axis]),
                          mesh.size[axis]);
        const double pointCount = 1.0 * mesh.size[0] * mesh.size[1] * mesh.size[2];
        requireOption(pointCount <= 1 << 30, "fourier-nx x fourier-ny x fourier-nz", pointCount);
    }
    if (settings.listAccuracy.driftTolerance <= 0)
        requireOption(settings.listAccuracy.radius >= nonbonded.cutoff(), "rlist",
                      settings.listAccuracy.radius);

    positive("nsttcouple", settings.thermostat.interval);
    constexpr int longestChain = 100;
    requireOption(settings.thermostat.chainLength > 0 && settings.thermostat.chainLength <= longestChain,
                  "nh-chain-length", settings.thermostat.chainLength);
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        notNegative("a group's degrees of freedom", group.degreesOfFreedom);
        if (group.couplingTime >= 0) notNegative("ref-t", group.temperature);
        for (const Annealing::Point& point : group.annealing.points)
            notNegative("annealing-temp", point.temperature);
    }
    if (const BarostatSettings& barostat = settings.barostat; barostat.kind != BarostatKind::None) {
        positive("nstpcouple", barostat.interval);
        positive("tau-p", barostat.couplingTime);
        for (int axis = 0; axis < 3; ++axis)
            notNegative("compressibility",
                        std::min(barostat.compressibility[axis], barostat.shearCompressibility[axis]));
    }
    if (settings.minimises()) positive("emstep", settings.minimiser.firstMove);

    if (settings.alchemy) {
        const AlchemySettings& alchemy = *settings.alchemy;
        if (alchemy.state < 0) notNegative("init-lambda", alchemy.start);
        const SoftCore& softCore = alchemy.softCore;
        notNegative("sc-alpha", softCore.alpha);
        notNegative("sc-sigma", softCore.sigma);
        if (softCore.kind == SoftCoreKind::Beutler && softCore.alpha != 0)
            requireOption(softCore.power == 1 || softCore.power == 2, "sc-power", softCore.power);
        const DhdlSettings& dhdl = alchemy.dhdl;
        notNegative("nstdhdl", dhdl.interval);
        if (dhdl.interval > 0 && !settings.minimises() &&
            (settings.energyInterval == 0 || dhdl.interval % settings.energyInterval != 0))
            throw InputError("nstdhdl = {} must be a multiple of nstcalcenergy = {}.", dhdl.interval,
                             settings.energyInterval);
        if (!dhdl.hasOwnFile && dhdl.histogramSize > 0) positive("dh-hist-spacing", dhdl.histogramSpacing);
    }

    checkPulling(settings);

    const OutputSettings& output = settings.output;
    notNegative("nstlog", output.log);
    notNegative("nstenergy", output.energies);
    notNegative("nstxout", output.positions);
    notNegative("nstvout", output.velocities);
    notNegative("nstfout", output.forces);
    notNegative("nstxout-compressed", output.compressed);
    if (output.compressed > 0) positive("compressed-x-precision", output.compressedPrecision);
    checkAwh(settings);
}

} // namespace quadrille::tpr
