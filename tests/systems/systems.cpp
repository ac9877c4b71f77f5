#include "systems/systems.h"

#include "core/units.h"

#include <gtest/gtest.h>

#include <numbers>

namespace quadrille {
namespace {

/// Sizes that fit the lattices well and badly.
class BuiltInSystem : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, BuiltInSystem, testing::Values(fewestBuiltInAtoms, 1001, 1370, 2222, 4099, 12000));

Vec3 between(const Frame& frame, int from, int to)
{
    return frame.box.minimumImage(frame.positions[to] - frame.positions[from]);
}

/// Among every `stride`th atom, leaving out excluded pairs.
double closestApproach(const RunInput& input, int stride)
{
    double closest = 1;
    for (int a = 0; a < input.topology.atomCount(); a += stride) {
        const auto excluded = input.topology.exclusions.of(a);
        for (int b = 0; b < a; b += stride) {
            const double distance = norm(between(input.start, a, b));
            if (distance < closest && std::ranges::find(excluded, b) == excluded.end()) closest = distance;
        }
    }
    return closest;
}

void expectLiquid(const RunInput& input, double kilogramsPerCubicMetre, double startTemperature)
{
    const auto& atoms = input.topology.atoms;
    ASSERT_EQ(input.start.positions.size(), atoms.size());
    ASSERT_EQ(input.start.velocities.size(), atoms.size());
    ASSERT_EQ(input.topology.labels.size(), atoms.size());
    EXPECT_NO_THROW(input.start.box.check(input.settings.nonbonded.cutoff()));

    double mass = 0, charge = 0, twiceKinetic = 0, components = 0;
    for (int n = 0; n < input.topology.atomCount(); ++n) {
        mass += atoms[n].mass;
        charge += atoms[n].charge;
        twiceKinetic += atoms[n].mass * dot(input.start.velocities[n], input.start.velocities[n]);
        components += atoms[n].mass > 0 ? 3 : 0;
        for (const int partner : input.topology.exclusions.of(n))
            ASSERT_EQ(std::ranges::count(input.topology.exclusions.of(partner), n), 1);
    }
    EXPECT_NEAR(1.66053907 * mass / input.start.box.volume(), kilogramsPerCubicMetre, 0.5);
    EXPECT_NEAR(charge, 0, 1e-9);
    EXPECT_NEAR(twiceKinetic / components / boltzmann, startTemperature,
                4 * startTemperature * std::sqrt(2 / components));
}

TEST_P(BuiltInSystem, PolyCh2IsOneUnstrainedChainWithoutOverlaps)
{
    const RunInput input = makePolyCh2(GetParam());
    const int unitCount = GetParam() / 2;
    ASSERT_EQ(input.topology.atomCount(), 2 * unitCount);
    expectLiquid(input, 731.4, 650);
    EXPECT_EQ(input.settings.thermostat.groups.at(0).degreesOfFreedom, 3 * unitCount - 3);
    EXPECT_EQ(input.settings.thermostat.groups.at(0).temperature, 450);
    EXPECT_EQ(input.topology.find(Interaction::RyckaertBellemans)->size(), unitCount - 3);
    EXPECT_EQ(input.topology.find(Interaction::VirtualSite3fd)->size(), unitCount - 2);

    const InteractionList& angles = *input.topology.find(Interaction::Angle);
    ASSERT_EQ(angles.size(), unitCount - 2);
    for (int n = 0; n < angles.size(); ++n) {
        const auto atoms = angles.atomsOf(n);
        const Vec3 a = between(input.start, atoms[1], atoms[0]), b = between(input.start, atoms[1], atoms[2]);
        ASSERT_NEAR(norm(a), 0.1539, 0.004);
        ASSERT_NEAR(std::acos(dot(a, b) / norm(a) / norm(b)) * 180 / std::numbers::pi, 113.3, 12);
    }
    EXPECT_GT(closestApproach(input, 2), 0.35); // sigma
}

TEST_P(BuiltInSystem, WaterIsRigidMoleculesWithoutOverlaps)
{
    const RunInput input = makeWater(GetParam());
    const int moleculeCount = GetParam() / 3;
    ASSERT_EQ(input.topology.atomCount(), 3 * moleculeCount);
    expectLiquid(input, 997.4, 300);
    EXPECT_EQ(input.settings.thermostat.groups.at(0).degreesOfFreedom, 6 * moleculeCount - 3);
    for (int oxygen = 0; oxygen < 3 * moleculeCount; oxygen += 3) {
        ASSERT_NEAR(norm(between(input.start, oxygen, oxygen + 1)), 0.1, 1e-12);
        ASSERT_NEAR(norm(between(input.start, oxygen, oxygen + 2)), 0.1, 1e-12);
        ASSERT_NEAR(norm(between(input.start, oxygen + 1, oxygen + 2)), 0.1633, 1e-12);
    }
    EXPECT_GT(closestApproach(input, 3), 0.28); // the liquid's first O-O peak
}

TEST(BuiltInSystems, BoxesHoldTheCutoffAtEverySmallSize)
{
    for (int atomCount = fewestBuiltInAtoms; atomCount < 3 * fewestBuiltInAtoms; atomCount += 7)
        for (const RunInput& input : {makePolyCh2(atomCount), makeWater(atomCount)})
            ASSERT_GE(input.start.box.longestCutoff(), input.settings.nonbonded.cutoff()) << atomCount;
}

} // namespace
} // namespace quadrille
