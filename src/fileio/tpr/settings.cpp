// The run options, in the file's order. Comments give the .mdp names of the fields that are skipped: they
// have no effect unless a feature that is refused turns them on.
#include "core/errors.h"
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

using Names = std::initializer_list<std::string_view>;

class SettingsReader {
public:
    SettingsReader(Cursor& in, System& system, Refusals& refusals)
        : in_(in), topology_(system.topology), groupings_(system.groupings), refusals_(refusals)
    {
    }

    RunSettings read()
    {
        choose("pbc", {"xyz", "no", "xy", "screw"}, {"xyz"});
        topology_.periodicMolecules = in_.boolean();
        readIntegrator();
        readIntervals();
        readListAccuracy();
        readNonbonded();
        readCoupling();
        readFreeEnergy(in_, refusals_);
        readConstraintsAndDriving();
        readPulling(in_, refusals_);
        readAwh(in_, refusals_);
        readRotation(in_, refusals_);
        readInteractiveMd(in_, refusals_);
        readGroups();
        readWalls();
        readSwapping(in_, refusals_);
        readQmmm(in_, refusals_);
        readModules(in_, refusals_);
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

    bool anyNonZero(std::int64_t realCount)
    {
        bool found = false;
        for (std::int64_t n = 0; n < realCount; ++n)
            found |= in_.real() != 0;
        return found;
    }

    bool anyFlag(size_t count)
    {
        return std::ranges::any_of(in_.integers(count), [](int flag) { return flag != 0; });
    }

    void readIntegrator()
    {
        choose("integrator",
               {"md", "steep", "cg", "bd", "sd2", "nm", "l-bfgs", "tpi", "tpic", "sd", "md-vv", "md-vv-avek",
                "mimic"},
               {"md"});
        settings_.stepCount = std::max<std::int64_t>(in_.integer64(), -1);
        settings_.firstStep = in_.integer64();
        in_.skip("i"); // simulation-part
        if (in_.version >= since::multipleTimeSteps && in_.boolean()) {
            refusals_.add("mts (multiple time stepping)");
            in_.skipList("ii");
        }
        if (in_.version >= since::massRepartitioning) in_.skip("r"); // grompp has changed the masses
        if (in_.version >= since::ensembleTemperature) in_.skip("ir");
    }

    void readIntervals()
    {
        settings_.energyInterval = in_.integer();
        choose("cutoff-scheme", {"Verlet", "group"}, {"Verlet"});
        in_.skip("i"); // ns-type
        settings_.listAccuracy.interval = in_.integer();
        in_.skip("ir"); // unused, rtpi
        const int comInterval = in_.integer();
        const std::string_view comMode = choose(
            "comm-mode", {"Linear", "Angular", "None", "Linear-acceleration-correction"}, {"Linear", "None"});
        settings_.comRemovalInterval = comMode == "None" ? 0 : comInterval;
        refusals_.addIf(settings_.comRemovalInterval != 0 && !groupings_.comRemoval.groupOfAtom.empty(),
                        "comm-grps other than the whole system");
        in_.skip("ii"); // nstcgsteep, nbfgscorr

        OutputSettings& output = settings_.output;
        for (int* interval : {&output.log, &output.positions, &output.velocities, &output.forces,
                              &output.energies, &output.compressed})
            *interval = in_.integer();
        settings_.timeAtStepZero = in_.floating(8);
        settings_.timeStep = in_.floating(8);
        output.compressedPrecision = in_.real();
        refusals_.addIf(output.compressed != 0 && !groupings_.compressedOutput.groupOfAtom.empty(),
                        "compressed-x-grps other than the whole system");
    }

    void readListAccuracy()
    {
        ListAccuracy& accuracy = settings_.listAccuracy;
        accuracy.driftTolerance = in_.real();
        accuracy.pressureTolerance = in_.version >= since::pressureTolerance ? in_.real() : -1;
        accuracy.radius = in_.real();
        in_.skip("i"); // nstcalclr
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
                   {"Cut-off", "Reaction-Field", "Reaction-Field-zero"});
        const bool shifted = choose("coulomb-modifier", modifiers, {"Potential-shift", "None"}) != "None";
        nonbonded.coulomb = coulomb != "Cut-off" ? CoulombForm::ReactionField
                            : shifted            ? CoulombForm::ShiftedCutoff
                                                 : CoulombForm::PlainCutoff;
        in_.skip("r"); // rcoulomb-switch
        nonbonded.coulombCutoff = in_.real();

        // grompp turns Switch and Shift into modifiers, except under the group scheme.
        choose("vdwtype", {"Cut-off", "Switch", "Shift", "User", "Encad-shift", "PME"}, {"Cut-off"});
        const std::string_view modifier = choose(
            "vdw-modifier", modifiers, {"Potential-shift", "None", "Potential-switch", "Force-switch"});
        nonbonded.vdwModifier = modifier == "Potential-shift"    ? VdwModifier::PotentialShift
                                : modifier == "Potential-switch" ? VdwModifier::PotentialSwitch
                                : modifier == "Force-switch"     ? VdwModifier::ForceSwitch
                                                                 : VdwModifier::None;
        nonbonded.vdwSwitch = in_.real();
        nonbonded.vdwCutoff = in_.real();
        const std::string_view correction = choose(
            "DispCorr", {"no", "EnerPres", "Ener", "AllEnerPres", "AllEner"}, {"no", "EnerPres", "Ener"});
        settings_.dispersionCorrection = correction == "EnerPres" ? DispersionCorrection::EnergyAndPressure
                                         : correction == "Ener"   ? DispersionCorrection::Energy
                                                                  : DispersionCorrection::None;
        nonbonded.epsilonR = in_.real();
        nonbonded.epsilonRf = in_.real();
        in_.skip("r");       // table-extension
        in_.skip("r iii i"); // fourierspacing, fourier-nx, -ny and -nz, pme-order
        in_.skip("rr ir i"); // ewald-rtol and -rtol-lj, ewald-geometry, epsilon-surface, lj-pme-comb-rule
    }

    void readCoupling()
    {
        settings_.continuation = in_.boolean();
        const std::string_view thermostat = choose(
            "tcoupl", {"no", "Berendsen", "Nose-Hoover", "yes", "Andersen", "Andersen-massive", "V-rescale"},
            {"no", "V-rescale"});
        in_.skip("b"); // print-nose-hoover-chain-variables
        const int interval = in_.integer();
        if (thermostat == "V-rescale")
            settings_.thermostat = {.kind = ThermostatKind::VelocityRescale, .interval = interval};

        choose("pcoupl", {"no", "Berendsen", "Parrinello-Rahman", "Isotropic", "MTTK", "C-rescale"}, {"no"});
        in_.skip("iir");   // pcoupltype, nstpcouple, tau-p
        in_.skip("r", 18); // the tensors ref-p and compressibility
        in_.skip("i");     // refcoord-scaling
        in_.skip("rrr rrr", in_.version >= since::severalRestraintCentres ? in_.integer() : 1);
        in_.skip("r"); // shake-tol
    }

    void readConstraintsAndDriving()
    {
        in_.skip("iibrri rri"); // how distance and orientation restraints act, if the topology has any
        in_.skip("rr b ir");    // emstep, emtol, shake-sor, niter, fcstep
        const bool shake = in_.choice({"LINCS", "SHAKE"}, "constraint-algorithm") == "SHAKE";
        refusals_.addIf(shake && topology_.find(Interaction::Constraint), "constraint-algorithm = SHAKE");
        settings_.lincsOrder = in_.integer();
        in_.skip("r"); // lincs-warnangle
        settings_.lincsIterations = in_.integer();
        in_.skip("r"); // bd-fric
        settings_.thermostat.seed = in_.integer64();
        refusals_.addIf(anyNonZero(9), "deform");
        refusals_.addIf(anyNonZero(1), "cos-acceleration");
        in_.skip("iiii rrrr"); // userint and userreal, which unmodified GROMACS ignores
    }

    void readGroups()
    {
        const size_t bathCount = in_.count("rrr");
        in_.skip("i"); // nh-chain-length
        const bool hasAcceleration =
            in_.version < since::noAcceleration || in_.version >= since::accelerationAgain;
        const size_t acceleratedCount = hasAcceleration ? in_.count("rrr") : 0;
        const size_t frozenCount = in_.count("iii"), energyGroupCount = in_.count("i");

        readTemperatureGroups(bathCount);
        refusals_.addIf(anyFlag(3 * frozenCount), "freezegrps");
        refusals_.addIf(anyNonZero(static_cast<std::int64_t>(3 * acceleratedCount)),
                        "acc-grps and accelerate");
        refusals_.addIf(!groupings_.energy.groupOfAtom.empty(), "energygrps other than the whole system");
        constexpr int excluded = 1, tabulated = 2;
        for (const int flags : in_.integers(energyGroupCount * energyGroupCount)) {
            if (flags & excluded) refusals_.add("energygrp-excl");
            if (flags & tabulated) refusals_.add("energygrp-table");
        }
        refusals_.addIf(anyFlag(bathCount), "annealing");
        for (const int pointCount : in_.integers(bathCount))
            in_.skip("rr", pointCount);
    }

    void readTemperatureGroups(size_t count)
    {
        ThermostatSettings& thermostat = settings_.thermostat;
        in_.require(count > 0 && count == groupings_.temperature.names.size(), "tc-grps has lost a group");
        for (const std::string& name : groupings_.temperature.names)
            thermostat.groups.push_back({.name = name, .degreesOfFreedom = in_.real()});
        for (TemperatureGroup& group : thermostat.groups)
            group.temperature = in_.real();
        for (TemperatureGroup& group : thermostat.groups) {
            const double time = in_.real();
            if (thermostat.kind != ThermostatKind::None) group.couplingTime = time;
        }
        thermostat.groupOfAtom = std::move(groupings_.temperature.groupOfAtom);
    }

    void readWalls()
    {
        refusals_.addIf(in_.integer() != 0, "nwall (walls)");
        in_.skip("ir ii rr r");
    }

    Cursor& in_;
    Topology& topology_;
    Groupings& groupings_;
    Refusals& refusals_;
    RunSettings settings_;
};

} // namespace

RunSettings readSettings(Cursor& in, System& system, Refusals& refusals)
{
    return SettingsReader(in, system, refusals).read();
}

void checkSettings(const RunSettings& settings)
{
    const auto require = [](bool condition, std::string_view option, double value) {
        if (!condition) throw InputError("No run is possible with {} = {:g}.", option, value);
    };
    const auto positive = [&](std::string_view option, double value) { require(value > 0, option, value); };
    const auto notNegative = [&](std::string_view option, double value) {
        require(value >= 0, option, value);
    };

    constexpr std::int64_t mostSteps = std::int64_t{1} << 61; // so that sums of steps can't overflow
    require(settings.stepCount < mostSteps, "nsteps", settings.stepCount);
    require(settings.firstStep >= 0 && settings.firstStep < mostSteps, "init-step", settings.firstStep);
    positive("dt", settings.timeStep);
    notNegative("nstcalcenergy", settings.energyInterval);
    notNegative("nstcomm", settings.comRemovalInterval);
    notNegative("lincs-order", settings.lincsOrder);
    notNegative("lincs-iter", settings.lincsIterations);
    positive("nstlist", settings.listAccuracy.interval);

    const NonbondedSettings& nonbonded = settings.nonbonded;
    positive("rcoulomb", nonbonded.coulombCutoff);
    positive("rvdw", nonbonded.vdwCutoff);
    notNegative("epsilon-r", nonbonded.epsilonR);
    if (nonbonded.coulomb == CoulombForm::ReactionField) notNegative("epsilon-rf", nonbonded.epsilonRf);
    if (nonbonded.vdwModifier == VdwModifier::ForceSwitch ||
        nonbonded.vdwModifier == VdwModifier::PotentialSwitch)
        require(nonbonded.vdwSwitch >= 0 && nonbonded.vdwSwitch < nonbonded.vdwCutoff, "rvdw-switch",
                nonbonded.vdwSwitch);
    if (settings.listAccuracy.driftTolerance <= 0)
        require(settings.listAccuracy.radius >= nonbonded.cutoff(), "rlist", settings.listAccuracy.radius);

    positive("nsttcouple", settings.thermostat.interval);
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        notNegative("a group's degrees of freedom", group.degreesOfFreedom);
        if (group.couplingTime >= 0) notNegative("ref-t", group.temperature);
    }

    const OutputSettings& output = settings.output;
    notNegative("nstlog", output.log);
    notNegative("nstenergy", output.energies);
    notNegative("nstxout", output.positions);
    notNegative("nstvout", output.velocities);
    notNegative("nstfout", output.forces);
    notNegative("nstxout-compressed", output.compressed);
    if (output.compressed > 0) positive("compressed-x-precision", output.compressedPrecision);
}

} // namespace quadrille::tpr
