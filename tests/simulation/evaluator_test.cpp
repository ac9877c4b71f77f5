#include "fileio/tpr.h"
#include "simulation/evaluation.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"

namespace quadrille::test {
namespace {

using Evaluation = OnEveryBackend;
ON_EVERY_BACKEND(Evaluation);

TEST_P(Evaluation, DoesNotDependOnTheFramesBefore)
{
    // Four boxes of argon, one above the other, in a box that has room for eight.
    const ScratchFolder folder;
    RunInput input = readTpr(grompp(folder, "argon"));
    const std::vector<Vec3> one = input.start.positions;
    const Vec3 height = input.start.box.c;
    for (int copy = 1; copy < 4; ++copy)
        for (const Vec3 position : one)
            input.start.positions.push_back(position + copy * height);
    const auto atomCount = static_cast<int>(input.start.positions.size());
    input.topology.atoms.resize(atomCount, input.topology.atoms[0]);
    input.topology.exclusions = Exclusions::fromPairs(atomCount, {});
    input.topology.labels.clear();
    input.start.velocities.clear();
    input.start.box.c = 8 * height;

    // The liquid has twice the pairs of the gas, and the last box is far from the input's.
    Frame gas = input.start, taller = input.start, tallest = input.start;
    for (Vec3& position : gas.positions)
        position.z *= 2;
    taller.box.c = 9 * height;
    tallest.box.c = 16 * height;

    Evaluator evaluator(device(), input, {});
    for (const Frame& frame : {gas, gas, gas, input.start, taller, gas, tallest, input.start, input.start}) {
        const double found = evaluator.potentialOf(frame);
        EXPECT_EQ(found, Evaluator(device(), input, {}).potentialOf(frame));
        Context context(device(), input);
        const double expected = evaluate(context, frame, true).energies.value().terms.back().value;
        EXPECT_LT(expected, -100);
        EXPECT_NEAR(found, expected, 1e-5 * std::abs(expected));
    }
}

} // namespace
} // namespace quadrille::test
