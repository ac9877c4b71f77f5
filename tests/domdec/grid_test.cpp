// What needs no second rank: the geometry of domains, and who gets which cores and GPUs.
#include "core/errors.h"
#include "domdec/domain_grid.h"
#include "hardware/candidates.h"
#include "hardware/threads.h"
#include "nbnxm/random_system.h"

#include <gtest/gtest.h>

namespace quadrille::test {
namespace {

TEST(Grid, HasAShapeForAnyNumberOfRanks)
{
    for (int count = 1; count < 70; ++count) {
        const auto [x, y, z] = chooseShape(count, cube(10), 1);
        EXPECT_EQ(x * y * z, count);
    }
    EXPECT_EQ(chooseShape(512, cube(100), 1), (GridShape{8, 8, 8}));
    EXPECT_EQ(chooseShape(7, {{5, 0, 0}, {0, 5, 0}, {0, 0, 50}}, 1), (GridShape{1, 1, 7}));
}

TEST(Grid, BalancesADropletAndStillTilesTheBrick)
{
    Random random(1);
    std::vector<Vec3> atoms;
    while (atoms.size() < 24000)
        if (const Vec3 x = random.inCube(0.15); norm(x) < 0.15) atoms.push_back(x + Vec3{0.2, 0.7, 0.5});
    DomainGrid grid({3, 2, 2});
    for (int round = 0; round < 4; ++round) {
        std::vector<WorkProfile> profiles(12);
        for (const Vec3 x : atoms)
            profiles[grid.ownerOf(x)].add(grid.regionOf(grid.ownerOf(x)), x, 1);
        grid.balance(profiles);
    }

    std::vector<int> counts(12);
    for (const Vec3 x : atoms) {
        ++counts[grid.ownerOf(x)];
        ASSERT_EQ(grid.ranksMeeting({x, x}), std::vector{grid.ownerOf(x)});
    }
    double volume = 0;
    for (int rank = 0; rank < 12; ++rank) {
        EXPECT_NEAR(counts[rank], 2000, 60);
        const Vec3 size = grid.regionOf(rank).high - grid.regionOf(rank).low;
        volume += size.x * size.y * size.z;
    }
    EXPECT_NEAR(volume, 1, 1e-12);
}

TEST(Placement, SharesOutCoresThenThreads)
{
    using Cores = std::vector<std::vector<int>>;
    const CpuDescription cpu{.allowedCores = {{0, 4}, {1, 5}, {2, 6}, {3, 7}}, .quota = 6};
    EXPECT_EQ(shareOfCpu(cpu, 0, 1, 1).allowedCores, cpu.allowedCores);
    EXPECT_EQ(shareOfCpu(cpu, 1, 2, 2).allowedCores, (Cores{{2, 6}, {3, 7}}));
    EXPECT_EQ(shareOfCpu(cpu, 1, 2, 2).quota, 3);
    EXPECT_EQ(shareOfCpu(cpu, 3, 8, 8).allowedCores, (Cores{{5}}));
    const CpuDescription crowded = shareOfCpu(cpu, 8, 9, 9);
    EXPECT_EQ(threadCountFor(crowded, {}, {}), 1);
    EXPECT_TRUE(placesFor(crowded, 1, Pinning::Auto, {}).empty());
}

TEST(Placement, SpreadsRanksOverTheCardsOfOneBackEnd)
{
    Inventory inventory;
    for (const Backend backend : {Backend::Cuda, Backend::Cuda, Backend::OpenCL, Backend::OpenCL})
        inventory.gpus.emplace_back().description.backend = backend;
    const auto firstChoices = [&](const std::vector<int>& ids, int rankCount) {
        std::vector<int> choices(rankCount);
        for (int rank = 0; rank < rankCount; ++rank)
            choices[rank] = dealCandidates(ids, inventory, rank, rankCount).front();
        return choices;
    };
    EXPECT_EQ(firstChoices({0, 1, 2, 3}, 1), std::vector{0});
    EXPECT_EQ(firstChoices({0, 1, 2, 3}, 4), (std::vector{0, 0, 1, 1}));
    // As when Slurm shows each rank only its own card.
    EXPECT_EQ(firstChoices({0, 2}, 3), (std::vector{0, 0, 0}));

    EXPECT_EQ(gpuIdOfRank({.gpuTasks = "1001"}, 0, 4), 1);
    EXPECT_EQ(gpuIdOfRank({.gpuTasks = "1001"}, 2, 4), 0);
    EXPECT_THROW(gpuIdOfRank({.gpuTasks = "100"}, 0, 4), InputError);
}

} // namespace
} // namespace quadrille::test
