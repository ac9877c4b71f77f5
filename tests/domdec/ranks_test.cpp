// Runs on all the ranks, against the all-pairs reference and against one rank.
#include "core/errors.h"
#include "core/outline.h"
#include "domdec/first_rank.h"
#include "domdec/local_topology.h"
#include "fileio/tpr.h"
#include "forces/kinds.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/random_system.h"
#include "nbnxm/reference/all_pairs.h"
#include "simulation/simulation.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"
#include "support/on_ranks.h"
#include "support/some_forces.h"
#include "systems/systems.h"

#include <malloc.h>

#include <numeric>

namespace quadrille::test {
namespace {

struct Outcome {
    std::vector<Energies> energies;
    std::vector<Frame> frames;
    HaloStatistics halo;

    [[nodiscard]] double term(size_t report, std::string_view name) const
    {
        for (const EnergyTerm& candidate : energies.at(report).terms)
            if (candidate.name == name) return candidate.value;
        throw Error("There is no term {}.", name);
    }
};

/// As in mdrun, the ranks but the first get only an outline.
Outcome run(Device& device, const RunInput& whole, const Decomposition& decomposition, bool runsAhead = false)
{
    const RunInput input = decomposition.ranks.isFirst() ? whole : outlineOf(whole);
    Simulation simulation(device, input, decomposition);
    if (runsAhead) simulation.runAhead();
    Outcome outcome;
    while (!simulation.finished()) {
        const Report report = simulation.advance();
        if (report.passedAverages)
            std::ranges::move(report.passedAverages(), std::back_inserter(outcome.energies));
        if (report.energies) outcome.energies.push_back(*report.energies);
        if (report.frame) outcome.frames.push_back(*report.frame);
    }
    if (const PairHalo* halo = simulation.context().pairs.halo()) outcome.halo = halo->statistics();
    return outcome;
}

/// Every grid for the ranks at hand.
std::vector<GridShape> allShapes()
{
    const int count = testRanks().size();
    std::vector<GridShape> shapes;
    for (int x = 1; x <= count; ++x)
        for (int y = 1; x * y <= count; ++y)
            if (count % (x * y) == 0) shapes.push_back({x, y, count / (x * y)});
    return shapes;
}

/// The pairs come from the reference, and the rest from one rank on the host.
void expectReferenceForces(const RunInput& input, const Frame& frame)
{
    if (!testRanks().isFirst()) return;
    const double distance = 3e-7 * (norm(frame.box.a) + norm(frame.box.b) + norm(frame.box.c));
    const ReferenceSums pairs = sumAllPairs(input.topology, input.settings.nonbonded, frame,
                                            {.distance = distance, .relative = 1e-5, .force = 1e-4});
    const std::unique_ptr<Device> host = makeHostDevice(1);
    SomeForces listed(*host, {input.topology, input.settings, frame}, {&listedForces, &virtualSites});
    Particles& particles = listed.particles;
    particles.forces.write(toFloat4s(pairs.forces));
    listed.set.compute(particles, {.keepsSites = true});

    // Spreading passes an atom's uncertainty on to others, and chains round by how terms are grouped on them.
    const bool hasListed = std::ranges::any_of(input.topology.interactions, [](const InteractionList& list) {
        return list.kind != Interaction::Settle;
    });
    const double shared = hasListed ? 2 * std::ranges::max(pairs.uncertainty.forces) + 0.1 : 0;
    const std::vector<Vec3> expected = toVec3s(particles.forces.read());
    for (int atom = 0; atom < input.topology.atomCount(); ++atom)
        ASSERT_LE(norm(frame.forces.at(atom) - expected[atom]), shared + pairs.uncertainty.forces[atom])
            << "atom " << atom;
}

/// The first rank prepares it, in a folder that lasts until all have read it.
RunInput shared(const std::function<std::filesystem::path(const ScratchFolder&)>& prepare)
{
    const ScratchFolder folder;
    RunInput input = readTpr(testRanks().broadcast(testRanks().isFirst() ? prepare(folder).string() : ""));
    std::ignore = testRanks().sumOf(0);
    return input;
}

/// A helix in water, with every bond constrained.
std::filesystem::path preparePeptide(const ScratchFolder& folder)
{
    gmx(folder, {"pdb2gmx", "-f", dataFile("helix.pdb"), "-ff", "amber99sb-ildn", "-water", "tip3p"});
    gmx(folder, {"editconf", "-f", "conf.gro", "-box", "2.3", "-o", "boxed.gro"});
    gmx(folder, {"solvate", "-cp", "boxed.gro", "-cs", "-p", "-o", "wet.gro"});
    const std::string common =
        "coulombtype = reaction-field\nrcoulomb = 0.8\nrvdw = 0.8\nconstraints = all-bonds\n";
    writeFile(folder / "relax.mdp", common + "integrator = steep\nnsteps = 100\n");
    gmx(folder, {"grompp", "-f", "relax", "-c", "wet", "-o", "relax"});
    gmx(folder, {"mdrun", "-deffnm", "relax", "-nt", "1", "-nb", "cpu"});
    writeFile(folder / "run.mdp", common + "dt = 0.001\ngen-vel = yes\ngen-seed = 1\nlincs-iter = 2\n");
    gmx(folder, {"grompp", "-f", "run", "-c", "relax", "-o", "run", "-maxwarn", "1"});
    return folder / "run.tpr";
}

/// A run of one step, whose atoms are too heavy for any force to be a fault.
RunInput atRest(const Recipe& recipe)
{
    RunInput input = randomSystem(recipe);
    input.start.velocities.resize(recipe.atomCount);
    for (Atom& atom : input.topology.atoms)
        atom.mass = 1e6;
    input.settings.thermostat.groups = {{.name = "System"}};
    input.settings.output.forces = 1;
    return input;
}

using Ranks = OnRanks;
ON_EVERY_BACKEND(Ranks);

TEST_P(Ranks, MeetEachPairOnceInAnyBoxAndGrid)
{
    const std::vector<Recipe> recipes{
        {.box = {{3, 0, 0}, {1.5, 2.7, 0}, {-1.5, 1.35, 2.5}}}, // skewed to the limit
        {.atomCount = 150, .box = cube(1.62)},                  // domains thinner than the cut-off
        {.atomCount = 150, .box = {{1.7, 0, 0}, {0, 1.7, 0}, {0.85, 0.85, 1.21}}},
        {.atomCount = 100, .box = cube(9), .filled = {1.6, 1.6, 1.6}}, // domains without atoms or halo
        {.atomCount = 1},
    };
    int count = 0;
    for (Recipe recipe : recipes)
        for (const GridShape shape : allShapes()) {
            SCOPED_TRACE(testing::Message() << "case " << ++count);
            recipe.seed = count;
            RunInput input = atRest(recipe);
            Random random(count);
            scatterOverImages(input.start, 1, random);
            expectReferenceForces(input,
                                  run(device(), input, {testRanks(), shape, count % 2 == 0}).frames.at(0));
        }
}

TEST_P(Ranks, FollowOneRankThroughEveryInteractionAndAnyMixOfSteps)
{
    RunInput input = shared([](const ScratchFolder& folder) {
        return grompp(
            folder, "mixture",
            {.mdp = "nsteps = 12\nnstfout = 3\nnstxout = 3\nnstcalcenergy = 4\nnstenergy = 4\nnstcomm = 4\n"
                    "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\nnsttcouple = 2\n"});
    });
    input.settings.listAccuracy.driftTolerance = 1e-7;
    const Outcome alone = run(device(), input, {});
    for (const GridShape shape : allShapes()) {
        const Outcome together = run(device(), input, {testRanks(), shape});
        for (size_t n = 0; n < alone.energies.size(); ++n) {
            for (const auto& [name, value, unit] : alone.energies[n].terms)
                EXPECT_NEAR(together.term(n, name), value, unit == "bar" ? 1 : 0.05) << name;
        }
        for (const Frame& frame : together.frames)
            expectReferenceForces(input, frame);
        const std::vector<Vec3>& positions = together.frames.back().positions;
        for (size_t atom = 0; atom < positions.size(); ++atom)
            EXPECT_LT(
                norm(input.start.box.minimumImage(positions[atom] - alone.frames.back().positions[atom])),
                1e-5);
    }
}

TEST_P(Ranks, ShareOutCmapRestraintsMeanSitesAndEnergyGroups)
{
    const RunInput input = shared([](const ScratchFolder& folder) {
        return grompp(folder, "beads",
                      {.mdp = "dt = 0.01\ngen-vel = yes\ngen-seed = 1\nrefcoord-scaling = com\n"
                              "verlet-buffer-tolerance = -1\nrlist = 1.1\nenergygrps = CHN RNG\n"});
    });
    const Energies alone = run(device(), input, {}).energies.back();
    const Energies together = run(device(), input, {testRanks()}).energies.back();
    ASSERT_EQ(together.groupEnergies.size(), 24);
    for (const auto terms : {&Energies::terms, &Energies::groupEnergies})
        for (size_t n = 0; n < (alone.*terms).size(); ++n) {
            const auto& [name, value, unit] = (alone.*terms)[n];
            EXPECT_NEAR((together.*terms).at(n).value, value, unit == "bar" ? 0.2 : 0.02) << name;
        }
}

TEST_P(Ranks, MigrateAndRepeatBitForBit)
{
    // The whole liquid flows through the domains.
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.comRemovalInterval = 0;
    input.settings.thermostat.kind = ThermostatKind::None;
    for (Vec3& velocity : input.start.velocities)
        velocity += {4, -3, 5};
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 10, .radius = 1.2};
    input.settings.firstStep = 950;
    input.settings.stepCount = 149;
    input.settings.output.forces = 1099;
    const Outcome first = run(device(), input, {testRanks()}), second = run(device(), input, {testRanks()});
    EXPECT_GE(first.halo.migrationCount, 1);
    expectReferenceForces(input, first.frames.back());
    EXPECT_EQ(first.frames.back().positions, second.frames.back().positions);
    EXPECT_EQ(first.energies.back().pressure, second.energies.back().pressure);
}

/// Wide enough for slabs whose windows are only a part of the mesh.
RunInput waterWithPme(int stepCount)
{
    RunInput input = makeWater(36000);
    input.settings.nonbonded.coulomb = CoulombForm::ShiftedEwald;
    input.settings.nonbonded.mesh.size = {60, 56, 54};
    input.settings.stepCount = input.settings.output.forces = stepCount;
    return input;
}

TEST_P(Ranks, KeepTheirBitsWhenPeersRunAhead)
{
    if (GetParam() != Backend::Cuda || exchangesNeedHost(device(), testRanks()))
        GTEST_SKIP() << "they do not";
    RunInput input = waterWithPme(300);
    input.settings.energyInterval = 10;
    const Decomposition slabs{testRanks()};
    const Outcome ahead = run(device(), input, slabs, /*runsAhead=*/true),
                  stopping = run(device(), input, slabs);
    EXPECT_EQ(ahead.frames.back().positions, stopping.frames.back().positions);
    EXPECT_EQ(ahead.energies.size(), 31);
    EXPECT_TRUE(
        std::ranges::equal(ahead.energies, stopping.energies, {}, &Energies::pressure, &Energies::pressure));
}

TEST_P(Ranks, KeepTheirWindowsAndHalosAroundAFlow)
{
    if (GetParam() == Backend::OpenCL) GTEST_SKIP() << "PoCL would take minutes";
    RunInput input = waterWithPme(GetParam() == Backend::Host ? 99 : 699);
    input.settings.comRemovalInterval = 0;
    input.settings.thermostat.kind = ThermostatKind::None;
    for (Vec3& velocity : input.start.velocities)
        velocity += {0.7, -0.5, 1.5};
    const Outcome outcome =
        run(device(), input, {testRanks(), {1, 1, testRanks().size()}}, /*runsAhead=*/true);
    if (!testRanks().isFirst()) return;
    const Frame& last = outcome.frames.back();
    const std::vector<Vec3> expected = forcesOnHost(input, allForces(), last);
    // A list may miss pairs that have only just come within the cut-off.
    for (size_t atom = 0; atom < expected.size(); ++atom)
        ASSERT_LT(norm(last.forces[atom] - expected[atom]), 0.5) << "atom " << atom;
}

TEST_P(Ranks, BalanceADropletInACorner)
{
    const RunInput input = atRest({.atomCount = 1500, .box = cube(12), .filled = {4, 4, 4}});
    const double ofEqualDomains =
        run(device(), input, {.ranks = testRanks(), .balances = false}).halo.imbalance;
    EXPECT_GT(ofEqualDomains, 0.5);
    // The first boundaries share out the atoms. Only later ones follow the pairs.
    EXPECT_LT(run(device(), input, {testRanks()}).halo.imbalance, ofEqualDomains);
    EXPECT_GT(Domain(device(), input, {testRanks()}).topology().homeCount(),
              input.topology.atomCount() / testRanks().size() / 2);
}

TEST_P(Ranks, AllReportTheFirstFault)
{
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.stepCount = 30;
    input.settings.continuation = true;
    input.start.velocities[700] = {0, 0, 600};
    try {
        run(device(), input, {testRanks()});
        ADD_FAILURE() << "nothing was thrown";
    } catch (const SimulationError& error) {
        const std::string message = error.what();
        EXPECT_NE(message.find("at step 0. The motion of " + input.topology.describe(700)), std::string::npos)
            << message;
    }
}

TEST_P(Ranks, AllThrowWhatTheFirstThrows)
{
    EXPECT_EQ(fromFirst(testRanks(), [] { return std::vector{testRanks().rank() + 7}; }), std::vector{7});
    try {
        onFirst(testRanks(), [] { throw UnsupportedError("{{}} on rank {}", testRanks().rank()); });
        ADD_FAILURE() << "nothing was thrown";
    } catch (const UnsupportedError& error) {
        EXPECT_STREQ(error.what(), "{} on rank 0");
    }
}

/// What a simulation holds of the heap after a step, when all its atoms are in the first rank's domain.
double heapOfSimulation(int atomCount)
{
    RunInput input = makeWater(atomCount);
    std::vector<Vec3>& x = input.start.positions;
    for (int atom = 0; atom < atomCount; ++atom) {
        const Vec3 oxygen = x[atom - atom % 3];
        x[atom] = oxygen + input.start.box.minimumImage(x[atom] - oxygen);
    }
    input.start.box = {{20.0 * testRanks().size(), 0, 0}, {0, 12, 0}, {0, 0, 12}};
    for (Vec3& position : x)
        position.x += 4;
    input.settings.nonbonded.coulomb = CoulombForm::ShiftedEwald;
    input.settings.nonbonded.mesh.size = {8 * testRanks().size(), 8, 8};
    input.topology.energyGroups = {"oxygens", "hydrogens"};
    for (Atom& atom : input.topology.atoms)
        atom.energyGroup = atom.mass < 2 ? 1 : 0;
    if (!testRanks().isFirst()) input = outlineOf(input);
    const std::unique_ptr<Device> host = makeHostDevice(1);
    const auto held = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
    const double before = held();
    Simulation simulation(*host, input, {testRanks(), {testRanks().size(), 1, 1}, false});
    std::ignore = simulation.advance(1);
    return held() - before;
}

TEST(RankMemory, HoldsNoArrayOfTheWholeSystem)
{
    // The first run pays for what MPI and FFTW keep. The limit is below one byte for each further atom.
    heapOfSimulation(3000);
    const double small = heapOfSimulation(3000), large = heapOfSimulation(120'000);
    if (testRanks().isFirst()) return;
    EXPECT_LT(large - small, 100'000);
}

TEST_P(Ranks, NameTheAtomsOfAMissingInteraction)
{
    const RunInput input = makeWater(fewestBuiltInAtoms);
    std::vector<int> allButOneWater(testRanks().isFirst() ? input.topology.atomCount() - 3 : 0);
    std::iota(allButOneWater.begin(), allButOneWater.end(), 3);
    try {
        LocalTopology(input).assign(allButOneWater, testRanks());
        ADD_FAILURE() << "nothing was thrown";
    } catch (const SimulationError& error) {
        const std::string message = error.what();
        EXPECT_NE(message.find(input.topology.describe(2) + " is on 0 ranks"), std::string::npos) << message;
    }
}

/// The slope of the total energy by least squares, and how far the energy strays from that line. Per atom,
/// and over the whole run.
std::pair<double, double> driftAndNoise(const Outcome& outcome, int atomCount)
{
    // The first tenth is left for the start to settle.
    const size_t first = outcome.energies.size() / 10;
    const auto count = static_cast<double>(outcome.energies.size() - first);
    double sum = 0, moment = 0, squares = 0;
    for (size_t n = first; n < outcome.energies.size(); ++n) {
        const double energy =
            (outcome.term(n, "Total Energy") - outcome.term(first, "Total Energy")) / atomCount;
        sum += energy;
        moment += energy * ((static_cast<double>(n - first) + 0.5) / count - 0.5);
        squares += energy * energy;
    }
    const double drift = 12 * moment / count;
    return {drift,
            std::sqrt(std::max(0.0, squares / count - sum * sum / count / count - drift * drift / 12))};
}

void expectNoMoreDriftThanAlone(RunInput input)
{
    input.settings.thermostat.kind = ThermostatKind::None;
    input.settings.stepCount = input.settings.output.forces = 10000;
    input.settings.energyInterval = 50;
    const std::unique_ptr<Device> host = makeHostDevice(1);
    const Outcome together = run(*host, input, {testRanks()});
    EXPECT_GE(together.halo.migrationCount, 5);
    expectReferenceForces(input, together.frames.back());
    if (!testRanks().isFirst()) return;

    // The two trajectories part early on, so their drifts differ by the noise of each.
    const auto [drift, noise] = driftAndNoise(together, input.topology.atomCount());
    const auto [ownDrift, ownNoise] = driftAndNoise(run(*host, input, {}), input.topology.atomCount());
    fmt::print("Drift in kJ/mol per atom: {:.2e} (noise {:.1e}), and alone {:.2e} ({:.1e})\n", drift, noise,
               ownDrift, ownNoise);
    EXPECT_LE(std::abs(drift), std::abs(ownDrift) + 4 * ownNoise);
}

TEST(LongRuns, OfOneChainThroughEveryDomain)
{
    expectNoMoreDriftThanAlone(makePolyCh2(2000));
}

TEST(LongRuns, OfAPeptideWithAllBondsConstrained)
{
    expectNoMoreDriftThanAlone(shared(preparePeptide));
}

} // namespace
} // namespace quadrille::test
