// Runs that blow up, and runs that have made other engines go wrong. They run on any number of ranks.
#include "context/post_mortem.h"
#include "core/units.h"
#include "minimise/minimiser.h"
#include "nbnxm/random_system.h"
#include "nbnxm/reference/all_pairs.h"
#include "simulation/simulation.h"
#include "support/on_every_backend.h"
#include "support/on_ranks.h"
#include "systems/systems.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using testing::AllOf, testing::AnyOf, testing::HasSubstr, testing::Not;

constexpr LennardJones argon{6.2e-3, 9.7e-6};

RunInput runOf(const Recipe& recipe, LennardJones lj, int stepCount)
{
    RunInput input = uniformSystem(recipe, lj, 0);
    input.settings.timeStep = 0.002;
    input.settings.stepCount = stepCount;
    input.settings.continuation = true;
    input.settings.thermostat.groups = {{"System", 3.0 * recipe.atomCount, 120, 0.1}};
    return input;
}

/// Calls `look` with each report.
void runToEnd(Simulation& simulation, const std::function<void(const Report&)>& look = {})
{
    while (!simulation.finished())
        if (const Report report = simulation.advance(); look) look(report);
}

/// `missable` is the force, in kJ/mol/nm, that the list's tolerance lets an atom lack.
void expectReferenceForces(const RunInput& input, const Report& report, double missable = 0)
{
    if (!report.due.forces || !testRanks().isFirst()) return;
    const Frame& frame = report.frame.value();
    const ReferenceSums pairs = sumAllPairs(input.topology, input.settings.nonbonded, frame,
                                            {.distance = 2e-5, .relative = 1e-5, .force = 1e-4});
    for (int atom = 0; atom < input.topology.atomCount(); ++atom)
        ASSERT_LE(norm(frame.forces[atom] - pairs.forces[atom]), missable + pairs.uncertainty.forces[atom])
            << "atom " << atom << " at step " << frame.step;
}

class BlowUps : public OnRanks {
protected:
    /// Returns the message, after checking its step and structure against a run that stops at every step.
    std::string blowUp(const RunInput& input)
    {
        std::optional<BlowUp> found;
        try {
            Simulation simulation(device(), input, {testRanks()});
            runToEnd(simulation);
        } catch (const BlowUp& error) {
            found = error;
        }
        if (!found) return "nothing was thrown";

        Frame last = input.start;
        last.step = input.settings.firstStep;
        EXPECT_THROW(for (Simulation simulation(device(), input, {testRanks()}); !simulation.finished();
                          last = simulation.state().frame) simulation.advance(simulation.nextStep() + 1),
                     BlowUp);
        std::string message = found->what();
        EXPECT_THAT(message, HasSubstr(fmt::format("The system blew up at step {}. ", last.step)));
        EXPECT_EQ(found->structure->step, last.step);
        EXPECT_EQ(message, testRanks().broadcast(message));

        const bool isOneStep = message.find(ranOn) == std::string::npos;
        EXPECT_TRUE(isOneStep || !testRanks().isAlone());
        double farthest = 0;
        for (int atom = 0; testRanks().isFirst() && atom < input.topology.atomCount(); ++atom)
            farthest = std::max(farthest, norm(last.box.minimumImage(found->structure->positions.at(atom) -
                                                                     last.positions[atom])));
        // A rank without the fault goes on to couple the velocities and the box, which is not undone.
        if (isOneStep) {
            EXPECT_LT(farthest, testRanks().isAlone() ? 1e-5 : 5e-4);
        }
        return message;
    }

    /// Atoms that drift, out of each other's reach, from step 3 on.
    static RunInput gas()
    {
        RunInput input = runOf({.atomCount = 27, .box = cube(9), .filled = {9, 6, 6}}, argon, 30);
        input.settings.firstStep = input.start.step = 3;
        input.settings.listAccuracy = {.driftTolerance = -1, .interval = 20, .radius = 3};
        std::ranges::fill(input.start.velocities, Vec3{0.5, 0.2, -0.1});
        input.start.positions[0] = {4.6, 7.5, 7.5};
        return input;
    }

    /// The first two are joined by a bond whose energy no sum can hold, though their masses bear its force.
    static RunInput overstretched()
    {
        RunInput input = gas();
        input.start.positions[1] = {4.1, 7.5, 7.5};
        input.topology.atoms[0].mass = input.topology.atoms[1].mass = 1e15;
        input.start.velocities[0] = input.start.velocities[1] = {};
        input.topology.interactions = {{Interaction::Bond, {0, 1}, {0}, {{0.1, 1e12}}}};
        return input;
    }

    static constexpr const char* ranOn = "Other domains had run on";
};
ON_EVERY_BACKEND(BlowUps);

TEST_P(BlowUps, NameBothAtomsOfAnOverlap)
{
    // At the first distance the pair's force overflows. At the second, the heavy atom flies on and only the
    // light one is stopped.
    for (const double distance : {0.02, 0.17}) {
        RunInput input = gas();
        input.topology.atoms[0].mass = 1;
        input.topology.atoms[1].mass = 1000;
        input.start.velocities[0] = {};
        input.start.velocities[1] = {300, 0, 0};
        input.start.positions[1] = input.start.positions[0] - Vec3{4 * 0.6 + distance, 0, 0};
        const std::string message = blowUp(input);
        EXPECT_THAT(message, HasSubstr("at step 7. The force on atom"));
        const auto overlap = [&](int one, int other) {
            return HasSubstr(fmt::format("atom {} and atom {} are {:.3f} nm apart", one, other, distance));
        };
        if (distance < 0.1 || message.find(ranOn) == std::string::npos) {
            EXPECT_THAT(message, AnyOf(overlap(1, 2), overlap(2, 1)));
        }
    }
}

TEST_P(BlowUps, NameTheAtomsOfAConstraint)
{
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.stepCount = 10;
    input.settings.continuation = true;
    input.start.velocities[31] = {0, 0, 200};
    const Topology& topology = input.topology;
    EXPECT_THAT(blowUp(input),
                AllOf(HasSubstr("The constraints on " + topology.describe(30) + " can't be met"),
                      HasSubstr("constrained to " + topology.describe(31) + " and " + topology.describe(32)),
                      Not(HasSubstr("overlap"))));
}

TEST_P(BlowUps, NameConstraintsThatContradictEachOther)
{
    // One side of the ring is longer than the other three together.
    RunInput input = gas();
    input.start.positions[1] = input.start.positions[0] + Vec3{0.096, 0.02, 0};
    input.start.positions[2] = input.start.positions[0] + Vec3{0.196, 0.02, 0};
    input.start.positions[3] = input.start.positions[0] + Vec3{0.292, 0, 0};
    input.topology.lennardJones.pairs = {{1e-9, 1e-15}};
    input.topology.interactions = {
        {Interaction::Constraint, {0, 1, 1, 2, 2, 3, 0, 3}, {0, 0, 0, 1}, {{0.1}, {0.36}}}};
    EXPECT_THAT(blowUp(input), AllOf(HasSubstr("can't be met"), HasSubstr("nm long, instead of 0.")));

    input.topology.interactions = {{Interaction::Constraint, {0, 1, 1, 2, 0, 2}, {0, 0, 1}, {{0.1}, {0.21}}}};
    EXPECT_THAT([&] { Simulation(device(), input); }, testing::ThrowsMessage<InputError>(HasSubstr(
                                                          "longer than the two that join them to atom 2")));
}

TEST_P(BlowUps, NameAnAtomThatIsTooFastForAStepOrForTheSums)
{
    for (const double speed : {500.0, 1e12}) {
        RunInput input = gas();
        input.start.velocities[20] = {0, speed, 0};
        EXPECT_THAT(blowUp(input), HasSubstr(fmt::format("The speed of atom 21 is {:g} nm/ps", speed)));
    }
}

TEST_P(BlowUps, NameTheBondThatOverflowsAnEnergyOrTheVirial)
{
    const auto bond =
        AllOf(testing::ContainsRegex("greatest force is on atom [12]\\."),
              HasSubstr("The bond between atom 1 and atom 2 is 0.500 nm long, instead of 0.100"));
    RunInput input = overstretched();
    EXPECT_THAT(blowUp(input), AllOf(HasSubstr("A term of the bonded energy"), bond));

    RunInput minimised = input;
    minimised.settings.integrator = IntegratorKind::SteepestDescent;
    adaptToMinimisation(minimised);
    EXPECT_THAT(
        [&] {
            Context context(device(), minimised, {testRanks()});
            Minimiser(context).descend(false);
        },
        testing::ThrowsMessage<BlowUp>(AllOf(HasSubstr("at step 0. "), bond)));

    input.settings.barostat = {BarostatKind::Berendsen, {}, 1, 1, {1, 1, 1}, {1e-5, 1e-5, 1e-5}};
    EXPECT_THAT(blowUp(input), AllOf(HasSubstr("A term of the virial"), bond));
}

TEST_P(BlowUps, GiveTheStepAtWhichTheBoxWouldJump)
{
    RunInput input = gas();
    input.settings.barostat = {BarostatKind::Berendsen, {}, 5, 1, {1e9, 1e9, 1e9}, {1e-4, 1e-4, 1e-4}};
    EXPECT_THAT(blowUp(input), HasSubstr("the box would change by half"));
}

TEST_P(BlowUps, NameASiteThatHasNoPosition)
{
    RunInput input = gas();
    input.topology.atoms[2].mass = 0;
    input.start.positions[1] = input.start.positions[2] = input.start.positions[0];
    input.topology.exclusions =
        Exclusions::fromPairs(27, std::vector<std::array<int, 2>>{{0, 1}, {0, 2}, {1, 2}});
    input.topology.interactions = {{Interaction::VirtualSite2fd, {2, 0, 1}, {0}, {{0.1}}}};
    try {
        Simulation(device(), input, {testRanks()}).advance();
        ADD_FAILURE() << "nothing was thrown";
    } catch (const BlowUp& error) {
        EXPECT_THAT(error.what(), HasSubstr("The position of atom 3 is not a number"));
        for (const Vec3 position : error.structure->positions)
            EXPECT_LT(norm(position), 16);
    }
}

using HardRuns = OnRanks;
ON_EVERY_BACKEND(HardRuns);

/// Too weak to deflect atoms of a million u, however close they come.
constexpr LennardJones feeble{1e-3, 1e-9};

TEST_P(HardRuns, FollowAMoleculeThatOutrunsEveryDomain)
{
    RunInput input = runOf({.atomCount = 216, .box = cube(4)}, feeble, 40);
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 10, .radius = 0.9};
    input.settings.output.positions = input.settings.output.forces = 10;
    for (Atom& atom : input.topology.atoms)
        atom.mass = 1e4;
    const Vec3 velocity{290, 170, -130};
    input.start.positions[1] = input.start.positions[0] + Vec3{0.2, 0, 0};
    input.topology.interactions = {{Interaction::Constraint, {0, 1}, {0}, {{0.2}}}};
    input.start.velocities[0] = input.start.velocities[1] = velocity;
    Simulation simulation(device(), input, {testRanks()});
    runToEnd(simulation, [&](const Report& report) {
        // A list that was searched for at other steps is no guide to so fast an atom.
        if (report.step % simulation.plan().searchInterval == 0) expectReferenceForces(input, report);
        if (!report.due.last || !testRanks().isFirst()) return;
        const Vec3 expected = input.start.positions[1] + 40 * input.settings.timeStep * velocity;
        EXPECT_LT(norm(input.start.box.minimumImage(report.frame->positions[1] - expected)), 1e-3);
    });
}

TEST_P(HardRuns, GoOnAsIfTheListHadNeverOverflowed)
{
    // The droplet collapses to eight times its density.
    RunInput input = runOf({.atomCount = 3375, .box = cube(9), .filled = {5, 5, 5}}, feeble, 40);
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 10, .radius = 1.1};
    input.settings.output.positions = input.settings.output.forces = 40;
    for (int atom = 0; atom < input.topology.atomCount(); ++atom)
        input.start.velocities[atom] =
            0.5 / (40 * 0.002) * (Vec3{2.5, 2.5, 2.5} - input.start.positions[atom]);
    Simulation simulation(device(), input, {testRanks()});
    simulation.advance();
    const size_t bytesAtFirst = device().peakBytes();
    while (simulation.nextStep() < 40)
        simulation.advance(40);
    const RunState dense = simulation.state();
    const Report last = simulation.advance();
    EXPECT_GT(testRanks().sumOf(static_cast<std::int64_t>(device().peakBytes() - bytesAtFirst)), 0);
    expectReferenceForces(input, last);

    if (!testRanks().isAlone()) return;
    Simulation fresh(device(), input);
    fresh.resume(dense);
    EXPECT_TRUE(fresh.advance().frame.value().forces == last.frame.value().forces);
}

/// Liquid argon, on a lattice.
RunInput liquid(int stepCount, double temperature, double mass = 40)
{
    RunInput input = runOf({.atomCount = 343, .box = cube(2.75)}, argon, stepCount);
    input.settings.timeStep = 0.005 * std::sqrt(mass / 40);
    Random random(7);
    for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
        const int x = atom % 7, y = atom / 7 % 7, z = atom / 49;
        input.topology.atoms[atom].mass = mass;
        input.start.positions[atom] = 2.75 / 7 * Vec3{1.0 * x, 1.0 * y, 1.0 * z} + random.inCube(0.03);
        input.start.velocities[atom] = random.inCube(std::sqrt(3 * boltzmann * temperature / mass));
    }
    return input;
}

TEST_P(HardRuns, KeepTheirPairsAtExtremeMassesAndTemperatures)
{
    for (const auto& [mass, temperature, frozenCount] :
         std::initializer_list<std::tuple<double, double, int>>{
             {0.001, 120, 0}, {10000, 120, 0}, {40, 0, 0}, {40, 120, 200}, {40, 0, 343}}) {
        SCOPED_TRACE(fmt::format("{} u, {} K, {} frozen", mass, temperature, frozenCount));
        RunInput input = liquid(99, temperature, mass);
        input.settings.output.positions = input.settings.output.forces = 33;
        input.settings.listAccuracy.driftTolerance = 1e-9 / input.settings.timeStep;
        for (Atom& atom : std::span(input.topology.atoms).first(frozenCount))
            atom.frozenAxes = allAxes;
        Simulation simulation(device(), input, {testRanks()});
        EXPECT_LT(simulation.plan().outerRadius, 2.75);
        runToEnd(simulation, [&](const Report& report) { expectReferenceForces(input, report); });
    }
}

TEST_P(HardRuns, MissTooFewPairsToBiasThePressureOfAnLjFluid)
{
    const auto biasWithin = [&](double tolerance) {
        RunInput input = liquid(399, 120);
        RunSettings& settings = input.settings;
        settings.listAccuracy = {.driftTolerance = 100, .pressureTolerance = tolerance};
        settings.barostat = {BarostatKind::CellRescale, {}, 10, 5, {100, 100, 100}, {2e-4, 2e-4, 2e-4}};
        settings.thermostat.kind = ThermostatKind::VelocityRescale;
        settings.output.positions = settings.output.energies = 3; // at every age of a list
        Simulation simulation(device(), input, {testRanks()});
        double bias = 0; // bar
        runToEnd(simulation, [&](const Report& report) {
            if (!report.due.positions || !testRanks().isFirst()) return;
            const Tensor exact = sumAllPairs(input.topology, settings.nonbonded, *report.frame).virial;
            bias += 2 * (exact - report.energies->virial).trace() / 3 / report.frame->box.volume() *
                    barPerPressureUnit / 134;
        });
        return testRanks().maximumOf(std::abs(bias));
    };
    EXPECT_LT(biasWithin(0.5), 0.5);
    // For so few atoms a GPU takes a wide buffer anyway, as it costs nothing.
    if (GetParam() == Backend::Host && testRanks().isAlone()) {
        EXPECT_GT(biasWithin(-1), 0.5);
    }
}

TEST_P(HardRuns, LoseNoStateWhenTheRanksChange)
{
    RunInput input = liquid(30, 120);
    RunSettings& settings = input.settings;
    settings.listAccuracy.driftTolerance = 1e-7;
    settings.thermostat.kind = ThermostatKind::NoseHoover;
    settings.thermostat.interval = 2;
    settings.barostat = {BarostatKind::ParrinelloRahman, {}, 2, 1, {100, 100, 100}, {2e-4, 2e-4, 2e-4}};
    const auto stateAt = [&](std::int64_t step, const Communicator& ranks, const RunState* from) {
        Simulation simulation(device(), input, {ranks});
        if (from != nullptr) simulation.resume(*from);
        while (simulation.nextStep() < step)
            simulation.advance(step);
        return simulation.state();
    };
    const RunState first = stateAt(9, {}, nullptr), second = stateAt(21, testRanks(), &first);
    if (!testRanks().isFirst()) return;
    const RunState chained = stateAt(30, {}, &second), whole = stateAt(30, {}, nullptr);
    EXPECT_NEAR(chained.frame.box.a.x, whole.frame.box.a.x, 2e-6);
    EXPECT_NEAR(chained.coupling.friction.at(0) / whole.coupling.friction.at(0), 1, 1e-4);
    for (size_t atom = 0; atom < whole.frame.velocities.size(); ++atom)
        ASSERT_LT(norm(chained.frame.velocities[atom] - whole.frame.velocities[atom]), 1e-4) << atom;
}

} // namespace
} // namespace quadrille::test
