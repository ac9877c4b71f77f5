#include "core/errors.h"
#include "fileio/tpr.h"
#include "support/gromacs.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>
#include <sstream>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using enum Interaction;

constexpr double degree = std::numbers::pi / 180;

template <typename Thrown>
std::string messageOf(const fs::path& path)
{
    try {
        readTpr(path);
    } catch (const Thrown& error) {
        return error.what();
    }
    return "no error";
}

void expectInputError(const fs::path& path, const std::string& words)
{
    const std::string message = messageOf<InputError>(path);
    EXPECT_TRUE(message.starts_with(path.string())) << message;
    EXPECT_NE(message.find(words), std::string::npos) << message;
}

/// The mixture as a release of grompp writes it: one that is installed, or a stored file from another.
class Mixture : public testing::TestWithParam<std::string> {
protected:
    ScratchFolder folder;
    fs::path path = GetParam().ends_with(".tpr") ? dataFile(GetParam())
                                                 : grompp(folder, "mixture", {.program = GetParam()});
};

INSTANTIATE_TEST_SUITE_P(Tpr, Mixture, testing::Values("gmx", "gmx_d", "mixture-2026.tpr"));

struct ExpectedList {
    Interaction kind;
    int size;
    std::vector<int> firstAtoms;
    InteractionParameters firstParameters;
};

TEST_P(Mixture, HasTheInteractionsOfItsTopology)
{
    const ExpectedList expected[] = {
        {Bond, 4 * 3 + 3 * 3, {0, 1}, {0.15, 200000}},
        {G96Bond, 4, {1, 2}, {0.16 * 0.16, 4000000}},
        {Connection, 8, {2, 3}, {}},
        {HarmonicPotential, 4 + 1, {2, 3}, {0.15, 150000}},
        {Angle, 4 * 4 + 3 * 3, {0, 1, 2}, {110 * degree, 400}},
        {G96Angle, 4, {1, 2, 3}, {-0.5, 500}},
        {UreyBradley, 4, {2, 3, 4}, {112 * degree, 300, 0.25, 9000}},
        {ProperDihedral, 8, {0, 1, 2, 3}, {30 * degree, 4, 3}},
        {RyckaertBellemans, 4, {1, 2, 3, 4}, {9, 12, -13, -3, 26, -31}},
        {FourierDihedral, 4, {2, 3, 4, 5}, {3, 2, 3, -6, -2, 0}},
        {Improper, 4, {3, 4, 5, 6}, {60 * degree, 20}},
        {PeriodicImproper, 4, {4, 5, 6, 7}, {180 * degree, 3, 2}},
        {Pair14, 8, {0, 3}, {0.5 * 4 * 0.4 * std::pow(0.35, 6), 0.5 * 4 * 0.4 * std::pow(0.35, 12)}},
        {Constraint, 8, {3, 4}, {0.152}},
        {Settle, 200, {70, 71, 72}, {0.1, 0.1633}},
        {VirtualSite1, 3, {36, 33}, {}},
        {VirtualSite2, 3, {37, 32, 33}, {0.25}},
        {VirtualSite2fd, 3, {38, 32, 34}, {0.05}},
        {VirtualSite3, 3, {39, 32, 33, 34}, {0.25, 0.125}},
        {VirtualSite3fd, 3, {40, 32, 34, 35}, {0.5, 0.06}},
        {VirtualSite3fad, 3, {41, 32, 33, 35}, {-0.02, 0.04 * std::sin(120 * degree)}},
        {VirtualSite3out, 3, {42, 32, 33, 34}, {0.25, 0.375, 1.5}},
        {VirtualSite4fdn, 3, {43, 32, 33, 34, 35}, {0.875, 1.125, 0.03}}};
    const Topology topology = readTpr(path).topology;
    ASSERT_EQ(topology.interactions.size(), std::size(expected));
    for (const auto& [kind, size, atoms, parameters] : expected) {
        SCOPED_TRACE(static_cast<int>(kind));
        const InteractionList* list = topology.find(kind);
        ASSERT_NE(list, nullptr);
        EXPECT_EQ(list->size(), size);
        EXPECT_TRUE(std::ranges::equal(list->atomsOf(0), atoms));
        for (size_t n = 0; n < parameters.size(); ++n)
            EXPECT_NEAR(list->parametersOf(0)[n], parameters[n], 1e-6 * std::abs(parameters[n]));
    }
    const InteractionList& harmonic = *topology.find(HarmonicPotential);
    EXPECT_TRUE(std::ranges::equal(harmonic.atomsOf(3), std::array{26, 27})) << "in the last chain";
    EXPECT_TRUE(std::ranges::equal(harmonic.atomsOf(4), std::array{0, 8})) << "between chains";
    EXPECT_EQ(harmonic.parametersOf(4)[1], 100);
    EXPECT_FLOAT_EQ(topology.find(Constraint)->parametersOf(7)[0], 0.148F);
}

TEST_P(Mixture, HasTheAtomsOfItsTopology)
{
    const Topology topology = readTpr(path).topology;
    EXPECT_EQ(topology.title, "A mixture of everything");
    ASSERT_EQ(topology.atomCount(), 670);
    EXPECT_EQ(topology.coulomb14Scale, 0.75);
    EXPECT_FALSE(topology.periodicMolecules);
    EXPECT_EQ(topology.atoms[15].mass, 15);
    EXPECT_EQ(topology.atoms[15].charge, -0.25);
    EXPECT_EQ(topology.atoms[36].mass, 0);

    const LennardJones carbonWithIon = topology.lennardJones(topology.atoms[0].type, topology.atoms[68].type);
    EXPECT_NEAR(carbonWithIon.c6 / (2 * std::pow(0.33, 6)), 1, 1e-6);
    EXPECT_NEAR(carbonWithIon.c12 / (2 * std::pow(0.33, 12)), 1, 1e-6);

    EXPECT_TRUE(std::ranges::equal(topology.exclusions.of(9), std::array{8, 10, 11, 12}));
    EXPECT_TRUE(topology.exclusions.of(68).empty());
    EXPECT_TRUE(std::ranges::equal(topology.exclusions.of(668), std::array{667, 669}));
    EXPECT_EQ(topology.describe(12), "atom 13 (C5 of TAIL 9)");
    EXPECT_EQ(topology.describe(44), "atom 45 (C1 of FRM 11)");
    EXPECT_EQ(topology.describe(669), "atom 670 (HW2 of SOL 214)");
}

TEST_P(Mixture, StartsFromItsStructure)
{
    const Frame start = readTpr(path).start;
    std::istringstream structure(readFile(dataFile("mixture.gro")));
    std::string line;
    std::getline(std::getline(structure, line), line);
    ASSERT_EQ(start.positions.size(), std::stoul(line));
    for (size_t atom = 0; atom < start.positions.size(); ++atom) {
        std::getline(structure, line);
        Vec3 position, velocity;
        std::istringstream(line.substr(20)) >> position.x >> position.y >> position.z >> velocity.x >>
            velocity.y >> velocity.z;
        EXPECT_LT(norm(start.positions[atom] - position), 1e-6) << atom;
        EXPECT_LT(norm(start.velocities[atom] - velocity), 1e-6) << atom;
    }
    EXPECT_LT(norm(start.box.b - Vec3{0.3, 2.1, 0}), 1e-6);
    EXPECT_LT(norm(start.box.c - Vec3{-0.4, 0.5, 2.05}), 1e-6);
}

TEST(Tpr, ReadsTheSameFromGromacs2019)
{
    const ScratchFolder folder;
    const RunInput old = readTpr(dataFile("water-2019.tpr")), recent = readTpr(grompp(folder, "water"));
    EXPECT_EQ(old.start.box, recent.start.box);
    EXPECT_EQ(old.start.positions, recent.start.positions);
    EXPECT_EQ(old.start.velocities, recent.start.velocities);
    EXPECT_EQ(old.topology.exclusions.partners, recent.topology.exclusions.partners);
    EXPECT_EQ(old.topology.find(Settle)->atoms, recent.topology.find(Settle)->atoms);
    EXPECT_EQ(old.topology.describe(647), "atom 648 (HW2 of SOL 216)");
    EXPECT_EQ(old.topology.atoms[647].charge, 0.4238F);
    EXPECT_EQ(old.settings.nonbonded.vdwCutoff, 0.8F);
    EXPECT_EQ(old.settings.thermostat.groups.at(0).degreesOfFreedom, 216 * 6 - 3);
}

class AnyEncoding : public Mixture {
protected:
    fs::path fileOf(const std::string& bytes)
    {
        fs::remove(folder / "bad.tpr"); // overwriting would wait for the disk
        writeFile(folder / "bad.tpr", bytes);
        return folder / "bad.tpr";
    }
};

INSTANTIATE_TEST_SUITE_P(Tpr, AnyEncoding,
                         testing::Values("gmx", "gmx_d", "mixture-2026.tpr", "water-2019.tpr"));

TEST_P(AnyEncoding, IsRejectedWhenCutOffOrExtended)
{
    const std::string whole = readFile(path);
    std::mt19937 random(1);
    for (size_t trial = 0; trial < 400; ++trial) {
        const size_t length = trial < 120   ? trial
                              : trial < 240 ? whole.size() - (trial - 119)
                                            : random() % whole.size();
        expectInputError(fileOf(whole.substr(0, length)), length == 0 ? "empty" : "damaged");
    }
    expectInputError(fileOf(whole + whole), "damaged");
}

TEST(Tpr, HasTheOptionsOfItsMdp)
{
    const ScratchFolder folder;
    const RunInput input = readTpr(grompp(folder, "mixture", {.mdp = R"(
        dt = 0.002
        nsteps = 5000000000
        init-step = 40
        tinit = 3
        continuation = yes
        nstcalcenergy = 5
        nstcomm = 15
        lincs-order = 6
        lincs-iter = 2
        nstlist = 7
        verlet-buffer-tolerance = -1
        rlist = 0.875
        rcoulomb = 0.75
        rvdw = 0.75
        epsilon-r = 2
        epsilon-rf = 60
        vdw-modifier = force-switch
        rvdw-switch = 0.5
        DispCorr = EnerPres
        tcoupl = v-rescale
        nsttcouple = 4
        ld-seed = 6000000000
        tc-grps = Water non-Water
        tau-t = 0.5 -1
        ref-t = 300 280
        nstxout = 11
        nstvout = 12
        nstfout = 13
        nstxout-compressed = 14
        compressed-x-precision = 100
        nstenergy = 25
        nstlog = 35)"}));
    const RunSettings& s = input.settings;
    EXPECT_EQ(s.timeStep, 0.002);
    EXPECT_EQ(std::tuple(s.stepCount, s.firstStep, s.timeAtStepZero, s.continuation),
              std::tuple(5000000000, 40, 3, true));
    EXPECT_EQ(input.start.step, 40);
    EXPECT_DOUBLE_EQ(input.start.time, 3.08);
    EXPECT_EQ(std::tuple(s.energyInterval, s.comRemovalInterval, s.lincsOrder, s.lincsIterations),
              std::tuple(5, 15, 6, 2));
    EXPECT_EQ(std::tuple(s.listAccuracy.driftTolerance, s.listAccuracy.interval, s.listAccuracy.radius),
              std::tuple(-1, 7, 0.875));
    const NonbondedSettings& n = s.nonbonded;
    EXPECT_EQ(std::tuple(n.coulomb, n.coulombCutoff, n.epsilonR, n.epsilonRf),
              std::tuple(CoulombForm::ReactionField, 0.75, 2, 60));
    EXPECT_EQ(std::tuple(n.vdwModifier, n.vdwCutoff, n.vdwSwitch),
              std::tuple(VdwModifier::ForceSwitch, 0.75, 0.5));
    EXPECT_EQ(s.dispersionCorrection, DispersionCorrection::EnergyAndPressure);
    const OutputSettings& o = s.output;
    EXPECT_EQ(std::tuple(o.positions, o.velocities, o.forces, o.compressed, o.energies, o.log,
                         o.compressedPrecision),
              std::tuple(11, 12, 13, 14, 25, 35, 100));

    const ThermostatSettings& t = s.thermostat;
    EXPECT_EQ(std::tuple(t.kind, t.interval, t.seed),
              std::tuple(ThermostatKind::VelocityRescale, 4, 6000000000));
    ASSERT_EQ(t.groups.size(), 2U);
    EXPECT_EQ(std::tuple(t.groups[0].name, t.groups[0].temperature, t.groups[0].couplingTime),
              std::tuple("Water"s, 300, 0.5));
    EXPECT_EQ(std::tuple(t.groups[1].name, t.groups[1].temperature, t.groups[1].couplingTime),
              std::tuple("non-Water"s, 280, -1));
    EXPECT_NEAR(t.groups[0].degreesOfFreedom + t.groups[1].degreesOfFreedom, 3 * (670 - 24) - 608 - 3, 1e-3);
    ASSERT_EQ(t.groupOfAtom.size(), 670U);
    EXPECT_EQ(std::tuple(t.groupOfAtom[69], t.groupOfAtom[70]), std::tuple(1, 0));
}

TEST(Tpr, TellsTheFormsOfThePotentialApart)
{
    const ScratchFolder folder;
    const auto forms = [&](const std::string& mdp) {
        const RunSettings s = readTpr(grompp(folder, "argon", {.mdp = mdp})).settings;
        return std::tuple(s.nonbonded.coulomb, s.nonbonded.vdwModifier, s.dispersionCorrection);
    };
    EXPECT_EQ(
        forms("coulombtype = cut-off"),
        std::tuple(CoulombForm::ShiftedCutoff, VdwModifier::PotentialShift, DispersionCorrection::None));
    EXPECT_EQ(forms("coulombtype = cut-off\ncoulomb-modifier = none\nvdw-modifier = none\nDispCorr = Ener"),
              std::tuple(CoulombForm::PlainCutoff, VdwModifier::None, DispersionCorrection::Energy));
    EXPECT_EQ(
        forms("coulombtype = reaction-field-zero\nvdwtype = switch\nrvdw-switch = 0.7"),
        std::tuple(CoulombForm::ReactionField, VdwModifier::PotentialSwitch, DispersionCorrection::None));
}

TEST(Tpr, AcceptsOptionsThatHaveNoEffect)
{
    const ScratchFolder folder;
    const RunInput input = readTpr(grompp(folder, "water", {.mdp = R"(
        constraint-algorithm = shake
        comm-mode = none
        nsteps = -1
        energygrps = System
        compressed-x-grps = System
        nstxout-compressed = 5
        freezegrps = System
        freezedim = N N N
        electric-field-x = 0 10 0 0
        disre = simple
        fep-lambdas = 0 0.5 1
        ref-p = 1
        pull-ncoords = 1)"}));
    EXPECT_EQ(input.settings.stepCount, -1);
    EXPECT_EQ(input.settings.comRemovalInterval, 0);
    ASSERT_EQ(input.settings.thermostat.groups.size(), 1U);
    EXPECT_LT(input.settings.thermostat.groups[0].couplingTime, 0);
    EXPECT_TRUE(input.settings.thermostat.groupOfAtom.empty());
    EXPECT_TRUE(
        readTpr(grompp(folder, "argon", {.mdp = "periodic-molecules = yes"})).topology.periodicMolecules);
}

struct Refusal {
    std::string mdp;
    std::vector<std::string> features; ///< how each line of the message starts
    std::string topology;              ///< added to the mixture's chain
};

std::ostream& operator<<(std::ostream& out, const Refusal& refusal)
{
    return out << refusal.features.back();
}

class Refused : public testing::TestWithParam<Refusal> {};

TEST_P(Refused, NamesEachFeatureAndNoOther)
{
    const ScratchFolder folder;
    writeFile(folder / "extra.itp", GetParam().topology);
    std::string groups = "[ a ]\n1 2\n[ b ]\n9 10\n[ System ]\n";
    for (int atom = 1; atom <= 670; ++atom)
        groups += std::to_string(atom) + "\n";
    writeFile(folder / "groups.ndx", groups);
    const std::string mdp = "define = -DEXTRA\ninclude = -I" + folder.path().string() + "\n" + GetParam().mdp;
    GromppOptions options{.mdp = mdp};
    if (mdp.find("= a\n") != std::string::npos) options.arguments = {"-n", "groups.ndx"};
    const std::string message = messageOf<UnsupportedError>(grompp(folder, "mixture", options));
    EXPECT_EQ(std::ranges::count(message, '\n'), std::ssize(GetParam().features)) << message;
    for (const std::string& feature : GetParam().features)
        EXPECT_NE(message.find("\n  - " + feature), std::string::npos) << message;
}

std::vector<Refusal> refusals()
{
    const std::string bath = "tc-grps = System\ntau-t = 1\nref-t = 300\n";
    const std::string lambdas = "fep-lambdas = 0 0.5 1\ninit-lambda-state = 0\n";
    const std::string expanded =
        lambdas + bath + "integrator = md-vv\ntcoupl = v-rescale\nnstexpanded = 10\n";
    return {
        {"coulombtype = PME\npme-order = 8", {"pme-order = 8"}},
        {"coulombtype = P3M-AD", {"coulombtype = P3M-AD"}},
        {"mts = yes\nmts-level2-forces = pair dihedral",
         {"pair in mts-level2-forces", "dihedral in mts-level2-forces"}},
        {"integrator = nm", {"integrator = nm"}},
        {"acc-grps = Water\naccelerate = 0 0 1\ncos-acceleration = 0.1", {"more than one of acc-grps"}},
        {"deform = 0 0 0.01 0 0 0", {"deform from before GROMACS 2024"}},
        {"integrator = md-vv-avek\nnsttcouple = 1\nnstpcouple = 1", {"integrator = md-vv-avek"}},
        {expanded + "free-energy = expanded", {"free-energy = expanded", "nstexpanded"}},
        {expanded + "simulated-tempering = yes\nsim-temp-high = 400\ntemperature-lambdas = 0 0.5 1",
         {"simulated-tempering", "nstexpanded"}},
        {"rotation = yes\nrot-group0 = a\nrot-k0 = 10", {"rotation"}},
        {"IMD-group = Water", {"IMD-group"}},
        {"swapcoords = Z\nsplit-group0 = HEAD\nsplit-group1 = TAIL\nsolvent-group = Water\niontype0-name = "
         "CAT",
         {"swapcoords"}},
        {"density-guided-simulation-active = yes\ndensity-guided-simulation-group = Water",
         {"density-guided-simulation-active"}},
        {"define = -DSHELL\nnstcalcenergy = 1", {"[ atomtypes ] of ptype S"}},
        {"", {"[ constraints ] of length 0"}, "[ constraints ]\n1 3 2 0\n"},
        {"disre = ensemble",
         {"disre = ensemble", "distance or orientation restraints in several copies"},
         "[ distance_restraints ]\n1 5 1 0 1 0 0.3 0.4 1\n"},
        {"",
         {"[ polarization ]", "[ thole_polarization ]"},
         "[ polarization ]\n1 2 1 0.001\n[ thole_polarization ]\n1 2 4 5 1 2.6 0.001 0.001\n"},
    };
}

INSTANTIATE_TEST_SUITE_P(Tpr, Refused, testing::ValuesIn(refusals()));

/// Two atoms of a type that the test defines.
fs::path gromppPair(const ScratchFolder& folder, const std::string& types, const std::string& molecule,
                    const std::string& mdp = "")
{
    writeFile(folder / "pair.top", types + "\n[ moleculetype ]\npair 1\n[ atoms ]\n1 A 5 R A 1\n" + molecule +
                                       "\n[ system ]\npair\n[ molecules ]\npair 1\n");
    writeFile(folder / "pair.gro", "pair\n2\n    1R        A    1   1.000   1.000   1.000\n"
                                   "    1R        B    2   1.000   1.000   1.400\n3 3 3\n");
    return grompp(folder, folder / "pair", {.mdp = "verlet-buffer-tolerance = -1\n" + mdp});
}

constexpr auto plainTypes = "[ defaults ]\n1 2\n[ atomtypes ]\nA 6 10 0 A 0.3 1\nV 0 0 0 V 0 0";

TEST(Tpr, GivesZeroForAbsentVelocitiesAndKeepsALoneMoleculesResidueNumber)
{
    const ScratchFolder folder;
    const RunInput input = readTpr(gromppPair(folder, plainTypes, "2 A 5 R B 1"));
    EXPECT_EQ(input.start.velocities, std::vector<Vec3>(2));
    EXPECT_EQ(input.topology.describe(1), "atom 2 (B of R 5)");
}

TEST(Tpr, RefusesOtherPairPotentialsParticlesAndBoundaries)
{
    const ScratchFolder folder;
    const auto expectRefusal = [](const fs::path& path, const std::string& list) {
        const std::string message = messageOf<UnsupportedError>(path);
        EXPECT_TRUE(message.ends_with(":\n  - " + list)) << message;
    };
    expectRefusal(
        gromppPair(folder, "[ defaults ]\n1 2 no 1 1 9\n[ atomtypes ]\nA 10 0 A 0.3 1", "2 A 5 R B 1"),
        "[ defaults ] with a repulsion power other than 12");
    expectRefusal(
        gromppPair(folder, "[ defaults ]\n2 1\n[ atomtypes ]\nA 10 0 A 1000 30 0.001", "2 A 5 R B 1"),
        "[ defaults ] nbfunc 2 (Buckingham)");
    expectRefusal(gromppPair(folder, plainTypes, "2 V 5 R B 1"),
                  "a massless particle that no [ virtual_sites ] entry constructs: atom 2 (B of R 5)");
    expectRefusal(
        gromppPair(folder, plainTypes, "2 A 5 R B 1\n[ bonds ]\n1 2 1 0.4 9", "qmmm-cp2k-active = yes"),
        "atoms taken out of the force field, for QM/MM or a neural network\n  - qmmm-cp2k-active");
    expectRefusal(gromppPair(folder, plainTypes, "2 A 5 R B 1",
                             "pbc = xy\nnwall = 2\nwall-atomtype = A A\nwall-type = table"),
                  "wall-type = table");
}

TEST(Tpr, RefusesAnUnknownOptionOnlyIfItIsSet)
{
    const ScratchFolder folder;
    const auto withRenamedField = [&](const std::string& mdp) {
        std::string bytes = readFile(grompp(folder, "argon", {.mdp = mdp}));
        writeFile(folder / "new.tpr", bytes.replace(bytes.find("electric-field"), 8, "magnetic"));
        return messageOf<UnsupportedError>(folder / "new.tpr");
    };
    EXPECT_EQ(withRenamedField(""), "no error");
    EXPECT_TRUE(withRenamedField("electric-field-z = 1 0 0 0")
                    .ends_with(":\n  - magnetic-field-z-E0 (an unknown option)"));
}

TEST(Tpr, SaysWhatAForeignFileIs)
{
    const ScratchFolder folder;
    expectInputError(folder / "absent.tpr", "No such file");
    expectInputError(folder.path(), "directory");
    expectInputError(dataFile("water.gro"), "is text, not a run input (.tpr). `gmx grompp`");
    expectInputError(dataFile("base.mdp"), "is text");

    grompp(folder, "argon", {.mdp = "nsteps = 1\nnstxout = 1\nnstxout-compressed = 1"});
    gmx(folder, {"mdrun", "-nt", "1", "-deffnm", "topol"});
    for (const std::string suffix : {".cpt", ".trr", ".xtc", ".edr"})
        expectInputError(folder / ("topol" + suffix), "(" + suffix + "), not a run input");
}

TEST(Tpr, SaysWhatIsWrongWithARunInput)
{
    const ScratchFolder folder;
    const std::string whole =
        readFile(grompp(folder, "argon", {.mdp = "verlet-buffer-tolerance = -1\nrlist = 0.9"}));
    const auto changed = [&](size_t place, const std::string& bytes) {
        writeFile(folder / "changed.tpr", std::string(whole).replace(place, bytes.size(), bytes));
        return folder / "changed.tpr";
    };
    const size_t tag = whole.find("release"), version = tag - 16;
    expectInputError(changed(version, "\0\0\0\x52"s), "82, is too old");
    expectInputError(changed(version, "\0\0\0\x8b"s), "139, is too new");
    expectInputError(changed(tag, "private"), "a modified GROMACS");
    const size_t boxWidth = whole.find("\x40\x0c\xcc\xcd"); // 2.2
    expectInputError(changed(boxWidth, "\x3f\xc0\0\0"s), "cut-off");
    expectInputError(changed(boxWidth, "\x7f\xc0\0\0"s), "not finite");
    const size_t timeStep = whole.rfind("\x3f\x50\x62\x4d\xd2\xf1\xa9\xfc"); // 0.001
    expectInputError(changed(timeStep, "\xbf"), "dt = -0.001");
}

} // namespace
} // namespace quadrille::test
