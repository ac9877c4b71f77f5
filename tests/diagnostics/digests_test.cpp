// Every bit of short -reprod runs, against digests that are kept in the repository. After a change that is
// meant to alter results, admin/write-digests makes them anew.
#include "core/errors.h"
#include "diagnostics/acceptance/checks.h"
#include "ewald/tuning.h"
#include "fileio/digest.h"
#include "fileio/tpr.h"
#include "minimise/minimiser.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

namespace quadrille::test {
namespace {

using acceptance::knownDigests, acceptance::knownInput, acceptance::Outcome;
using testing::HasSubstr;

constexpr auto advice = "If results were meant to change, run admin/write-digests.";

/// grompp's output depends on its release and its SIMD, so the inputs that need it are stored.
struct Method {
    std::string name;
    std::function<void(RunSettings&)> change = [](RunSettings&) {};
    std::string tpr;      ///< in tests/data; without one it is a change of the known run
    bool isTuned = false; ///< its split is then chosen as by mdrun
};

void pullTwoWaters(RunSettings& s, PullType type)
{
    s.pulling = {
        .groups = {{}, {{0, 1, 2}, {}, 0}, {{3, 4, 5}, {}, 3}},
        .coordinates = {
            {.type = type, .groups = {1, 2}, .start = 0.32, .rate = 0.5, .forceConstant = {1000, 1000}}}};
}

void minimiseBy(RunSettings& s, IntegratorKind minimiser)
{
    s.integrator = minimiser;
    s.thermostat.kind = ThermostatKind::None;
    s.barostat = {};
    s.stepCount = 8;
}

void doWithoutMesh(RunSettings& s, CoulombForm coulomb, VdwModifier modifier)
{
    s.nonbonded = {.coulomb = coulomb,
                   .coulombCutoff = 0.8,
                   .vdwModifier = modifier,
                   .vdwCutoff = 0.8,
                   .vdwSwitch = 0.6};
}

std::vector<Method> mainMethods()
{
    using S = RunSettings&;
    using enum IntegratorKind;
    return {{.name = "tuned-force-switch",
             .change =
                 [](S s) { s.nonbonded.vdwModifier = VdwModifier::ForceSwitch, s.nonbonded.vdwSwitch = 0.6; },
             .isTuned = true},
            {"constant-energy", [](S s) { s.thermostat.kind = ThermostatKind::None, s.barostat = {}; }},
            {"stochastic", [](S s) { s.integrator = Stochastic, s.thermostat.kind = ThermostatKind::None; }},
            {"velocity-verlet", [](S s) { s.integrator = VelocityVerlet, s.barostat = {}; }},
            {"berendsen",
             [](S s) {
                 s.thermostat.kind = ThermostatKind::Berendsen, s.barostat.kind = BarostatKind::Berendsen;
             }},
            {"nose-hoover-parrinello-rahman",
             [](S s) {
                 s.thermostat.kind = ThermostatKind::NoseHoover,
                 s.barostat.kind = BarostatKind::ParrinelloRahman;
             }},
            {"semi-isotropic", [](S s) { s.barostat.type = CouplingType::SemiIsotropic; }},
            {"annealing",
             [](S s) {
                 s.thermostat.groups[0].annealing.points = {{0, 500}, {0.04, 200}};
             }},
            {"multiple-time-steps",
             [](S s) {
                 s.multipleTimeSteps = {2, SlowMesh};
             }},
            {"electric-field",
             [](S s) {
                 s.electricField[1] = {2, 50, 0.02, 0.01};
             }},
            {"cosine-acceleration", [](S s) { s.driving.cosineAcceleration = 0.5; }},
            {"pull-umbrella", [](S s) { pullTwoWaters(s, PullType::Umbrella); }},
            {"pull-constraint", [](S s) { pullTwoWaters(s, PullType::Constraint); }},
            {"steepest-descent", [](S s) { minimiseBy(s, SteepestDescent); }},
            {"conjugate-gradients", [](S s) { minimiseBy(s, ConjugateGradients); }},
            {.name = "atomistic-terms", .tpr = "mixture-2026.tpr"},
            {.name = "deform", .tpr = "argon-deform-2026.tpr"},
            {.name = "coarse-grained-terms", .tpr = "stored/beads.tpr"},
            {.name = "nmr-restraints", .tpr = "stored/polymer.tpr"},
            {"l-bfgs", [](S s) { minimiseBy(s, Bfgs); }, "argon-deform-2026.tpr"},
            {.name = "alchemy", .tpr = "stored/hybrid.tpr"},
            {.name = "awh", .tpr = "stored/awh.tpr"}};
}

/// Nearly each of these needs pair kernels of its own, which take PoCL 20 s to compile.
std::vector<Method> otherPairPotentials()
{
    using S = RunSettings&;
    return {
        {"gaussian-split", [](S s) { s.nonbonded.split.reset(); }},
        {"gaussian-order-5",
         [](S s) {
             s.nonbonded.split.reset(), s.nonbonded.mesh = {{20, 21, 25}, 5};
         }},
        {"polynomial-order-6",
         [](S s) {
             s.nonbonded.split = {0.7, 14, 6, 6, {18, 18, 18}};
         }},
        {"lj-pme",
         [](S s) { s.nonbonded.split.reset(), s.nonbonded.mesh.dispersion = DispersionMesh::Geometric; }},
        {"force-switch", [](S s) { doWithoutMesh(s, CoulombForm::ReactionField, VdwModifier::ForceSwitch); }},
        {"potential-switch",
         [](S s) { doWithoutMesh(s, CoulombForm::ShiftedCutoff, VdwModifier::PotentialSwitch); }},
        {.name = "walls", .tpr = "stored/slab.tpr"},
        {"alchemy-gapsys", [](S s) { s.alchemy->softCore.kind = SoftCoreKind::Gapsys; },
         "stored/hybrid.tpr"}};
}

Digests digestsOf(Device& device, RunInput input)
{
    Digests digests;
    if (!input.settings.minimises()) {
        std::vector<Frame> frames;
        digestRun(device, input, digests, frames);
        return digests;
    }
    input.settings.driving = {};
    adaptToMinimisation(input);
    Context context(device, input);
    Minimiser minimiser(context);
    for (Descent now; now.convergence == Convergence::NotYet;) {
        now = minimiser.descend(/*mustEnd=*/false);
        addDigests(now.report, input.topology, digests);
    }
    return digests;
}

/// The forces and the energies of the first step, which tell a change of those from one of the motion, and
/// then everything.
std::string lineOf(Device& device, const Method& method)
{
    RunInput input = method.tpr.empty() ? knownInput(0, 0) : readTpr(dataFile(method.tpr));
    RunSettings& settings = input.settings;
    settings.stepCount = 12;
    settings.output.positions = settings.output.velocities = settings.output.forces = 6;
    method.change(settings);
    if (method.isTuned) settings.nonbonded.split = chooseSplit(input, input.start.box, device.traits());
    const Digests digests = digestsOf(device, input);
    const auto firstOf = [&](Stage stage) {
        for (const auto& [moment, digest] : digests)
            if (moment.second == stage) return digest;
        throw Error("{} has no digest of {}.", method.name, describe(stage));
    };
    const std::string whole = digestOf(asText(digests));
    return fmt::format("{:<30} forces={:08x} potential={:08x} whole={:02x}\n", method.name,
                       firstOf(Stage::Forces), firstOf(Stage::Potential),
                       fmt::join(std::vector<unsigned char>(whole.begin(), whole.begin() + 4), ""));
}

std::unique_ptr<Device> openReproducible(Backend backend)
{
    return openTestDevice(backend, 0, 0, /*reproducible=*/true);
}

void expectKnownLines(Backend backend, const std::vector<Method>& methods)
{
    const std::string known = readFile(dataFile("stored/digests.txt"));
    const auto device = openReproducible(backend);
    std::set<std::string> results;
    for (const Method& method : methods) {
        const std::string line = lineOf(*device, method);
        EXPECT_NE(known.find(line), std::string::npos) << "It gives " << line << advice;
        EXPECT_TRUE(results.insert(line.substr(line.find("forces="))).second)
            << method.name << " has no effect";
    }
}

using KnownBits = OnEveryBackend;
ON_EVERY_BACKEND(KnownBits);

TEST_P(KnownBits, OfTheMainMethods)
{
    expectKnownLines(GetParam(), mainMethods());
}

TEST_P(KnownBits, OfOtherPairPotentials)
{
    expectKnownLines(GetParam(), otherPairPotentials());
}

TEST_P(KnownBits, OfEveryStageOfTheKnownRun)
{
    const Digests made = acceptance::makeKnownDigests(*openReproducible(GetParam())),
                  known = digestsFromText(knownDigests);
    if (const std::optional<Moment> wrong = firstDifference(made, known))
        FAIL() << "Step " << wrong->first << " differs in " << describe(wrong->second) << ". " << advice;
    EXPECT_TRUE('\n' + asText(made) == knownDigests) << advice;
}

TEST(KnownRun, PrunesAndSearchesAgain)
{
    const auto cpu = openReproducible(Backend::Host);
    digestsOf(*cpu, knownInput(acceptance::lastWatchedStep, 0));
    std::map<std::string, std::int64_t> launches;
    for (const auto& [name, time] : cpu->kernelTimes().byName())
        launches[name] = time.launches;
    EXPECT_GT(launches["findClusterPairs"], 3);
    EXPECT_GT(launches["prunePairs"], launches["findClusterPairs"]);
}

/// A device that gets one stage wrong is like a sound one that is held to the digests of a slightly other
/// input.
TEST(KnownRun, NamesTheStepAndTheStageOfAFault)
{
    using Fault = void (*)(RunInput&);
    const std::pair<Fault, const char*> faults[] = {
        {[](RunInput& in) { in.start.positions[5].x += 1e-6; }, "step 0, in the input. The host"},
        {[](RunInput& in) { in.settings.lincsIterations = 2; }, "step 0, in the starting state."},
        {[](RunInput& in) { in.settings.nonbonded.vdwCutoff -= 1e-3; }, "step 0, in the pair forces."},
        {[](RunInput& in) { in.settings.nonbonded.split->meshSize[0] = 28; },
         "step 0, in the mesh's forces."},
        {[](RunInput& in) { in.topology.coulomb14Scale += 1e-5; }, "step 0, in the bonded forces."},
        {[](RunInput& in) {
             in.settings.electricField[0] = {1, 0, 0.014, 0.0001};
         },
         "step 7, in the summed forces."},
        {[](RunInput& in) { in.settings.dispersionCorrection = {}; }, "step 0, in the potential energies."},
        {[](RunInput& in) { in.settings.comRemovalInterval = 7; }, "step 7, in the updated and constrained"}};
    const auto cpu = openReproducible(Backend::Host);
    for (const auto& [plant, words] : faults) {
        RunInput input = knownInput(8, 1);
        plant(input);
        Digests other;
        std::vector<Frame> frames;
        digestRun(*cpu, input, other, frames);
        digestPartsOfForces(*cpu, input, std::array{frames[0], frames[7]}, other);
        const acceptance::Finding finding = acceptance::checkDigests(*cpu, acceptance::cpuWorkload, other);
        EXPECT_EQ(finding.outcome, Outcome::Fail) << words;
        EXPECT_THAT(finding.reason, HasSubstr(words));
    }
}

/// For admin/write-digests.
TEST(KnownRun, DISABLED_IsWrittenAnew)
{
    const auto cpu = openReproducible(Backend::Host);
    const Digests made = acceptance::makeKnownDigests(*cpu);
    if (const std::optional<Moment> wrong = firstDifference(made, digestsFromText(knownDigests)))
        fmt::print("The known run now first differs at step {}, in {}.\n", wrong->first,
                   describe(wrong->second));
    writeFile(dataFile("../../src/diagnostics/acceptance/known_digests.cpp"),
              "// admin/write-digests has written this file.\nnamespace quadrille::acceptance {\n\n"
              "extern const char* const knownDigests = R\"(\n" +
                  asText(made) + ")\";\n\n} // namespace quadrille::acceptance\n");
    std::string lines;
    for (const std::vector<Method>& methods : {mainMethods(), otherPairPotentials()})
        for (const Method& method : methods)
            lines += lineOf(*cpu, method);
    writeFile(dataFile("stored/digests.txt"), lines);
}

} // namespace
} // namespace quadrille::test
