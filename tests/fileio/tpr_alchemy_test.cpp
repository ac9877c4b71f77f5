// The states A and B, and the lambdas between them, as run inputs describe them.
#include "core/errors.h"
#include "fileio/tpr.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <numbers>

namespace quadrille::test {
namespace {

using enum Interaction;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto hybridAtoms = R"(
1 A 1 R C1 1  0.25 12 B  0.25 12
2 A 1 R C2 1 -0.25 12 A -0.5  12
3 A 1 R C3 1  0    12 A  0    16
4 A 1 R C4 1  0    12
)";

/// Two molecules of four atoms each, with the given interactions.
class Hybrid : public testing::Test {
protected:
    RunInput read(const std::string& interactions, const std::string& mdp,
                  const std::string& atoms = hybridAtoms, const std::string& program = "gmx")
    {
        writeFile(folder / "hybrid.top",
                  "[ defaults ]\n1 1 no 1 0.5\n[ atomtypes ]\nA 6 12 0 A 0.25 0.5\nB 7 14 0 A 1 2\n"
                  "[ moleculetype ]\nhybrid 1\n[ atoms ]" +
                      atoms + interactions + "\n[ system ]\nhybrid\n[ molecules ]\nhybrid 2\n");
        for (const auto& [name, shift] : {std::pair{"hybrid.gro", 0.0}, {"b.gro", 0.5}}) {
            std::string structure = "hybrid\n8\n";
            for (int n = 0; n < 8; ++n)
                structure += fmt::format("    1R       C{}{:5}{:8.3f}{:8.3f}{:8.3f}\n", n % 4 + 1, n + 1,
                                         0.25 * n + shift, 1 + 0.125 * (n % 2), 1 + 0.125 * (n % 3));
            writeFile(folder / name, structure + "4 4 4\n");
        }
        return readTpr(grompp(folder, folder / "hybrid",
                              {.mdp = "verlet-buffer-tolerance = -1\n" + mdp,
                               .program = program,
                               .arguments = {"-rb", "b.gro"}}));
    }

    ScratchFolder folder;
    const std::string halfway = "free-energy = yes\ninit-lambda = 0.5\n";
};

void expectParameters(const InteractionParameters& found, const InteractionParameters& expected)
{
    EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-6), expected));
}

TEST_F(Hybrid, HasItsPerturbedAtomsSetApart)
{
    for (const char* program : {"gmx", "gmx_d"}) {
        const Topology topology =
            read("", "free-energy = yes\nfep-lambdas = 0 1\nmass-lambdas = 0 0.25\ninit-lambda-state = 1",
                 hybridAtoms, program)
                .topology;
        EXPECT_THAT(topology.perturbations, ElementsAre(Perturbation{{12, 12}, {0.25, 0.25}, {0, 1}},
                                                        Perturbation{{12, 12}, {-0.25, -0.5}, {0, 0}},
                                                        Perturbation{{12, 16}, {0, 0}, {0, 0}}));
        for (int n = 0; n < 8; ++n) {
            const Atom& atom = topology.atoms[n];
            EXPECT_EQ(std::tuple(atom.perturbation, atom.type, atom.charge, atom.mass),
                      n % 4 == 3 ? std::tuple(-1, 0, 0, 12) : std::tuple(n % 4, 2, 0, n % 4 == 2 ? 13 : 12));
        }
        const LennardJonesTable& table = topology.lennardJones;
        ASSERT_EQ(table.typeCount, 3);
        EXPECT_EQ(std::tuple(table(0, 0).c6, table(1, 0).c6, table(1, 1).c12), std::tuple(0.25, 0.5, 2));
        for (int type = 0; type < 3; ++type)
            EXPECT_EQ(std::tuple(table(type, 2).c6, table(2, type).c12), std::tuple(0, 0));
    }
}

constexpr auto hybridTerms = R"(
[ bonds ]
1 2 1 0.25 0 0.5 100
1 2 2 0.25 10 0.5 20
1 2 6 0.25 10
1 4 10 0.125 0.25 0.5 0 0.25 0.5 0.75 40
[ constraints ]
2 3 1 0.25 0.375
[ pairs ]
1 4 1 0 0 0.25 0.5
[ angles ]
1 2 3 1 90 10 180 20
1 2 3 2 60 10 120 20
1 2 3 5 90 10 0.25 30 45 20 0.5 40
[ dihedrals ]
1 2 3 4 1 0 0 3 90 5 3
1 2 3 4 3 1 2 3 4 5 6 6 5 4 3 2 1
1 2 3 4 2 90 10 45 20
[ dihedral_restraints ]
1 2 3 4 1 90 0 0 45 180 50
[ position_restraints ]
2 1 0 0 0 10 20 30
2 2 1 0.5 60
)";

TEST_F(Hybrid, HasBothStatesOfEachInteractionThatDiffers)
{
    using std::numbers::pi;
    const std::tuple<Interaction, InteractionParameters, InteractionParameters> expected[] = {
        {Bond, {0.25, 0}, {0.5, 100}},
        {G96Bond, {0.0625, 10}, {0.25, 20}},
        {RestraintBond, {0.125, 0.25, 0.5, 0}, {0.25, 0.5, 0.75, 40}},
        {Constraint, {0.25}, {0.375}},
        {Pair14, {0, 0}, {0.25, 0.5}},
        {Angle, {pi / 2, 10}, {pi, 20}},
        {G96Angle, {0.5, 10}, {-0.5, 20}},
        {UreyBradley, {pi / 2, 10, 0.25, 30}, {pi / 4, 20, 0.5, 40}},
        {ProperDihedral, {0, 0, 3}, {pi / 2, 5, 3}},
        {RyckaertBellemans, {1, 2, 3, 4, 5, 6}, {6, 5, 4, 3, 2, 1}},
        {Improper, {pi / 2, 10}, {pi / 4, 20}},
        {DihedralRestraint, {pi / 2, 0, 0}, {pi / 4, 50, pi}},
        {PositionRestraint, {0, 0, 0, 1.25, 1.125, 1.25, 0, 0, 0}, {0, 0, 0, 1.75, 1.125, 1.25, 10, 20, 30}}};
    const Topology topology = read(hybridTerms, halfway).topology;
    for (const auto& [kind, inA, inB] : expected) {
        SCOPED_TRACE(static_cast<int>(kind));
        ASSERT_EQ(topology.countOf(kind), 2);
        expectParameters(topology.find(kind)->parametersOf(1), inA);
        expectParameters(topology.find(kind)->parametersInB(1), inB);
    }
    for (const Interaction kind : {HarmonicPotential, FlatBottomedRestraint})
        EXPECT_TRUE(topology.find(kind)->parameterSetsB.empty());
}

TEST_F(Hybrid, AnchorsItsRestraintsInEachState)
{
    for (const std::string scaling : {"com", "all"}) {
        const Topology topology = read(hybridTerms, halfway + "refcoord-scaling = " + scaling).topology;
        const InteractionList& list = *topology.find(PositionRestraint);
        for (const auto& [p, x] : {std::pair{list.parametersOf(1), 1.25}, {list.parametersInB(1), 1.75}}) {
            EXPECT_EQ(p[offsetParameter] == 0, scaling == "all");
            EXPECT_GT(p[anchorParameter], 0);
            EXPECT_NEAR(4 * p[anchorParameter] + p[offsetParameter], x, 1e-6);
        }
        EXPECT_TRUE(topology.find(FlatBottomedRestraint)->parameterSetsB.empty());
    }
}

TEST_F(Hybrid, IsItsStateAWithoutFreeEnergy)
{
    const RunInput input = read(hybridTerms, "fep-lambdas = 0 1\ninit-lambda-state = 1");
    EXPECT_FALSE(input.settings.alchemy);
    EXPECT_TRUE(input.topology.perturbations.empty());
    EXPECT_EQ(input.topology.lennardJones.typeCount, 2);
    const Atom& atom = input.topology.atoms[1];
    EXPECT_EQ(std::tuple(atom.isPerturbed(), atom.charge, atom.type), std::tuple(false, -0.25, 0));
    for (const InteractionList& list : input.topology.interactions)
        EXPECT_TRUE(list.parameterSetsB.empty());
}

TEST_F(Hybrid, KeepsThePairsWithinADecoupledMolecule)
{
    const Topology topology =
        read("[ bonds ]\n1 2 1 0.25 10\n2 3 1 0.25 10\n[ pairs ]\n1 2 1 0.125 0.375",
             halfway + "couple-moltype = hybrid\ncouple-lambda1 = none\nsc-alpha = 0.5\nsc-coul = yes",
             "\n1 A 1 R C1 1 0.5\n2 A 1 R C2 1 -0.25\n3 B 1 R C3 1 -0.75\n4 A 1 R C4 1 0.5\n")
            .topology;
    expectParameters(topology.find(ChargedPair14)->parametersOf(0), {0.125, 0.375, 0.5 * 0.5 * -0.25});
    const InteractionList& pairs = *topology.find(NonbondedPair);
    ASSERT_EQ(pairs.size(), 2 * 4);
    EXPECT_THAT(pairs.atomsOf(0), ElementsAre(0, 2));
    expectParameters(pairs.parametersOf(0), {0.5, 1, 0.5 * -0.75});
}

TEST_F(Hybrid, HasTheOptionsOfItsMdp)
{
    const AlchemySettings alchemy = read("", R"(
        free-energy = yes
        init-lambda-state = 1
        fep-lambdas = 0 0.25 1
        coul-lambdas = 0 1 1
        vdw-lambdas = 0 0 1
        sc-alpha = 0.5
        sc-power = 2
        sc-sigma = 0.25
        sc-coul = yes
        nstdhdl = 30
        calc-lambda-neighbors = -1
        dhdl-print-energy = potential
        dhdl-derivatives = no
        separate-dhdl-file = no
        dh-hist-size = 7
        dh-hist-spacing = 0.3)")
                                        .settings.alchemy.value();
    EXPECT_EQ(alchemy.states.size(), 3U);
    EXPECT_THAT(alchemy.lambdasAt(99).values, ElementsAre(0.25, 0.25, 1, 0, 0.25, 0.25, 0.25));
    EXPECT_THAT(alchemy.isSeparate.values, ElementsAre(true, false, true, true, false, false, false));
    const SoftCore& soft = alchemy.softCore;
    EXPECT_EQ(std::tuple(soft.kind, soft.alpha, soft.power, soft.sigma, soft.leastSigma, soft.softensCoulomb),
              std::tuple(SoftCoreKind::Beutler, 0.5, 2, 0.25, 0.25, true));
    const DhdlSettings& dhdl = alchemy.dhdl;
    EXPECT_EQ(std::tuple(dhdl.interval, dhdl.neighbours, dhdl.energy, dhdl.hasDerivatives, dhdl.hasOwnFile,
                         dhdl.histogramSize, dhdl.histogramSpacing),
              std::tuple(30, -1, DhdlEnergy::Potential, false, false, 7, 0.3));

    const SoftCore gapsys = read("", halfway + "sc-function = gapsys\nsc-gapsys-scale-linpoint-lj = 0.75\n"
                                               "sc-gapsys-scale-linpoint-q = 0.5\nsc-gapsys-sigma-lj = 0.25")
                                .settings.alchemy.value()
                                .softCore;
    EXPECT_EQ(std::tuple(gapsys.kind, gapsys.vdwScale, gapsys.coulombScale, gapsys.gapsysSigma),
              std::tuple(SoftCoreKind::Gapsys, 0.75, 0.5, 0.25));
}

TEST_F(Hybrid, IsRefusedIfAConstraintShrinksToNothing)
{
    EXPECT_THAT([&] { read("[ constraints ]\n1 2 1 0.25 0", halfway); },
                testing::ThrowsMessage<UnsupportedError>(HasSubstr("length 0 in state B")));
}

TEST(Lambdas, MoveThroughTheStatesAndStopAtTheEnds)
{
    const auto vdwAt = [](const AlchemySettings& alchemy, int step) {
        return alchemy.lambdasAt(step)[LambdaKind::Vdw];
    };
    EXPECT_EQ(vdwAt({.start = 0.5, .perStep = 0.125}, 6), 1.25);
    EXPECT_EQ(vdwAt({.start = 0.5, .perStep = -0.125}, 6), 0);

    std::vector<Lambdas> states(3);
    states[1][LambdaKind::Vdw] = 0.25;
    states[2][LambdaKind::Vdw] = 1;
    EXPECT_EQ(vdwAt({.states = states, .start = 0.5}, 1), 0.5);
    EXPECT_EQ(vdwAt({.states = states, .start = 0.5, .perStep = 0.125}, 2), 0.625);
    EXPECT_EQ(vdwAt({.states = states, .state = 1, .perStep = -0.125}, 2), 0.125);
    EXPECT_EQ(vdwAt({.states = states, .state = 1, .perStep = 0.125}, 9), 1);
}

} // namespace
} // namespace quadrille::test
