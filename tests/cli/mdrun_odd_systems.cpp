// Frozen, rough and overlapping structures, and other inputs on which a run could claim a false success or
// raise a false alarm.
#include "cli/program.h"
#include "cli/results.h"
#include "core/box.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>
#include <random>
#include <set>

namespace quadrille::test {
namespace {

using testing::DoubleNear, testing::HasSubstr, testing::Not, testing::Pointwise;

constexpr double oddEdge = 2.6; ///< nm, of the cubic box
constexpr Box oddBox{{oddEdge, 0, 0}, {0, oddEdge, 0}, {0, 0, oddEdge}};

/// Identical molecules of one kind of atom.
struct OddSystem {
    std::vector<double> charges;
    std::string sections; ///< that join a molecule's atoms
    std::vector<Vec3> positions;
    size_t siteCount = 0; ///< so many of a molecule's last atoms are virtual

    /// Copies of a molecule on a cubic lattice, each atom displaced by up to `roughness` along each axis.
    void fill(int side, const std::vector<Vec3>& molecule, double roughness)
    {
        std::mt19937 random(5);
        const auto draw = [&] { return roughness * (static_cast<double>(random() % 2001) / 1000 - 1); };
        for (int cell = 0; cell < side * side * side; ++cell) {
            const int x = cell % side, y = cell / side % side, z = cell / (side * side);
            for (const Vec3 offset : molecule)
                positions.push_back(oddEdge / side * Vec3{x + 0.2, y + 0.2, z + 0.2} + offset +
                                    Vec3{draw(), draw(), draw()});
        }
    }

    /// Makes topol.tpr, with the first `firstCount` atoms in the group First, and the others in Rest.
    void prepare(const ScratchFolder& folder, const std::string& mdp, int firstCount = 1) const
    {
        std::string top = "[ defaults ]\n1 2\n[ atomtypes ]\nA 14 0 A 0.33 0.5\nV 0 0 V 0 0\n[ moleculetype "
                          "]\nM 3\n[ atoms ]\n";
        for (size_t n = 0; n < charges.size(); ++n)
            top += fmt::format("{} {} 1 M A 1 {}\n", n + 1, n + siteCount < charges.size() ? "A" : "V",
                               charges[n]);
        writeFile(folder / "odd.top", fmt::format("{}{}[ system ]\nodd\n[ molecules ]\nM {}\n", top, sections,
                                                  positions.size() / charges.size()));
        std::string gro = fmt::format("odd\n{}\n", positions.size()), index = "[ First ]\n";
        for (int n = 0; n < std::ssize(positions); ++n) {
            gro += fmt::format("    1M        A{:5}{:8.3f}{:8.3f}{:8.3f}\n", n + 1, positions[n].x,
                               positions[n].y, positions[n].z);
            index += fmt::format("{}{}\n", n == firstCount ? "[ Rest ]\n" : "", n + 1);
        }
        writeFile(folder / "odd.gro", gro + fmt::format("{0} {0} {0}\n", oddEdge));
        writeFile(folder / "index.ndx", index);
        grompp(folder, folder / "odd", {.mdp = mdp, .arguments = {"-n", "index.ndx"}});
    }
};

OddSystem oddAtoms()
{
    OddSystem system{{0}};
    system.fill(6, {{}}, 0.01);
    return system;
}

/// Zigzags of five atoms, whose constraints form a network; or else of four, as a star on the second.
OddSystem oddMolecules(bool isNetwork, double roughness)
{
    OddSystem chains{{0.2, -0.2, 0, -0.2, 0.2},
                     "[ constraints ]\n1 2 1 0.12\n2 3 1 0.12\n3 4 1 0.12\n4 5 1 0.12\n"
                     "[ angles ]\n1 2 3 1 110 300\n2 3 4 1 110 300\n3 4 5 1 110 300\n[ exclusions ]\n1 5\n"};
    chains.fill(4, {{}, {0.12, 0, 0}, {0.16, 0.113, 0}, {0.16, 0.155, 0.112}, {0.27, 0.17, 0.16}}, roughness);
    OddSystem stars{{0.2, -0.2, -0.2, 0.2},
                    "[ constraints ]\n2 1 1 0.12\n2 3 1 0.12\n2 4 1 0.12\n"
                    "[ angles ]\n1 2 3 1 110 300\n1 2 4 1 110 300\n3 2 4 1 110 300\n"};
    stars.fill(4, {{}, {0.12, 0, 0}, {0.16, 0.113, 0}, {0.16, -0.057, 0.098}}, roughness);
    return isNetwork ? chains : stars;
}

const std::string firstIsFrozen = "freezegrps = First\nfreezedim = Y Y Y\n";
const std::string oddHeat = "gen-vel = yes\ngen-temp = 300\ngen-seed = 1\n";

CommandResult runOddOnRanks(const ScratchFolder& folder, const Words& flags)
{
    return runCommand(folder, Words{TEST_LAUNCHER, TEST_MPIRUN, "2", programPath(), "mdrun", "-nb", "cpu",
                                    "-ntomp", "1", "-pin", "off"} +
                                  flags);
}

/// The angles in the LINCS warnings, by step and by the two atoms, which count from 0.
std::map<std::array<int, 3>, double> warnedAngles(const std::string& text)
{
    std::map<std::array<int, 3>, double> angles;
    std::istringstream lines(text);
    int step = -1;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        int from = 0, to = 0;
        double angle = 0;
        if (line.ends_with("LINCS WARNING"))
            step = std::stoi(line.substr(std::string_view("Step").size()));
        else if (line.empty())
            step = -1;
        else if (step >= 0 && words >> from >> to >> angle)
            angles[{step, from - 1, to - 1}] = angle;
    }
    return angles;
}

using OddSystems = ProgramOnEveryBackend;
ON_EVERY_BACKEND(OddSystems);

TEST_P(OddSystems, WarnOfJustTheConstraintsThatTurnTooFar)
{
    for (const bool isNetwork : {false, true}) {
        const OddSystem system = oddMolecules(isNetwork, 0);
        constexpr double limit = 1.3; // degrees
        system.prepare(folder,
                       oddHeat +
                           fmt::format("dt = 0.002\nnsteps = 4\nnstxout = 1\nlincs-warnangle = {}\n", limit));
        const CommandResult result = run({"mdrun"});
        ASSERT_TRUE(succeeded(result));
        const auto warned = warnedAngles(result.err);
        EXPECT_EQ(warned, warnedAngles(readFile(folder / "md.log")));

        const std::vector<Vec3> x = dumpedVectors(folder, "traj.trr", "x");
        const auto count = static_cast<int>(system.positions.size()),
                   size = static_cast<int>(system.charges.size());
        int turnCount = 0;
        for (int step = 0; step < 4; ++step)
            for (int to = 0; to < count; ++to) {
                if (to % size == 0) continue;
                const int from = !isNetwork && to % size == 3 ? to - 2 : to - 1;
                const auto bondAt = [&](int when) {
                    return oddBox.minimumImage(x.at(when * count + to) - x.at(when * count + from));
                };
                const Vec3 before = bondAt(step), after = bondAt(step + 1);
                const double angle =
                    std::atan2(norm(cross(before, after)), dot(before, after)) * 180 / std::numbers::pi;
                if (const auto entry = warned.find({step, from, to}); entry != warned.end()) {
                    EXPECT_NEAR(entry->second, angle, 0.07);
                    EXPECT_GT(angle, limit - 0.02);
                    ++turnCount;
                } else {
                    EXPECT_LT(angle, limit + 0.02) << "step " << step << ", atom " << to;
                }
            }
        EXPECT_GT(turnCount, 4);
    }
}

TEST_P(OddSystems, LeaveFrozenConstraintsAsTheyAre)
{
    for (const bool isNetwork : {false, true}) {
        OddSystem system = oddMolecules(isNetwork, 0);
        system.positions[0].x -= 0.06; // half as long again
        // The last atom of the molecule is free.
        const int frozenCount = static_cast<int>(system.charges.size()) - 1;
        system.prepare(folder, oddHeat + firstIsFrozen + "nsteps = 30\nnstxout = 30\n", frozenCount);
        const CommandResult result = run({"mdrun"});
        ASSERT_TRUE(succeeded(result));
        EXPECT_THAT(result.err, Not(HasSubstr("LINCS WARNING")));
        const std::vector<Vec3> frames = dumpedVectors(folder, "traj.trr", "x");
        const std::span last = std::span(frames).last(system.positions.size());
        for (int atom = 0; atom < frozenCount; ++atom)
            EXPECT_LT(norm(last[atom] - system.positions[atom]), 1e-3);
        EXPECT_NEAR(norm(last[frozenCount] - last[isNetwork ? 3 : 1]), 0.12, 1e-4);
    }
}

TEST_P(OddSystems, KeepTheLargestGroupsEnergyApartFromAHugeOne)
{
    OddSystem system{{0.1}};
    system.fill(6, {{}}, 0.01);
    const std::string mdp = "nsteps = 0\ncomm-mode = none\nepsilon-rf = 1\n";
    system.prepare(folder, mdp);
    ASSERT_TRUE(succeeded(run({"mdrun", "-e", "alone"})));

    // A frozen sheet lies between two of its layers.
    constexpr int side = 14;
    for (int row = 0; row < side; ++row)
        for (int column = 0; column < side; ++column)
            system.positions.insert(system.positions.begin(), {0.13 * row, 0.13 * column, 0.3});
    system.prepare(folder, mdp + firstIsFrozen + "energygrps = First Rest\n", side * side);
    ASSERT_TRUE(succeeded(run({"mdrun"})));
    EXPECT_GT(energyTerm(folder, "ener.edr", "LJ-SR:First-First")[0], 1e7);
    EXPECT_NEAR(energyTerm(folder, "ener.edr", "LJ-SR:Rest-Rest")[0],
                energyTerm(folder, "alone.edr", "LJ (SR)")[0], 2e-3);
    EXPECT_NEAR(energyTerm(folder, "ener.edr", "Coul-SR:Rest-Rest")[0],
                energyTerm(folder, "alone.edr", "Coulomb (SR)")[0], 2e-3);
}

/// Puts every `stride`-th atom of the first 30 waters, from `first` on, in the group First.
Words everyNthAtom(const ScratchFolder& folder, int first, int stride)
{
    std::string index = "[ First ]\n";
    for (int atom = first; atom < 90; atom += stride)
        index += fmt::format("{}\n", atom + 1);
    writeFile(folder / "index.ndx", index);
    return {"-n", "index.ndx"};
}

/// In nm. `gmx dump` prints coordinates to 1e-5 nm.
constexpr double dumpedLengthError = 3e-5;

/// By how much, in nm, the worst side of those 30 waters is off its length in the last frame.
double worstWaterSide(const ScratchFolder& folder)
{
    const Box box{{1.87, 0, 0}, {0, 1.87, 0}, {0, 0, 1.87}};
    const std::vector<Vec3> frames = dumpedVectors(folder, "traj.trr", "x");
    const std::span x = std::span(frames).last(648);
    const auto side = [&](int from, int to) { return norm(box.minimumImage(x[to] - x[from])); };
    double worst = 0;
    for (int oxygen = 0; oxygen < 90; oxygen += 3)
        worst = std::max({worst, std::abs(side(oxygen, oxygen + 1) - 0.1),
                          std::abs(side(oxygen, oxygen + 2) - 0.1),
                          std::abs(side(oxygen + 1, oxygen + 2) - side(645 + 1, 645 + 2))});
    return worst;
}

TEST_P(OddSystems, TurnWatersAboutAFrozenAtomAndConserveEnergy)
{
    for (const int frozen : {0, 1}) {
        grompp(folder, "water",
               {.mdp = firstIsFrozen + "nsteps = 60\nnstxout = 60\ncomm-mode = none\n",
                .arguments = everyNthAtom(folder, frozen, 3)});
        ASSERT_TRUE(succeeded(run({"mdrun"})));
        EXPECT_LT(worstWaterSide(folder), dumpedLengthError);
        const std::vector<Vec3> x = dumpedVectors(folder, "traj.trr", "x");
        EXPECT_EQ(x.at(648 + frozen), x[frozen]);
        const std::vector<double> total = energyTerm(folder, "ener.edr", "Total Energy");
        EXPECT_NEAR(total.back(), total.at(1), 3);
    }
}

class OddSystemsOnCpu : public CpuProgram {
protected:
    CommandResult run(const Words& flags = {}) { return mdrun(flags + Words{"-nt", "1", "-pin", "off"}); }

    /// Two frozen atoms overlap along x, and two free ones clash.
    void prepareOverlaps(const std::string& frozenAxes)
    {
        OddSystem system = oddAtoms();
        system.positions[0] = {0.3, 0.3, 0.3};
        system.positions[1] = {0.33, 0.3, 0.3};
        system.positions[101] = system.positions[100] + Vec3{0.1, 0, 0};
        system.prepare(
            folder,
            "integrator = steep\nnsteps = 200\nemtol = 100\nnstxout = 1000\nenergygrps = First Rest\n"
            "freezegrps = First\nfreezedim = " +
                frozenAxes + "\n",
            2);
    }
};

TEST_F(OddSystemsOnCpu, MinimiseTheRestWhileFrozenAtomsOverlap)
{
    prepareOverlaps("Y Y Y");
    const CommandResult result = run();
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("Steepest Descents converged to Fmax < 100"));
    EXPECT_THAT(result.err, HasSubstr("frozen atoms overlap, such as atom 1 "));
    const std::vector<Vec3> x = dumpedVectors(folder, "traj.trr", "x");
    EXPECT_GT(norm(x.at(101) - x.at(100)), 0.3);
    const double repulsion = 2 * std::pow(0.33 / 0.03, 12);
    EXPECT_NEAR(numberAfter(result.err, "Potential Energy  =") / repulsion, 1, 1e-4);
    EXPECT_NEAR(energyTerm(folder, "ener.edr", "LJ-SR:First-First").back() / repulsion, 1, 1e-4);
    EXPECT_LT(energyTerm(folder, "ener.edr", "LJ-SR:Rest-Rest").back(), 0);
}

TEST_F(OddSystemsOnCpu, PartAnOverlapThatLiesAlongAFrozenAxis)
{
    prepareOverlaps("Y N N");
    const CommandResult result = run();
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("Steepest Descents converged to Fmax < 100"));
    EXPECT_LT(numberAfter(result.err, "Potential Energy  ="), 0);
    const std::vector<Vec3> x = dumpedVectors(folder, "traj.trr", "x");
    EXPECT_NEAR(x.at(1).x - x.at(0).x, 0.03, 1e-5);
    EXPECT_GT(norm(oddBox.minimumImage(x[1] - x[0])), 0.3);
}

TEST_F(OddSystemsOnCpu, ClaimNoConvergenceWhileAnOverlapStays)
{
    OddSystem system{{0, 0}, "[ bonds ]\n1 2 5\n[ pairs ]\n1 2 1 0.33 0.5\n"};
    system.fill(3, {{}, {0.35, 0, 0}}, 0.01);
    system.positions[1] = system.positions[0] + Vec3{0.03, 0, 0};
    system.prepare(folder, "integrator = steep\n" + firstIsFrozen, 2);
    const CommandResult result = run();
    ASSERT_TRUE(succeeded(result));
    EXPECT_THAT(result.err, HasSubstr("Steepest Descents did not converge"));
    EXPECT_THAT(result.err, testing::ContainsRegex("atom [12] .* and atom [12] .* still overlap"));
    EXPECT_GT(numberAfter(result.err, "Maximum force     ="), 1e12);
}

TEST_F(OddSystemsOnCpu, TakeRoughConstraintsAsGromacsDoes)
{
    for (const bool isNetwork : {false, true})
        for (const char* mdp : {"integrator = steep\nnsteps = 8\n", "dt = 0.002\nnsteps = 30\n"}) {
            SCOPED_TRACE(fmt::format("{}network: {}", mdp, isNetwork));
            oddMolecules(isNetwork, 0.045).prepare(folder, mdp);
            ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
            ASSERT_TRUE(succeeded(run()));
            const std::vector<double> theirs = energyTerm(folder, "ref.edr", "Potential");
            EXPECT_THAT(energyTerm(folder, "ener.edr", "Potential"),
                        Pointwise(DoubleNear(1e-3 * theirs[0]), theirs));
        }
}

TEST_F(OddSystemsOnCpu, FollowGromacsWithAStretchedConstraintAlongAFrozenAxis)
{
    OddSystem system = oddMolecules(true, 0);
    system.positions[0].x -= 0.04;
    for (const char* mdp : {"", "integrator = sd\ntc-grps = First Rest\ntau-t = 1 1\nref-t = 0 0\n"}) {
        system.prepare(folder,
                       oddHeat + mdp +
                           "freezegrps = First\nfreezedim = Y N N\ndt = 0.002\nnsteps = 60\n"
                           "verlet-buffer-tolerance = -1\nrlist = 1\n",
                       5);
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run()));
        EXPECT_THAT(energyTerm(folder, "ener.edr", "Potential"),
                    Pointwise(DoubleNear(0.05), energyTerm(folder, "ref.edr", "Potential")));
    }
}

TEST_F(OddSystemsOnCpu, MinimiseWithoutStretchingPartlyFrozenWaters)
{
    for (const std::string axes : {"Y Y Y", "N N Y"}) {
        grompp(folder, "water",
               {.mdp = "integrator = steep\nnsteps = 40\nnstxout = 100\nfreezegrps = First\nfreezedim = " +
                       axes + "\n",
                .arguments = everyNthAtom(folder, 0, 3)});
        const CommandResult result = run();
        ASSERT_TRUE(succeeded(result));
        EXPECT_THAT(result.err, HasSubstr("did not converge to Fmax < 10 in 41 steps")) << axes;
        EXPECT_LT(worstWaterSide(folder), dumpedLengthError) << axes;
    }
}

TEST_F(OddSystemsOnCpu, WarnEverMoreSeldomAndAlikeOnRanks)
{
    oddMolecules(true, 0).prepare(folder,
                                  oddHeat + "nsteps = 70\nlincs-warnangle = 0.3\nnstcalcenergy = 5\n");
    const CommandResult result = run({"-reprod"});
    ASSERT_TRUE(succeeded(result));
    std::set<int> steps;
    for (const auto& [key, angle] : warnedAngles(result.err))
        steps.insert(key[0]);
    EXPECT_THAT(steps, testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 31, 63));
    EXPECT_EQ(warnedAngles(result.err).size(), 20 * steps.size());
    if (std::string_view(TEST_MPIRUN).empty()) return;
    EXPECT_EQ(warnedAngles(runOddOnRanks(folder, {"-reprod"}).err), warnedAngles(result.err));
}

TEST_F(OddSystemsOnCpu, KeepFrozenWatersRigidUnderABarostatAndAcrossARestart)
{
    constexpr int frozenCount = 324, atomCount = 648;
    std::string index = "[ First ]\n";
    for (int atom = 1; atom <= frozenCount; ++atom)
        index += fmt::format("{}\n", atom);
    writeFile(folder / "index.ndx", index);
    // Atoms are wrapped at step 1000.
    grompp(folder, "water",
           {.mdp = firstIsFrozen + "pcoupl = berendsen\ntau-p = 0.3\nnstpcouple = 2\nref-p = -5000\n"
                                   "compressibility = 4.5e-5\ninit-step = 990\nnstxout = 10\n",
            .arguments = {"-n", "index.ndx"}});
    ASSERT_TRUE(succeeded(run({"-reprod"})));
    const std::vector<double> edges = energyTerm(folder, "ener.edr", "Box-X");
    ASSERT_GT(edges.back() - edges.front(), 0.005);
    const std::vector<Vec3> frames = dumpedVectors(folder, "traj.trr", "x");
    const std::span last = std::span(frames).last(atomCount);
    int outsideCount = 0;
    for (int atom = 0; atom < frozenCount; ++atom) {
        EXPECT_EQ(last[atom], frames[atom]);
        EXPECT_NEAR(norm(last[atom] - last[atom - atom % 3]), atom % 3 == 0 ? 0 : 0.1, 2e-3) << atom;
        outsideCount += std::min({last[atom].x, last[atom].y, last[atom].z}) < 0 ? 1 : 0;
    }
    EXPECT_GT(outsideCount, 0);

    ASSERT_TRUE(succeeded(run({"-reprod", "-deffnm", "parts", "-s", "topol", "-nsteps", "7"})));
    ASSERT_TRUE(succeeded(run({"-reprod", "-deffnm", "parts", "-s", "topol", "-cpi"})));
    EXPECT_TRUE(readFile(folder / "parts.trr") == readFile(folder / "traj.trr"));
}

TEST_F(OddSystemsOnCpu, GiveSitesTheVelocitiesThatGromacsDoes)
{
    // The mixture has a site of every kind but the mean, which these have, built on another site.
    OddSystem means{{0.2, -0.2, 0, 0, 0},
                    "[ virtual_sites2 ]\n4 1 2 2 0.1\n[ virtual_sitesn ]\n5 3 1 1 4 2 3 5\n"
                    "[ bonds ]\n1 2 1 0.12 1e4\n2 3 1 0.12 1e4\n[ exclusions ]\n4 1 2 3 5\n5 1 2 3\n",
                    {},
                    2};
    means.fill(4, {{}, {0.12, 0, 0}, {0.16, 0.113, 0}, {}, {}}, 0.01);
    const std::string mdp = oddHeat + "nsteps = 4\nnstvout = 2\nlincs-order = 8\nlincs-iter = 4\n";
    for (const bool isMixture : {false, true}) {
        if (isMixture)
            grompp(folder, "mixture", {.mdp = mdp + "define = -DNO_ONE_ATOM_SITE\n"});
        else
            means.prepare(folder, mdp);
        ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
        ASSERT_TRUE(succeeded(run({"-reprod"})));
        const std::vector<Vec3> ours = dumpedVectors(folder, "traj.trr", "v"),
                                theirs = dumpedVectors(folder, "ref.trr", "v");
        ASSERT_EQ(ours.size(), theirs.size());
        for (size_t n = 0; n < ours.size(); ++n)
            ASSERT_LT(norm(ours[n] - theirs[n]), 2e-3) << n;
        EXPECT_THAT(readFile(folder / "confout.gro"), Not(HasSubstr("  0.0000  0.0000  0.0000\n")));
    }
    if (std::string_view(TEST_MPIRUN).empty()) return;
    ASSERT_TRUE(succeeded(runOddOnRanks(folder, {"-reprod", "-o", "ranks"})));
    EXPECT_TRUE(readFile(folder / "ranks.trr") == readFile(folder / "traj.trr"));
}

TEST_F(OddSystemsOnCpu, TakeOverFromGromacsWithAnUncoupledNoseHooverGroup)
{
    oddAtoms().prepare(folder,
                       oddHeat + "tcoupl = nose-hoover\nnsttcouple = 5\ntc-grps = First Rest\ntau-t = 1 -1\n"
                                 "ref-t = 100 100\nnsteps = 60\n",
                       100);
    ASSERT_NO_FATAL_FAILURE(runGromacs(folder));
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu", "-nsteps", "20"});
    // The second part reads a checkpoint of our own, which still has the unknown average.
    ASSERT_TRUE(succeeded(run({"-cpi", "-noappend", "-nsteps", "20"})));
    ASSERT_TRUE(succeeded(run({"-cpi", "-noappend"})));
    EXPECT_NEAR(energyTerm(folder, "ener.part0003.edr", "Kinetic En.").back(),
                energyTerm(folder, "ref.edr", "Kinetic En.").back(), 0.05);
    EXPECT_TRUE(std::isfinite(energyTerm(folder, "ener.part0003.edr", "Conserved En.").back()));
}

} // namespace
} // namespace quadrille::test
