#include "support/gromacs.h"
#include "support/on_ranks.h"

#include <gmock/gmock.h>
#include <mpi.h>

#include <numbers>

// Last, as it brings the public names.
#include "api/systems.h"

using namespace quadrille::test;
using quadrille::Frame, quadrille::RunInput, quadrille::testRanks, quadrille::Vec3;
using testing::HasSubstr, testing::ThrowsMessage;

namespace {

constexpr int atomCount = 600;

qdr::Execution together(bool reproducible = false)
{
    return {.backend = qdr::Backend::Cpu,
            .threads = 1,
            .reproducible = reproducible,
            .communicator = MPI_Comm_c2f(MPI_COMM_WORLD)};
}

/// A rank's part of a frame.
struct Part {
    Part(const Frame& frame, std::span<const int> rankOfAtom) : box(flat(frame.box))
    {
        for (int atom = atomCount - 1; atom >= 0; --atom) {
            if (rankOfAtom[atom] != testRanks().rank()) continue;
            numbers.push_back(atom);
            const Vec3 x = frame.positions[atom];
            positions.insert(positions.end(), {x.x, x.y, x.z});
        }
        forces.resize(positions.size());
    }

    qdr::Energies computeWith(qdr::Calculator& calculator)
    {
        return calculator.compute(positions, box, forces, {.numbers = numbers});
    }

    qdr::Matrix box;
    std::vector<int> numbers;
    std::vector<double> positions, forces;
};

/// At random among the first so many ranks.
std::vector<int> deal(Random& random, int rankCount)
{
    std::vector<int> ranks(atomCount);
    std::ranges::generate(ranks, [&] { return random.below(rankCount); });
    return ranks;
}

TEST(Ranks, GetWhatOneAloneDoes)
{
    for (const auto& [coulomb, reproducible] : {std::pair{qdr::Coulomb::ReactionField, false},
                                                {qdr::Coulomb::Pme, false},
                                                {qdr::Coulomb::Pme, true}}) {
        RunInput input =
            randomSystem({.atomCount = atomCount, .box = {{3.6, 0, 0}, {1, 3, 0}, {-1, 1, 2.4}}});
        qdr::Options options{.cutoff = 0.8,
                             .coulomb = coulomb,
                             .pmeTolerance = 1e-3,
                             .ljModifier = qdr::LjModifier::ForceSwitch,
                             .execution = together(reproducible)};
        qdr::Calculator shared(Arrays(input.topology).system(), options);
        options.execution.communicator.reset();
        qdr::Calculator alone(Arrays(input.topology).system(), options);

        Random random(1);
        std::vector<int> ranks;
        for (int call = 0; call < 24; ++call) {
            // The last rank is empty at times.
            if (call % 4 == 0) ranks = deal(random, testRanks().size() - call / 4 % 2);
            shake(input.start, random, 0.003, call == 17 ? 0.15 : 0.002);
            for (Vec3& x : input.start.positions)
                x += call % 10 == 9 ? Vec3{1.7, 1.2, -1} : Vec3{0.04, 0.02, 0};
            if (call % 5 == 3) {
                for (auto& atom : input.topology.atoms)
                    atom.charge = call == 3 && random.below(4) == 0 ? 1 : -0.9 * atom.charge;
                shared.setCharges(Arrays(input.topology).charges);
                alone.setCharges(Arrays(input.topology).charges);
            }
            if (call == 6 && !testRanks().isFirst()) shared.setCharges(Arrays(input.topology).charges);
            Part part(input.start, ranks);
            const qdr::Energies found = part.computeWith(shared);
            const Result whole = compute(alone, input.start);
            std::vector<double> expected;
            for (const size_t atom : part.numbers)
                expected.insert(expected.end(), &whole.forces[3 * atom], &whole.forces[3 * atom] + 3);

            if (reproducible) {
                EXPECT_EQ(part.forces, expected) << call;
                EXPECT_EQ(found.total, whole.energies.total) << call;
                EXPECT_EQ(found.virial, whole.energies.virial) << call;
            } else {
                EXPECT_TRUE(expected.empty() || relativeError(part.forces, expected) < 1e-4) << call;
                EXPECT_NEAR(found.coulomb, whole.energies.coulomb, 0.1) << call;
                EXPECT_NEAR(found.lj, whole.energies.lj, 1e-4 * std::abs(found.lj)) << call;
                EXPECT_LT(relativeError(found.virial, whole.energies.virial), 1e-4) << call;
            }
        }
        EXPECT_LT(shared.searchCount(), 16);
    }
}

TEST(Ranks, AllFailIfOneIsWrong)
{
    const RunInput input = randomSystem({.atomCount = atomCount});
    Arrays arrays(input.topology);
    const bool isWrong = testRanks().rank() == 1;
    const qdr::Options options{.cutoff = 0.8, .pmeTolerance = 1e-2, .execution = together()};
    qdr::Calculator calculator(arrays.system(), options);
    Random random(2);
    Part good(input.start, deal(random, testRanks().size()));
    const double energy = good.computeWith(calculator).total;

    const auto expectFailure = [&](const char* words, const std::function<void(Part&)>& spoil) {
        Part part = good;
        if (isWrong) spoil(part);
        EXPECT_THAT([&] { part.computeWith(calculator); }, ThrowsMessage<qdr::Error>(HasSubstr(words)));
        EXPECT_NEAR(good.computeWith(calculator).total, energy, 0.1) << words;
    };
    expectFailure("numbers[0] is -1", [](Part& part) { part.numbers[0] = -1; });
    expectFailure("numbers has atom", [](Part& part) { part.numbers[1] = part.numbers[0]; });
    expectFailure("numbers lacks atom",
                  [](Part& part) { part.numbers = {}, part.positions = part.forces = {}; });
    expectFailure(isWrong ? "forces has" : "On rank 1", [](Part& part) { part.forces.pop_back(); });
    expectFailure("row 2", [](Part& part) { part.positions[7] = HUGE_VAL; });
    expectFailure("box and charges must be the same", [](Part& part) { part.box[0] += 1e-9; });
    expectFailure("so close", [](Part& part) { std::fill_n(part.positions.begin(), 60, 1); });

    qdr::Options other = options;
    other.cutoff = isWrong ? -1 : 0.8;
    EXPECT_THAT([&] { qdr::Calculator(arrays.system(), other); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("On rank 1: cutoff is -1")));
    arrays.charges[5] += isWrong ? 1 : 0;
    EXPECT_THAT([&] { qdr::Calculator(arrays.system(), options); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("system must be the same")));
    other.execution.communicator = MPI_Comm_c2f(MPI_COMM_NULL);
    EXPECT_THAT([&] { qdr::Calculator(arrays.system(), other); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("communicator is")));
}

TEST(Ranks, RefuseInputsThatDifferOnlyInTheirOptions)
{
    const ScratchFolder folder;
    const qdr::Tpr tpr(grompp(folder, "argon", {.mdp = testRanks().rank() == 2 ? "dt = 0.003\n" : ""}));
    EXPECT_THAT([&] { qdr::Simulation(tpr, together()); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("every rank. Rank 2 differs")));
}

TEST(Ranks, RunASimulationAndAllGetItsState)
{
    const qdr::Tpr tpr(dataFile("water-2019.tpr"));
    qdr::Simulation shared(tpr, together()), alone(tpr, onCpu);
    shared.advance(5);
    alone.advance(5);
    EXPECT_EQ(shared.step(), 5);
    EXPECT_NEAR(shared.energies().at("Potential"), alone.energies().at("Potential"), 0.1);
    EXPECT_LT(relativeError(shared.velocities(), alone.velocities()), 1e-4);
}

TEST(Ranks, LetTheFirstComputeTheUsersForce)
{
    const qdr::Tpr tpr(dataFile("water-2019.tpr"));
    qdr::Simulation shared(tpr, together(/*reproducible=*/true)),
        alone(tpr, {.backend = qdr::Backend::Cpu, .threads = 1, .reproducible = true});
    const std::vector numbers{tpr.atomCount() - 1, 0, 300, 150};
    int callCount = 0;
    const auto ripple = [&](qdr::UserCall<double>& call) {
        ++callCount;
        const double k = 2 * std::numbers::pi / call.box[0];
        double energy = 0;
        for (size_t n = 0; n < call.forces.size(); n += 3) {
            energy += 100 * std::cos(k * call.positions[n]);
            call.forces[n] = 100 * k * std::sin(k * call.positions[n]);
        }
        return energy;
    };
    shared.addForce({.name = "Ripple", .numbers = numbers}, ripple);
    shared.advance(11);
    EXPECT_EQ(callCount, testRanks().isFirst() ? 11 : 0);
    alone.addForce({.name = "Ripple", .numbers = numbers}, ripple);
    alone.advance(11);
    EXPECT_EQ(shared.energies().at("Ripple"), alone.energies().at("Ripple"));
    EXPECT_EQ(shared.velocities(), alone.velocities());
}

TEST(Ranks, AllHearOfABadUsersForce)
{
    const qdr::Tpr tpr(dataFile("water-2019.tpr"));
    qdr::Simulation shared(tpr, together());
    const auto refuse = [](auto& call) { return call.step == 3 ? throw std::domain_error("Mine.") : 0.0; };
    const std::vector own{testRanks().rank()}, badOnOne{testRanks().rank() == 1 ? -1 : 0};
    const auto addOn = [&](const std::vector<int>& numbers) {
        return [&] { shared.addForce({.name = "Bias", .numbers = numbers}, refuse); };
    };
    EXPECT_THAT(addOn(own), ThrowsMessage<qdr::ArgumentError>(HasSubstr("Rank 1 differs")));
    EXPECT_THAT(addOn(badOnOne), ThrowsMessage<qdr::ArgumentError>(HasSubstr("On rank 1: numbers[0]")));
    EXPECT_THROW(shared.addCudaForce({.name = "Bias"}, refuse), qdr::UnsupportedError);

    shared.addForce({.name = "Bias"}, refuse);
    const auto advance = [&] { shared.advance(10); };
    if (testRanks().isFirst())
        EXPECT_THROW(advance(), std::domain_error);
    else
        EXPECT_THAT(advance, ThrowsMessage<qdr::Error>(HasSubstr("\"Bias\" failed at step 3")));
    EXPECT_EQ(shared.step(), 3);
}

} // namespace
