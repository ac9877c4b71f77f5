#include "simulation/simulation.h"

#include "context/health.h"
#include "core/errors.h"
#include "core/units.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/reference/all_pairs.h"
#include "support/failures.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

namespace quadrille {
namespace {

RunInput lasting(int steps, RunInput input)
{
    input.settings.stepCount = steps;
    return input;
}

/// The reports that were due for something. The caller stops every `stride` steps as well.
std::vector<Report> run(Device& device, const RunInput& input, int stride = 1'000'000)
{
    Simulation simulation(device, input);
    std::vector<Report> reports;
    while (!simulation.finished()) {
        Report report = simulation.advance(simulation.nextStep() + stride);
        EXPECT_EQ(report.step + 1, simulation.nextStep());
        if (report.energies || report.frame) reports.push_back(std::move(report));
    }
    return reports;
}

double term(const Report& report, std::string_view name)
{
    for (const EnergyTerm& candidate : report.energies.value().terms)
        if (candidate.name == name) return candidate.value;
    ADD_FAILURE() << "no term " << name;
    return 0;
}

void expectSameBits(const Report& a, const Report& b)
{
    EXPECT_EQ(a.frame.value().positions, b.frame.value().positions);
    EXPECT_EQ(a.frame->velocities, b.frame->velocities);
    EXPECT_EQ(a.energies.value().pressure, b.energies.value().pressure);
    EXPECT_EQ(term(a, "Conserved En."), term(b, "Conserved En."));
}

using Runs = OnEveryBackend;
ON_EVERY_BACKEND(Runs);

TEST_P(Runs, ReportWhatEachStepIsDueFor)
{
    RunInput input = lasting(13, makeWater(fewestBuiltInAtoms));
    input.settings.firstStep = 1001;
    input.settings.timeAtStepZero = 5;
    input.settings.energyInterval = 5;
    input.settings.output = {
        .positions = 4, .velocities = 6, .forces = 1003, .compressed = 1007, .energies = 10, .log = 0};
    std::string seen;
    for (const Report& report : run(device(), input)) {
        const DueOutputs& due = report.due;
        const Frame frame = report.frame.value_or(Frame());
        seen += fmt::format(" {}:", report.step - 1000);
        for (const auto& [letter, isDue] : {std::pair{'x', due.positions},
                                            {'v', due.velocities},
                                            {'f', due.forces},
                                            {'c', due.compressed},
                                            {'e', due.energies},
                                            {'l', due.log},
                                            {'a', due.averages},
                                            {'.', due.last}})
            if (isDue) seen += letter;
        EXPECT_EQ(frame.positions.empty(), !(due.positions || due.last));
        EXPECT_EQ(report.compressed != nullptr, due.compressed);
        EXPECT_EQ(frame.velocities.empty(), !(due.velocities || due.last));
        EXPECT_EQ(frame.forces.empty(), !due.forces);
        EXPECT_EQ(report.energies.has_value(), due.energies || due.log || due.averages);
        EXPECT_DOUBLE_EQ(report.frame ? frame.time : report.energies->time, 5 + 0.002 * report.step);
    }
    EXPECT_EQ(seen, " 1:l 2:v 3:f 4:x 5:a 7:c 8:xv 10:ea 12:x 14:vel.");
}

TEST_P(Runs, KeepEachCompressedFrameWhileTheyGoOn)
{
    RunInput input = lasting(3, makeWater(fewestBuiltInAtoms));
    input.settings.output = {.positions = 1, .compressed = 1};
    const std::vector<Report> reports = run(device(), input);
    ASSERT_EQ(reports.size(), 4);
    for (const Report& report : reports)
        EXPECT_TRUE(report.compressed() == report.frame->positions) << "at step " << report.step;
}

TEST_P(Runs, NameAndAddTheirTermsAsGromacsDoes)
{
    RunInput input = lasting(0, makePolyCh2(fewestBuiltInAtoms));
    input.settings.dispersionCorrection = DispersionCorrection::EnergyAndPressure;
    const Report report = run(device(), input).at(0);
    std::string names;
    double potential = 0;
    for (const EnergyTerm& each : report.energies.value().terms) {
        names += each.name + ",";
        if (names.find("Potential") == std::string::npos) potential += each.value;
    }
    EXPECT_EQ(names, "Bond,Angle,Ryckaert-Bell.,LJ (SR),Disper. corr.,Coulomb (SR),Potential,Kinetic En.,"
                     "Total Energy,Conserved En.,Temperature,Pres. DC,Pressure,");
    EXPECT_DOUBLE_EQ(term(report, "Potential"), potential);
    const double kinetic = term(report, "Kinetic En.");
    EXPECT_DOUBLE_EQ(term(report, "Temperature") * boltzmann,
                     2 * kinetic / input.settings.thermostat.groups[0].degreesOfFreedom);
    EXPECT_EQ(report.energies->groupTemperatures.at(0).value, term(report, "Temperature"));
    EXPECT_NEAR(term(report, "Pressure") * input.start.box.volume() / barPerPressureUnit,
                2 * (kinetic - report.energies->virial.trace()) / 3, 1e-6);
}

// Each run crosses a step at which atoms are put back in the box.
TEST_P(Runs, ConserveEnergyWhileTheThermostatWorks)
{
    for (RunInput input : {makeWater(fewestBuiltInAtoms), makePolyCh2(fewestBuiltInAtoms)}) {
        SCOPED_TRACE(input.topology.title);
        input.settings.firstStep = 800;
        input.settings.stepCount = 300;
        input.settings.timeStep /= 2;
        input.settings.energyInterval = 50;
        input.settings.thermostat.interval = 10;
        input.settings.thermostat.groups[0].couplingTime = 0.05;
        const std::vector<Report> reports = run(device(), input);
        const double atoms = input.topology.atomCount();
        for (const Report& report : reports)
            EXPECT_NEAR(term(report, "Conserved En.") / atoms, term(reports[0], "Conserved En.") / atoms,
                        0.005);
        EXPECT_GT(std::abs(term(reports.back(), "Total Energy") - term(reports[0], "Total Energy")) / atoms,
                  0.1);
    }
}

TEST_P(Runs, EndManySearchesWithTheForcesOfTheReference)
{
    RunInput input = makeWater(1500);
    input.settings.listAccuracy = {.driftTolerance = 1e-7};
    const int interval = planPairList(input, device().traits()).searchInterval;
    // The last step is the last that a list serves.
    input.settings.firstStep = 1000 - 3 * interval;
    input.settings.stepCount = 6 * interval - 1;
    input.settings.output.forces = 1000 + 3 * interval - 1;
    const Report last = run(device(), input).back();

    const ReferenceSums reference = sumAllPairs(input.topology, input.settings.nonbonded, last.frame.value(),
                                                {.distance = 5e-7, .relative = 1e-6, .force = 1e-4});
    for (int atom = 0; atom < input.topology.atomCount(); ++atom)
        ASSERT_LE(norm(last.frame->forces.at(atom) - reference.forces[atom]),
                  reference.uncertainty.forces[atom])
            << "atom " << atom;
    EXPECT_NEAR(term(last, "LJ (SR)"), reference.lennardJones, reference.uncertainty.lennardJones);
    EXPECT_NEAR(term(last, "Coulomb (SR)"), reference.coulomb, reference.uncertainty.coulomb);
}

TEST_P(Runs, RepeatBitForBitWhereverTheCallerStops)
{
    for (RunInput input : {makeWater(fewestBuiltInAtoms), makePolyCh2(fewestBuiltInAtoms)}) {
        input.settings.firstStep = 940;
        input.settings.stepCount = 150;
        input.settings.thermostat.interval = 1;
        const Report first = run(device(), input).back();
        expectSameBits(first, run(device(), input).back());
        expectSameBits(first, run(device(), input, 7).back());
        ++input.settings.thermostat.seed;
        EXPECT_NE(first.frame->velocities, run(device(), input).back().frame->velocities);
    }
}

/// The last report, and the pressure of each step that enters the averages.
std::pair<Report, std::vector<Tensor>> runForAverages(Device& device, const RunInput& input, bool runsAhead)
{
    Simulation simulation(device, input);
    if (runsAhead) simulation.runAhead();
    Report report;
    std::vector<Tensor> pressures;
    while (!simulation.finished()) {
        report = simulation.advance();
        if (report.passedAverages)
            for (const Energies& energies : report.passedAverages())
                pressures.push_back(energies.pressure);
        if (report.due.averages && report.energies) pressures.push_back(report.energies->pressure);
    }
    return {std::move(report), pressures};
}

TEST_P(Runs, GiveTheSameBitsAndAveragesWhenTheyRunAhead)
{
    RunInput input = lasting(130, makeWater(fewestBuiltInAtoms));
    input.settings.firstStep = 900;
    input.settings.energyInterval = 2;
    input.settings.output = {.energies = 70};
    const auto [ahead, passed] = runForAverages(device(), input, true);
    const auto [stopping, reported] = runForAverages(device(), input, false);
    expectSameBits(ahead, stopping);
    EXPECT_EQ(reported.size(), 66U);
    EXPECT_TRUE(passed == reported);
}

/// The atoms fall towards the centre, so the pairs soon outgrow the room that the first search left.
TEST_P(Runs, MakeRoomForAListThatFillsUpWhileTheyRunAhead)
{
    RunInput input = lasting(200, makeWater(3000));
    input.settings.listAccuracy = {.driftTolerance = -1, .interval = 10, .radius = 1.2};
    input.settings.output = {};
    input.settings.energyInterval = 0;
    for (LennardJones& pair : input.topology.lennardJones.pairs)
        pair = {};
    const Box& box = input.start.box;
    for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
        input.topology.atoms[atom].charge *= 1e-3;
        input.start.velocities[atom] = 0.5 * (box.a + box.b + box.c) - input.start.positions[atom - atom % 3];
    }
    const Report ahead = runForAverages(device(), input, true).first;
    EXPECT_TRUE(ahead.frame.value().velocities ==
                runForAverages(device(), input, false).first.frame.value().velocities);
}

/// The plan expects thermal motion, but one weakly charged water is a projectile. A run that resumes searches
/// at once, and a CPU gives the bits that every back end must have.
TEST_P(Runs, MissNoPairUnderReprodHoweverWrongThePlanIs)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    RunInput input = lasting(60, makeWater(fewestBuiltInAtoms));
    input.settings.energyInterval = input.settings.output.energies = 60;
    for (int atom = 0; atom < 3; ++atom) {
        input.start.velocities[atom] = {0, 0, 30};
        input.topology.atoms[atom].charge = 1e-4;
        input.topology.atoms[atom].type = input.topology.atoms[1].type;
    }

    const auto host = makeHostDevice(1, /*reproducible=*/true);
    Simulation searchesAlways(*host, input);
    Report expected = searchesAlways.advance(1);
    while (!searchesAlways.finished()) {
        searchesAlways.resume(searchesAlways.state());
        expected = searchesAlways.advance(searchesAlways.nextStep() + 1);
    }

    Simulation simulation(*exact, input);
    const ListPlan first = simulation.plan();
    ASSERT_GT(30 * input.settings.timeStep * first.searchInterval,
              first.outerRadius - input.settings.nonbonded.cutoff());
    Report last;
    while (!simulation.finished())
        last = simulation.advance();
    expectSameBits(last, expected);
    // Only a GPU pays for a stale list, and so plans anew. This box has no room for just a wider buffer.
    EXPECT_EQ(simulation.plan().outerRadius != first.outerRadius, GetParam() != Backend::Host);
}

TEST_P(Runs, ShareADevice)
{
    RunInput input = lasting(60, makePolyCh2(fewestBuiltInAtoms));
    input.settings.thermostat.interval = 10;
    Simulation one(device(), input), other(device(), input);
    Report ofOne, ofOther;
    while (!one.finished()) {
        ofOne = one.advance(one.nextStep() + 10);
        ofOther = other.advance(other.nextStep() + 10);
    }
    expectSameBits(ofOne, ofOther);
}

TEST(HostRuns, DoNotDependOnTheThreadCount)
{
    for (const RunInput& input : {lasting(110, makeWater(1500)), lasting(110, makePolyCh2(1500))})
        expectSameBits(run(*makeHostDevice(1), input).back(), run(*makeHostDevice(3), input).back());
}

TEST_P(Runs, BlowUpWithTheStepAndTheAtom)
{
    RunInput input = lasting(100, makeWater(fewestBuiltInAtoms));
    input.settings.firstStep = 3;
    input.settings.continuation = true;
    input.start.velocities[31] = {0, 0, 600};
    const std::string message = messageOf<SimulationError>([&] { run(device(), input); });
    EXPECT_NE(message.find("at step 3. The motion of " + input.topology.describe(31)), std::string::npos)
        << message;
}

TEST_P(Runs, BlowUpWhenTheStepIsTooLong)
{
    RunInput input = lasting(1000, makePolyCh2(fewestBuiltInAtoms));
    input.settings.timeStep = 0.02;
    const std::string message = messageOf<SimulationError>([&] { run(device(), input); });
    EXPECT_NE(message.find("The system blew up at step"), std::string::npos) << message;
}

TEST(Health, NoticesKernelsThatDidNotRun)
{
    const Topology topology;
    EXPECT_NO_THROW(checkHealth({.step = 50}, 50, topology));
    const std::string message = messageOf<DeviceError>([&] { checkHealth({.step = 0}, 50, topology); });
    EXPECT_NE(message.find("at step 0 when it should be at step 50"), std::string::npos) << message;
}

} // namespace
} // namespace quadrille
