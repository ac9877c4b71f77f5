#include "context/proof.h"
#include "core/errors.h"
#include "gpu_utils/host_device.h"
#include "simulation/simulation.h"
#include "support/bad_driver.h"
#include "support/failures.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

namespace quadrille {
namespace {

TEST(ForceSample, AcceptsEitherDirectionOnlyAtTheCentreOfARegionThatAnAtomIsKeptOutOf)
{
    RunInput input;
    input.topology.lennardJones = {1, {{}}};
    input.topology.atoms = {{.mass = 40}};
    input.topology.exclusions = Exclusions::fromPairs(1, {});
    // A layer across y, which pushes with 10 kJ/mol/nm at its centre.
    input.topology.interactions = {
        {Interaction::FlatBottomedRestraint, {0}, {0}, {{0, 0, 0, 1, 1, 1, -0.2, 50, 2}}}};
    const auto accepts = [&](double y, float force) {
        const Frame frame{.box = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}, .positions = {{2, y, 1}}};
        const ForceSample sample = sampleForces(input, allForces(), frame);
        return norm(sample.forces.at(0) - Vec3{0, force, 0}) <= sample.tolerances.at(0);
    };
    EXPECT_TRUE(accepts(1 + 1e-7, 10));
    EXPECT_TRUE(accepts(1 + 1e-7, -10));
    EXPECT_FALSE(accepts(1 + 1e-7, 100));
    EXPECT_TRUE(accepts(1.01, 9.5));
    EXPECT_FALSE(accepts(1.01, -9.5));
}

using BadDrivers = OnEveryBackend;
INSTANTIATE_TEST_SUITE_P(, BadDrivers, testing::Values(Backend::OpenCL, Backend::Cuda),
                         OnEveryBackend::nameOf);

TEST_P(BadDrivers, ThatSkipAForceKernelAreCaughtBeforeTheFirstStep)
{
    const RunInput input = makePolyCh2(fewestBuiltInAtoms);
    const auto complaintWithout = [&](const char* kernel) {
        BadDriver driver(device(), kernel);
        return messageOf<DeviceError>([&] { const Simulation simulation(driver, input); });
    };
    EXPECT_EQ(complaintWithout("no kernel"), nothingThrown);
    for (const char* kernel :
         {"pairForces", "prunePairs", "findClusterPairs", "collectPairForces", "bondedForces"})
        EXPECT_NE(complaintWithout(kernel).find("can't be trusted"), std::string::npos) << kernel;
}

TEST_P(BadDrivers, ThatMiscompileThePairKernelAreCaughtBeforeTheFirstStep)
{
    const RunInput input = makeWater(fewestBuiltInAtoms);
    BadDriver driver(device(), "no kernel", {{"HAS_CHARGES", 0}});
    const std::string complaint = messageOf<DeviceError>([&] { const Simulation simulation(driver, input); });
    EXPECT_NE(complaint.find("can't be trusted: it gives atom"), std::string::npos) << complaint;
}

TEST_P(BadDrivers, ThatStopRunningKernelsAreCaughtBeforeTheNextOutput)
{
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.stepCount = 5;
    BadDriver driver(device(), "leapFrog");
    driver.skipping = false;
    Simulation simulation(driver, input);
    simulation.advance();
    driver.skipping = true;
    const std::string complaint = messageOf<DeviceError>([&] { simulation.advance(); });
    EXPECT_NE(complaint.find("accepts kernels but does not run them"), std::string::npos) << complaint;
}

} // namespace
} // namespace quadrille
