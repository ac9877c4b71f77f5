#include "core/errors.h"
#include "simulation/simulation.h"
#include "support/failures.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

namespace quadrille {
namespace {

/// A real device behind a driver that reports success whatever it has done.
class BadDriver final : public Device {
public:
    /// `skipped` names a kernel that is not run while `skipping`. `miscompiled` overrides defines.
    BadDriver(Device& real, std::string skipped, Defines miscompiled = {})
        : Device(real.traits()), real_(real), skipped_(std::move(skipped)),
          miscompiled_(std::move(miscompiled))
    {
    }

    bool skipping = true;

    void* allocate(size_t bytes) override { return real_.allocate(bytes); }
    void release(void* memory) noexcept override { real_.release(memory); }
    void write(void* to, const void* from, size_t bytes) override { real_.write(to, from, bytes); }
    void read(void* to, const void* from, size_t bytes) override { real_.read(to, from, bytes); }
    void copyPart(void* to, size_t toOffset, const void* from, size_t fromOffset, size_t bytes) override
    {
        real_.copyPart(to, toOffset, from, fromOffset, bytes);
    }
    void zero(void* memory, size_t bytes) override { real_.zero(memory, bytes); }
    void wait() override { real_.wait(); }

    std::unique_ptr<Module> compile(std::string_view file, const Defines& defines) override
    {
        Defines changed = defines;
        for (const auto& [name, value] : miscompiled_)
            if (changed.contains(name)) changed[name] = value;
        return std::make_unique<BadModule>(*this, real_.compile(file, changed));
    }

private:
    struct BadModule final : Module {
        BadModule(BadDriver& owner, std::unique_ptr<Module> module) : driver(owner), real(std::move(module))
        {
        }

        void launch(const char* kernel, int groupCount, int groupSize,
                    std::span<const KernelArgument> arguments) override
        {
            if (!driver.skipping || kernel != driver.skipped_)
                real->launch(kernel, groupCount, groupSize, arguments);
        }

        BadDriver& driver;
        std::unique_ptr<Module> real;
    };

    Device& real_;
    std::string skipped_;
    Defines miscompiled_;
};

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
