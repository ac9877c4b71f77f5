#include "ewald/ewald_sum.h"
#include "fileio/tpr.h"
#include "gpu_utils/buffer.h"
#include "nbnxm/reference/all_pairs.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"

#include <gmock/gmock.h>
#include <omp.h>

#include <numeric>
#include <thread>

// Last, as it brings the public names.
#include "api/on_each_backend.h"

using namespace quadrille::test;
using quadrille::Box, quadrille::CoulombForm, quadrille::Frame, quadrille::RunInput, quadrille::Vec3;
using testing::HasSubstr, testing::ThrowsMessage;

namespace {

constexpr Box leaning{{2.1, 0, 0}, {0.7, 2, 0}, {-0.9, 0.8, 1.9}};
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
const qdr::Execution reproducibleCpu{.backend = qdr::Backend::Cpu, .threads = 1, .reproducible = true};

qdr::Options cutOff(const qdr::Execution& execution = onCpu)
{
    return {.cutoff = 0.8, .coulomb = qdr::Coulomb::ShiftedCutoff, .execution = execution};
}

qdr::Options pme(double tolerance, const qdr::Execution& execution = onCpu)
{
    return {.cutoff = 0.8, .pmeTolerance = tolerance, .execution = execution};
}

/// The force jumps at the cut-off, so one missed pair shows.
void expectAllPairs(const Result& found, const RunInput& input)
{
    const auto expected = sumAllPairs(input.topology, input.settings.nonbonded, input.start,
                                      {.distance = 2e-6, .relative = 2e-6, .force = 1e-4});
    for (size_t atom = 0; atom < expected.forces.size(); ++atom) {
        const Vec3 force{found.forces[3 * atom], found.forces[3 * atom + 1], found.forces[3 * atom + 2]};
        ASSERT_LE(norm(force - expected.forces[atom]), expected.uncertainty.forces[atom]) << "atom " << atom;
    }
    EXPECT_NEAR(found.energies.lj, expected.lennardJones, expected.uncertainty.lennardJones);
    EXPECT_NEAR(found.energies.coulomb, expected.coulomb, expected.uncertainty.coulomb);
    EXPECT_EQ(found.energies.total, found.energies.lj + found.energies.coulomb);
    for (int n = 0; n < 9; ++n)
        EXPECT_NEAR(found.energies.virial[n], expected.virial[n / 3][n % 3], expected.uncertainty.virial);
}

EwaldSum convergedSum(const RunInput& input)
{
    auto settings = input.settings.nonbonded;
    settings.coulomb = CoulombForm::PlainEwald;
    settings.mesh.coulombTolerance = 1e-9;
    return {input.topology, settings, input.start};
}

RunInput withoutLj(RunInput input)
{
    std::ranges::fill(input.topology.lennardJones.pairs, quadrille::LennardJones());
    return input;
}

ON_EACH_BACKEND(OnEachBackend);

TEST_P(OnEachBackend, MissesNoPairHoweverAtomsBoxAndChargesChange)
{
    RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    qdr::Calculator calculator(Arrays(input.topology).system(), cutOff(execution));
    EXPECT_EQ(calculator.backend(), GetParam());
    const Frame first = input.start;
    Frame& frame = input.start;
    Random random(1);
    for (int call = 0; call < 48; ++call) {
        SCOPED_TRACE(call);
        if (call % 12 == 0) frame = first;
        // The two halves slide past each other, which in time outruns both lists.
        for (Vec3& x : frame.positions)
            x.x += frame.box.minimumImage(x).z > 0 ? 0.02 : -0.02;
        shake(frame, random, 0.002, call == 30 ? 0.1 : 0.003);
        if (call % 5 == 0) scatterOverImages(frame, 1000, random);
        if (call % 7 == 6) {
            for (auto& atom : input.topology.atoms)
                atom.charge = call == 20 || random.below(3) == 0 ? 0 : random.between(-1, 1);
            calculator.setCharges(Arrays(input.topology).charges);
        }
        expectAllPairs(compute(calculator, frame), input);
    }
    EXPECT_GT(calculator.searchCount(), 4);
    EXPECT_LT(calculator.searchCount(), 24);
}

TEST_P(OnEachBackend, GivesTheSlopeOfTheEnergyByEachCharge)
{
    const RunInput input = withoutLj(randomSystem({.atomCount = 200, .box = leaning}));
    const Arrays arrays(input.topology);
    const std::vector<double> positions = flat(input.start.positions);
    qdr::Calculator calculator(arrays.system(), pme(1e-4, execution));
    std::vector<double> potentials(200), totals(10);
    const auto energyWith = [&](int atom, double change) {
        std::vector<double> charges = arrays.charges;
        charges[atom] += change;
        calculator.evaluate<double>(
            {.positions = positions, .charges = charges, .potentials = potentials, .totals = totals},
            flat(leaning));
        return totals[0];
    };
    for (const int atom : {0, 77, 199}) {
        const double slope = (energyWith(atom, 0.25) - energyWith(atom, -0.25)) / 0.5;
        energyWith(atom, 0);
        EXPECT_NEAR(potentials[atom], slope, 0.02) << atom;
    }
    const qdr::Energies energies = calculator.compute(positions, flat(leaning));
    EXPECT_NEAR(totals[0], energies.total, 0.02);
    for (int n = 0; n < 9; ++n)
        EXPECT_NEAR(totals[1 + n], energies.virial[n], 0.02);
}

TEST_P(OnEachBackend, IsUsableAfterABadCall)
{
    const RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    qdr::Calculator calculator(Arrays(input.topology).system(), cutOff(execution));
    Frame lost = input.start, crowded = input.start;
    lost.positions[17].y = notANumber;
    std::fill_n(crowded.positions.begin() + 100, 20, crowded.positions[100]);
    for (int round = 0; round < 2; ++round) {
        EXPECT_THAT([&] { compute(calculator, lost); },
                    ThrowsMessage<qdr::ArgumentError>(HasSubstr("positions has a coordinate in row 17")));
        EXPECT_THAT([&] { compute(calculator, crowded); },
                    ThrowsMessage<qdr::NumericalError>(HasSubstr("positions has atom 1")));
        expectAllPairs(compute(calculator, input.start), input);
    }
}

TEST_P(OnEachBackend, GivesTheBitsOfANewCalculatorOnTheCpuWhateverCameBefore)
{
    execution.reproducible = true;
    RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    // Each size of mesh takes OpenCL seconds to compile.
    qdr::Options options = GetParam() == qdr::Backend::OpenCL ? cutOff(execution) : pme(1e-4, execution);
    qdr::Calculator old(Arrays(input.topology).system(), options);
    options.execution = reproducibleCpu;
    Random random(2);
    for (int call = 0; call < 12; ++call) {
        shake(input.start, random, 0.01, 0.03);
        if (call % 3 == 2) input.topology.atoms[call].charge = call % 2 == 0 ? 0 : 3;
        const Arrays arrays(input.topology);
        if (call % 3 == 2) old.setCharges(arrays.charges);
        const Result found = compute(old, input.start);
        qdr::Calculator fresh(arrays.system(), options);
        const Result expected = compute(fresh, input.start);
        EXPECT_EQ(found.forces, expected.forces) << call;
        EXPECT_EQ(found.energies.total, expected.energies.total) << call;
        EXPECT_EQ(found.energies.virial, expected.energies.virial) << call;
    }
}

/// Each of the results, in all its bits.
struct AllResults {
    std::vector<double> forces, potentials, totals;

    AllResults(size_t atomCount, size_t structureCount)
        : forces(3 * atomCount), potentials(atomCount), totals(10 * structureCount)
    {
    }

    void expectEqualTo(const AllResults& expected) const
    {
        EXPECT_EQ(forces, expected.forces);
        EXPECT_EQ(potentials, expected.potentials);
        EXPECT_EQ(totals, expected.totals);
    }
};

/// With `numbers` the arrays take the way through the host.
TEST_P(OnEachBackend, GivesTheBitsOfTheCpuByEitherWay)
{
    execution.reproducible = true;
    const RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    const Arrays arrays(input.topology);
    const std::vector<int> scaledPairs{0, 7, 3, 150, 20, 21};
    std::vector<int> numbers(arrays.charges.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    const std::vector<double> positions = flat(input.start.positions);
    const auto resultsOn = [&](const qdr::Execution& where, const qdr::Layout& layout) {
        qdr::System system = arrays.system();
        system.scaledPairs = scaledPairs;
        qdr::Options options = GetParam() == qdr::Backend::OpenCL ? cutOff(where) : pme(1e-4, where);
        options.dispersionCorrection = true;
        AllResults results(numbers.size(), 1);
        qdr::Calculator(system, options)
            .evaluate<double>({positions, {}, results.forces, results.potentials, results.totals},
                              {2.1, 0.1, -0.05, 0.6, 2, 0.1, -0.9, 0.8, 1.9}, layout);
        return results;
    };
    resultsOn(execution, {.numbers = numbers}).expectEqualTo(resultsOn(reproducibleCpu, {}));
}

TEST_P(OnEachBackend, GivesABatchTheBitsOfTheCpu)
{
    execution.reproducible = true;
    const RunInput input = uniformSystem({.atomCount = 90, .box = leaning}, {}, 0.5);
    const std::vector<double> positions = flat(input.start.positions),
                              charges = Arrays(input.topology).charges;
    // A crystal, a slab and a molecule.
    const std::vector<int> atomCounts{60, 20, 10};
    std::vector<double> boxes(27);
    std::ranges::copy(flat(leaning), boxes.begin());
    std::copy_n(boxes.begin(), 6, boxes.begin() + 9);
    const auto resultsOn = [&](const qdr::Execution& where) {
        AllResults results(charges.size(), atomCounts.size());
        qdr::Batch({.execution = where})
            .compute(qdr::BatchArrays<double>{atomCounts, positions, charges, boxes, results.forces,
                                              results.potentials, results.totals});
        return results;
    };
    resultsOn(execution).expectEqualTo(resultsOn(reproducibleCpu));
}

TEST(Calculator, KeepsItsListWhileTheCallerWrapsAtomsOrChangesCharges)
{
    RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    for (const bool reproducible : {false, true}) {
        qdr::Calculator calculator(Arrays(input.topology).system(),
                                   pme(1e-3, {.backend = qdr::Backend::Cpu, .reproducible = reproducible}));
        Random random(3);
        for (int call = 0; call < 4; ++call) {
            for (Vec3& x : input.start.positions)
                x.z += 0.03;
            compute(calculator, input.start);
            scatterOverImages(input.start, 2, random);
            std::vector<double> charges = Arrays(input.topology).charges;
            std::ranges::fill(std::span(charges).subspan(10 * size_t{1} * call, 10), 0);
            calculator.setCharges(charges);
        }
        EXPECT_EQ(calculator.searchCount(), 1);
    }
}

TEST(Calculator, HasEveryFormOfThePotential)
{
    using enum quadrille::VdwModifier;
    const std::array<std::pair<qdr::Options, quadrille::NonbondedSettings>, 3> cases{{
        {{.cutoff = 0.9,
          .coulomb = qdr::Coulomb::ReactionField,
          .epsilonR = 2,
          .epsilonRf = 60,
          .ljModifier = qdr::LjModifier::ForceSwitch,
          .ljCutoff = 0.8,
          .ljSwitch = 0.6,
          .execution = onCpu},
         {CoulombForm::ReactionField, 0.9, 2, 60, ForceSwitch, 0.8, 0.6}},
        {{.cutoff = 0.7,
          .coulomb = qdr::Coulomb::PlainCutoff,
          .ljModifier = qdr::LjModifier::PotentialSwitch,
          .ljCutoff = 0.9,
          .ljSwitch = 0.5,
          .execution = onCpu},
         {CoulombForm::PlainCutoff, 0.7, 1, 0, PotentialSwitch, 0.9, 0.5}},
        {{.cutoff = 0.8,
          .coulomb = qdr::Coulomb::ShiftedCutoff,
          .ljModifier = qdr::LjModifier::Unmodified,
          .execution = onCpu},
         {CoulombForm::ShiftedCutoff, 0.8, 1, 0, None, 0.8}},
    }};
    for (const auto& [options, settings] : cases) {
        const RunInput input = randomSystem({.atomCount = 200, .box = leaning, .settings = settings});
        qdr::Calculator calculator(Arrays(input.topology).system(), options);
        expectAllPairs(compute(calculator, input.start), input);
    }
}

TEST(Calculator, CombinesSigmasAndEpsilons)
{
    const std::array sigmas{0.2, 0.45}, epsilons{0.5, 2.0};
    const std::array positions{0.0, 0.0, 0.0, 0.0, 0.4, 0.0};
    for (const auto& [rule, sigma] :
         {std::pair{qdr::CombinationRule::LorentzBerthelot, 0.325}, {qdr::CombinationRule::Geometric, 0.3}}) {
        qdr::Calculator calculator({.sigmas = sigmas, .epsilons = epsilons, .combinationRule = rule},
                                   {.ljModifier = qdr::LjModifier::Unmodified, .execution = onCpu});
        EXPECT_NEAR(calculator.compute(positions, flat(cube(3))).total,
                    4 * (std::pow(sigma / 0.4, 12) - std::pow(sigma / 0.4, 6)), 1e-5);
    }
}

TEST(Calculator, TakesFloatsAndAtomsInAnyOrder)
{
    const RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    qdr::Calculator calculator(Arrays(input.topology).system(), cutOff());
    const Result expected = compute(calculator, input.start);
    std::vector<double> x = flat(input.start.positions);
    std::vector<float> positions(x.begin(), x.end()), forces(x.size());
    calculator.computeForces(positions, flat(leaning), forces);
    EXPECT_LT(relativeError(std::vector<double>(forces.begin(), forces.end()), expected.forces), 1e-4);

    std::vector<int> numbers(200);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::rotate(numbers.begin(), numbers.begin() + 7, numbers.end());
    std::rotate(positions.begin(), positions.begin() + 21, positions.end());
    calculator.computeForces(positions, flat(leaning), forces, {.numbers = numbers});
    std::rotate(forces.begin(), forces.end() - 21, forces.end());
    EXPECT_LT(relativeError(std::vector<double>(forces.begin(), forces.end()), expected.forces), 1e-4);
}

TEST(Calculator, TakesAnyBasisOfALatticeInAnyOrientation)
{
    const RunInput input = withoutLj(randomSystem({.atomCount = 100, .box = leaning}));
    qdr::Calculator calculator(Arrays(input.topology).system(), pme(1e-6));
    const Result plain = compute(calculator, input.start);
    Random random(4);
    for (int trial = 0; trial < 8; ++trial) {
        const Vec3 normal = random.inCube(1); // of a mirror
        const auto turned = [&](Vec3 v) { return v - 2 * dot(v, normal) / dot(normal, normal) * normal; };
        std::array basis{leaning.a, leaning.b, leaning.c};
        for (int shear = 0; shear < 2 * trial; ++shear)
            basis[shear % 3] += (random.below(7) - 3) * basis[(shear + 1 + random.below(2)) % 3];
        if (trial % 2 == 1) std::swap(basis[0], basis[2]);
        Frame frame{.box = {turned(basis[0]), turned(basis[1]), turned(basis[2])}};
        std::vector<Vec3> forces;
        for (size_t atom = 0; atom < 100; ++atom) {
            frame.positions.push_back(turned(input.start.positions[atom]));
            forces.push_back(
                turned({plain.forces[3 * atom], plain.forces[3 * atom + 1], plain.forces[3 * atom + 2]}));
        }
        const Result found = compute(calculator, frame);
        EXPECT_LT(relativeError(found.forces, flat(forces)), 1e-5) << trial;
        EXPECT_NEAR(found.energies.total, plain.energies.total, 0.02) << trial;
    }
}

TEST(Calculator, HasAVirialThatIsHalfTheSlopeWithStrain)
{
    RunInput input = withoutLj(randomSystem({.atomCount = 60, .box = leaning}));
    for (auto& atom : input.topology.atoms)
        atom.charge += 0.1; // for a net charge
    // The energy has a kink where an excluded pair changes its nearest image, so those half a box apart go.
    std::vector<std::array<int, 2>> pairs;
    for (int atom = 0; atom < 60; ++atom)
        for (const int partner : input.topology.exclusions.of(atom))
            if (norm(leaning.minimumImage(input.start.positions[atom] - input.start.positions[partner])) <
                0.93)
                pairs.push_back({atom, partner});
    input.topology.exclusions = quadrille::Exclusions::fromPairs(60, pairs);
    qdr::Calculator calculator(Arrays(input.topology).system(), pme(1e-6));
    const auto strained = [&](int row, int column, double strain) {
        const auto map = [&](Vec3 v) {
            v = {v.y, 0.6 * v.z + 0.8 * v.x, 0.6 * v.x - 0.8 * v.z}; // off the axes
            v[row] += strain * v[column];
            return v;
        };
        Frame frame{.box = {map(leaning.a), map(leaning.b), map(leaning.c)}};
        std::ranges::transform(input.start.positions, std::back_inserter(frame.positions), map);
        return compute(calculator, frame).energies;
    };
    const qdr::Matrix virial = strained(0, 0, 0).virial;
    constexpr double step = 4e-3;
    for (int n = 0; n < 9; ++n)
        EXPECT_NEAR(virial[n],
                    (strained(n / 3, n % 3, step).total - strained(n / 3, n % 3, -step).total) / (4 * step),
                    0.3)
            << n;
}

TEST(Pme, MeetsItsTolerance)
{
    const std::array inputs{
        randomSystem({.atomCount = 300, .box = leaning}),
        randomSystem({.atomCount = 12, .box = cube(2.6)}),
        randomSystem(
            {.atomCount = 100, .box = {{1.7, 0, 0}, {0, 1.7, 0}, {0, 0, 4}}, .filled = {1.7, 1.7, 1}}),
        quadrille::readTpr(dataFile("water-2019.tpr")),
    };
    for (const RunInput& whole : inputs) {
        RunInput input = withoutLj(whole);
        input.settings.nonbonded = {.coulombCutoff = 0.8, .vdwCutoff = 0.8};
        const std::vector<double> expected = flat(convergedSum(input).forces);
        for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-5}) {
            qdr::Calculator calculator(Arrays(input.topology).system(), pme(tolerance));
            const double error = relativeError(compute(calculator, input.start).forces, expected);
            EXPECT_LT(error, tolerance) << input.topology.atomCount() << " atoms";
            EXPECT_GT(error, tolerance / 100) << "it works far harder than it was asked to";
        }
    }
}

TEST(Pme, FollowsTheBoxAndTheCharges)
{
    RunInput input = withoutLj(randomSystem({.atomCount = 100, .box = cube(1.7)}));
    qdr::Calculator calculator(Arrays(input.topology).system(), pme(1e-4));
    Random random(5);
    // Each is a growth of the box, and a size of the charges.
    for (const auto& [growth, size] :
         {std::pair{1.0, 1.0}, {1.0, 1e3}, {1.2, 1e3}, {1.0, 0.0}, {1.3, 0.5}, {1.0, 1.0}}) {
        Frame& frame = input.start;
        frame.box = cube(growth * frame.box.a.x);
        for (Vec3& x : frame.positions)
            x = growth * x;
        for (auto& atom : input.topology.atoms)
            atom.charge = random.below(4) == 0 ? 0 : std::sqrt(size) * random.between(-1, 1);
        calculator.setCharges(Arrays(input.topology).charges);
        const Result found = compute(calculator, frame);
        const EwaldSum expected = convergedSum(input);
        EXPECT_NEAR(found.energies.coulomb, expected.coulombPairs + expected.coulombWaves, 0.2 * size);
        if (size > 0) {
            EXPECT_LT(relativeError(found.forces, flat(expected.forces)), 1e-4) << growth << ' ' << size;
        }
    }
}

TEST(Arguments, AreNamedInErrors)
{
    const auto refuses = [](const char* words, const std::function<void()>& action) {
        EXPECT_THAT(action, ThrowsMessage<qdr::ArgumentError>(HasSubstr(words)));
    };
    const auto refusesSystem = [&](const char* words, const qdr::System& system,
                                   const qdr::Options& options = cutOff()) {
        refuses(words, [&] { const qdr::Calculator calculator(system, options); });
    };
    const std::array two{1.0, -1.0}, bad{0.0, notANumber};
    const std::array table{1.0, 2.0, 3.0, 4.0}, ones{1.0, 1.0, 1.0, 1.0};
    const std::array pair{0, 1}, beyond{0, 2}, twice{1, 1};
    refusesSystem("no atoms", {});
    refusesSystem("charges[1] is nan", {.charges = bad});
    refusesSystem("sigmas[1] is -1", {.sigmas = two, .epsilons = two});
    refusesSystem("epsilons has 0 numbers, but needs 2", {.sigmas = two});
    refusesSystem("not both", {.sigmas = two, .epsilons = two, .types = pair});
    refusesSystem("types[1] is 2", {.types = beyond, .c6 = ones, .c12 = ones});
    refusesSystem("c12 is not symmetric", {.types = pair, .c6 = ones, .c12 = table});
    refusesSystem("c6, which is square, has 2", {.types = pair, .c6 = two, .c12 = two});
    refusesSystem("exclusions[1] is 2", {.charges = two, .exclusions = beyond});
    refusesSystem("exclusions has 1 numbers", {.charges = two, .exclusions = std::span(pair).first(1)});
    refusesSystem("cutoff is nan", {.charges = two}, {.cutoff = notANumber});
    refusesSystem("pme_tolerance is 0", {.charges = two}, {.pmeTolerance = 0});
    refusesSystem("epsilon_rf is 78", {.charges = two}, {.epsilonRf = 78});
    refusesSystem("lj_switch is 1", {.charges = two},
                  {.ljModifier = qdr::LjModifier::ForceSwitch, .ljSwitch = 1});
    refusesSystem("threads is -1", {.charges = two}, {.execution = {.threads = -1}});
    refuses("missing.tpr", [] { const qdr::Tpr tpr("missing.tpr"); });
    EXPECT_THAT([&] { qdr::Calculator({.charges = two}, {.execution = {.device = 99}}); },
                ThrowsMessage<qdr::DeviceError>(HasSubstr("backend and device")));

    qdr::Calculator calculator({.charges = two}, cutOff());
    std::array x{0.0, 0.0, 0.0, 0.5, 0.0, 0.0}, forces = x;
    const qdr::Matrix box = flat(cube(2));
    refuses("positions is for 1 atoms", [&] { calculator.compute(std::span(x).first(3), box); });
    refuses("positions has 4 numbers", [&] { calculator.compute(table, box); });
    refuses("forces has 0 numbers", [&] { calculator.computeForces(x, box, {}); });
    refuses("forces overlaps positions", [&] { calculator.compute(x, box, x); });
    refuses("box[4] is nan", [&] { calculator.compute(x, {2, 0, 0, 0, notANumber, 0, 0, 0, 2}); });
    refuses("box has no volume", [&] { calculator.compute(x, {2, 0, 0, 0, 2, 0, 2, 2, 0}); });
    refuses("numbers[1] is 2", [&] { calculator.compute(x, box, forces, {.numbers = beyond}); });
    refuses("numbers has atom 1 twice", [&] { calculator.compute(x, box, forces, {.numbers = twice}); });
    refuses("backend is not CUDA", [&] { calculator.compute(x, box, forces, {.cuda = true}); });
    refuses("charges is for 4 atoms", [&] { calculator.setCharges(table); });
    refuses("charges[1] is nan", [&] { calculator.setCharges(bad); });
    calculator.computeForces(x, box, forces);
    EXPECT_NEAR(forces[0], 138.935458 / 0.25, 1e-3);
}

TEST(CInterface, GivesCodesAndAMessageForEachThread)
{
    const auto fails = [](int status, const char* words) {
        EXPECT_EQ(status, QDR_ERROR_ARGUMENT) << words;
        EXPECT_THAT(qdr_last_error(), HasSubstr(words));
    };
    qdr_system* system = nullptr;
    qdr_options* options = nullptr;
    qdr_calculator* calculator = nullptr;
    qdr_simulation* simulation = nullptr;
    double number = 0;
    ASSERT_EQ(qdr_options_create(&options), QDR_OK);
    ASSERT_EQ(qdr_options_set_int(options, QDR_OPTION_BACKEND, QDR_BACKEND_CPU), QDR_OK);
    fails(qdr_options_set_int(options, QDR_OPTION_CUTOFF, 1), "cutoff is a real number");
    fails(qdr_options_set_real(options, 999, 1), "option is 999");
    fails(qdr_system_create(0, &system), "atom_count is 0");
    fails(qdr_calculator_create(nullptr, options, &calculator), "system is null");
    fails(qdr_compute_f64(nullptr, 1, nullptr, &number, &number, nullptr, nullptr), "calculator is null");

    ASSERT_EQ(qdr_system_create(1, &system), QDR_OK);
    fails(qdr_system_set_charges(system, 1, nullptr), "charges is null");
    fails(qdr_system_get_array(system, QDR_ARRAY_CHARGES, 2, &number), "size is 2");
    fails(qdr_simulation_create(system, options, &simulation), "not from a .tpr");
    ASSERT_EQ(qdr_calculator_create(system, options, &calculator), QDR_OK);
    fails(qdr_compute_f64(calculator, 1, nullptr, &number, nullptr, nullptr, nullptr), "box is null");
    fails(qdr_calculator_get_energy(calculator, QDR_ENERGY_TOTAL, &number), "has no energies");
    qdr_calculator_destroy(calculator);
    qdr_system_destroy(system);

    ASSERT_EQ(qdr_system_read_tpr(dataFile("water-2019.tpr").c_str(), &system), QDR_OK);
    ASSERT_EQ(qdr_options_set_real(options, QDR_OPTION_CUTOFF, 0.7), QDR_OK);
    fails(qdr_calculator_create(system, options, &calculator), "cutoff is set");
    EXPECT_EQ(calculator, nullptr);
    std::thread([&] { fails(qdr_system_set_exclusions(system, 0, nullptr), "can't be changed"); }).join();
    EXPECT_THAT(qdr_last_error(), HasSubstr("cutoff is set"));
    qdr_calculator_destroy(nullptr);
    qdr_system_destroy(system);
    qdr_options_destroy(options);
}

TEST(Calculators, AreIndependentInAnyThreads)
{
    constexpr int count = 4;
    const RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    const Arrays arrays(input.topology);
    const auto forcesOf = [&](int n) {
        qdr::Calculator calculator(arrays.system(),
                                   pme(1e-3 / (n + 1), {.backend = qdr::Backend::Cpu, .threads = 1 + n % 2}));
        return compute(calculator, input.start).forces;
    };
    std::array<std::vector<double>, count> alone, inThreads, inTeam;
    omp_set_dynamic(1);
    for (int n = 0; n < count; ++n)
        alone[n] = forcesOf(n);
    EXPECT_TRUE(omp_get_dynamic());
    omp_set_dynamic(0);
    {
        std::array<std::jthread, count> threads;
        for (int n = 0; n < count; ++n)
            threads[n] = std::jthread([&, n] { inThreads[n] = forcesOf(n); });
    }
#pragma omp parallel for num_threads(count - 1)
    for (int n = 0; n < count; ++n)
        inTeam[n] = forcesOf(n);
    EXPECT_EQ(inThreads, alone);
    EXPECT_EQ(inTeam, alone);
}

TEST(Devices, AreListedSilentlyAndWithoutChangingTheEnvironment)
{
    unsetenv("CUDA_CACHE_DISABLE");
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const std::vector<qdr::DeviceInfo> devices = qdr::listDevices();
    EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(std::getenv("CUDA_CACHE_DISABLE"), nullptr);
    ASSERT_FALSE(devices.empty());
    EXPECT_EQ(devices[0].backend, qdr::Backend::Cpu);
    for (int n = 0; n < std::ssize(devices); ++n) {
        EXPECT_EQ(devices[n].id, n - 1);
        EXPECT_EQ(devices[n].usable, devices[n].status == "compatible");
        EXPECT_TRUE(devices[n].usable || !devices[n].reason.empty());
    }
}

TEST(Tpr, GivesTheEnergiesOfGromacs)
{
    const ScratchFolder folder;
    const qdr::Tpr tpr(
        grompp(folder, "water", {.mdp = "coulombtype = PME\nvdwtype = PME\ncontinuation = yes"}));
    gmx(folder, {"mdrun", "-nt", "1", "-notunepme"});
    const auto theirs = [&](const char* name) { return energyTerm(folder, "ener.edr", name); };

    const qdr::Energies first = qdr::Calculator(tpr, onCpu).compute(tpr.positions(), tpr.box());
    EXPECT_NEAR(first.ljReal, theirs("LJ (SR)")[0], 0.05);
    EXPECT_NEAR(first.ljMesh, theirs("LJ recip.")[0], 0.05);
    EXPECT_NEAR(first.coulombReal, theirs("Coulomb (SR)")[0], 0.1);
    EXPECT_NEAR(first.coulombMesh, theirs("Coul. recip.")[0], 0.05);
    EXPECT_NEAR(tpr.masses()[0], 16, 0.01);
    EXPECT_NEAR(tpr.charges()[0], -2 * tpr.charges()[1], 1e-6);

    qdr::Simulation simulation(tpr, onCpu);
    EXPECT_EQ(simulation.energyStep(), -1);
    simulation.advance(10);
    EXPECT_EQ(simulation.step(), 10);
    EXPECT_EQ(simulation.energyStep(), 0);
    const double potential =
        qdr::Calculator(tpr, onCpu).compute(simulation.positions(), simulation.box()).total;
    EXPECT_NE(simulation.velocities(), tpr.velocities());
    simulation.advance(1);
    EXPECT_NEAR(simulation.energies().at("Potential"), potential, 0.05);
    EXPECT_FALSE(simulation.finished());
    simulation.advance(std::numeric_limits<std::int64_t>::max());
    EXPECT_TRUE(simulation.finished());
    EXPECT_EQ(simulation.energyStep(), 20);
    EXPECT_NEAR(simulation.energies().at("Potential"), theirs("Potential").back(), 0.5);
    EXPECT_NEAR(simulation.energies().at("Temperature"), theirs("Temperature").back(), 0.05);
}

/// Another device on the same card stands for the caller, with a stream of its own.
template <typename T>
void expectSameOnCuda(quadrille::Device& caller, const qdr::Options& options)
{
    RunInput input = randomSystem({.atomCount = 200, .box = leaning});
    const Arrays arrays(input.topology);
    qdr::Calculator onHost(arrays.system(), options), onCuda(arrays.system(), options);
    quadrille::Buffer<T> source(caller, 600), positions(caller, 600), forces(caller, 600),
        ballast(caller, 1 << 26);
    const std::span x(positions.handle(), 600), f(forces.handle(), 600);
    std::vector<int> numbers(200);
    std::iota(numbers.begin(), numbers.end(), 0);
    const qdr::Layout layout{.cuda = true, .stream = caller.nativeQueue()};
    Random random(6);
    for (int call = 0; call < 60; ++call) {
        for (Vec3& position : input.start.positions)
            position.x += 0.01;
        shake(input.start, random, 0.002, call % 2 * 0.002);
        const std::vector<double> exact = flat(input.start.positions);
        std::vector<T> values(exact.begin(), exact.end()), expected(600);
        const double energy = onHost.compute(values, flat(input.start.box), expected).total;
        if (call % 20 == 10) values[31] = static_cast<T>(notANumber);
        source.write(values);
        ballast.zero(); // so that the positions are late, unless the call follows the stream
        positions.copyFrom(source);
        if (call % 20 == 10) {
            EXPECT_THAT([&] { onCuda.compute(x, flat(input.start.box), f, layout); },
                        ThrowsMessage<qdr::ArgumentError>(HasSubstr("row 10")));
            continue;
        }
        if (call % 3 == 0)
            EXPECT_EQ(onCuda.compute(x, flat(input.start.box), f, layout).total, energy);
        else if (call % 7 == 0)
            onCuda.computeForces(x, flat(input.start.box), f, {numbers, true, layout.stream});
        else
            onCuda.computeForces(x, flat(input.start.box), f, layout);
        EXPECT_EQ(forces.read(), expected) << call;
    }
    std::vector<T> host(600);
    EXPECT_THAT([&] { onCuda.compute(x, flat(leaning), host, layout); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("forces is not in the memory of a CUDA device")));
    const std::span<const T> tail(ballast.handle() + ballast.size() - 3, 600);
    EXPECT_THAT([&] { onCuda.compute(tail, flat(leaning), f, layout); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("positions needs")));
}

/// The atoms fly straight on, so the GPU has to prune and to search by itself.
TEST(CudaArrays, MissNoPairInCallsThatDoNotWait)
{
    const auto caller = quadrille::openTestDevice(decltype(quadrille::DeviceTraits::backend)::Cuda);
    if (!caller) GTEST_SKIP() << "no CUDA device";
    RunInput input = uniformSystem({.atomCount = 200, .box = cube(4)}, {0, 0}, 0.5);
    const Arrays arrays(input.topology);
    const auto on = [](const qdr::Execution& execution) {
        return qdr::Options{.cutoff = 0.8, .coulomb = qdr::Coulomb::ReactionField, .execution = execution};
    };
    qdr::Calculator onHost(arrays.system(), on(onCpu)),
        onCuda(arrays.system(), on({.backend = qdr::Backend::Cuda, .device = 0}));
    quadrille::Buffer<float> positions(*caller, 600), forces(*caller, 600);
    Random random(7);
    std::vector<Vec3> moves(200);
    std::ranges::generate(moves, [&] { return random.inCube(0.004); });
    for (int call = 0; call < 100; ++call) {
        std::ranges::transform(input.start.positions, moves, input.start.positions.begin(), std::plus());
        const std::vector<double> exact = flat(input.start.positions);
        std::vector<float> values(exact.begin(), exact.end()), expected(600);
        onHost.computeForces(values, flat(input.start.box), expected);
        positions.write(values);
        onCuda.computeForces(std::span(positions.handle(), 600), flat(input.start.box),
                             std::span(forces.handle(), 600),
                             {.cuda = true, .stream = caller->nativeQueue(), .waits = false});
        const std::vector<float> found = forces.read();
        for (size_t n = 0; n < found.size(); ++n)
            ASSERT_NEAR(found[n], expected[n], 0.1 + 1e-3 * std::abs(expected[n])) << "call " << call;
    }
    onCuda.check();
    EXPECT_GT(onCuda.searchCount(), 2);
}

TEST(CudaArrays, GiveWhatHostArraysDo)
{
    const auto caller = quadrille::openTestDevice(decltype(quadrille::DeviceTraits::backend)::Cuda);
    if (!caller) GTEST_SKIP() << "no CUDA device";
    const qdr::Execution execution{.backend = qdr::Backend::Cuda, .device = 0, .reproducible = true};
    expectSameOnCuda<float>(*caller, cutOff(execution));
    expectSameOnCuda<double>(*caller, pme(1e-4, execution));
}

} // namespace
