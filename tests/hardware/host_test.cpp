// The environment, the CPU and its threads.
#include "core/errors.h"
#include "gpu_utils/host_device.h"
#include "hardware/threads.h"
#include "hardware/variable.h"

#include <gmock/gmock.h>
#include <sched.h>

#include <cfenv>

namespace quadrille {
namespace {

using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty;

TEST(EnvironmentVariables, SwitchOnWhateverTheirValue)
{
    for (const auto& [name, member] :
         {std::pair{"GMX_GPU_DISABLE_COMPATIBILITY_CHECK", &Environment::liftVetoes},
          {"GMX_OCL_DISABLE_COMPATIBILITY_CHECK", &Environment::liftVetoesByOldName},
          {"GMX_OCL_FORCE_CPU", &Environment::openclOnCpus},
          {"GMX_DISABLE_GPU_DETECTION", &Environment::skipGpuDetection},
          {"OMP_PROC_BIND", &Environment::openMpPins},
          {"OMP_PLACES", &Environment::openMpPins},
          {"GOMP_CPU_AFFINITY", &Environment::openMpPins}}) {
        const Variable variable(name, nullptr);
        EXPECT_FALSE(readEnvironment().*member) << name;
        variable.set("");
        EXPECT_TRUE(readEnvironment().*member) << name;
    }
}

TEST(EnvironmentVariables, GiveTheirValues)
{
    const Variable ids("GMX_GPU_ID", "0,1"), visible("CUDA_VISIBLE_DEVICES", ""),
        threads("OMP_NUM_THREADS", " 6,2"), backups("GMX_MAXBACKUP", "-1");
    const Environment environment = readEnvironment();
    EXPECT_EQ(environment.gpuIds, "0,1");
    EXPECT_EQ(environment.cudaVisibleDevices, "");
    EXPECT_EQ(environment.openMpThreadCount, 6);
    EXPECT_EQ(environment.mostBackups, -1);
}

TEST(EnvironmentVariables, ThatMakeNoSenseAreNamed)
{
    for (const char* name : {"OMP_NUM_THREADS", "GMX_MAXBACKUP"})
        for (const char* value : {"many", "2x", "-2", "1.5", "99999999999"}) {
            const Variable variable(name, value);
            EXPECT_THAT(readEnvironment, testing::ThrowsMessage<InputError>(HasSubstr(name))) << value;
        }
}

TEST(EnvironmentVariables, PlaceTheKernelCache)
{
    const Variable cache("XDG_CACHE_HOME", "/scratch"), home("HOME", "/home/x");
    EXPECT_EQ(readEnvironment().kernelCacheFolder, "/scratch/quadrille/kernels");
    cache.set("relative");
    EXPECT_EQ(readEnvironment().kernelCacheFolder, "/home/x/.cache/quadrille/kernels");
    home.set(nullptr);
    EXPECT_EQ(readEnvironment().kernelCacheFolder, "");
}

TEST(CpuTopology, IsCountedByCoreAndNumaNode)
{
    const Variable machine("HWLOC_SYNTHETIC", "package:2 numa:2 core:3 pu:2");
    const CpuDescription cpu = Cpu().describe();
    EXPECT_EQ(cpu.coreCount, 12);
    EXPECT_EQ(cpu.threadCount, 24);
    EXPECT_EQ(cpu.numaNodeCount, 4);
    EXPECT_THAT(cpu.allowedCores.at(1), ElementsAre(2, 3));
}

/// Two cores with two hardware threads each, and one with one.
const CpuDescription hybrid{.allowedCores = {{0, 8}, {1, 9}, {4}}};

TEST(Threads, FollowFlagsThenTheVariableThenTheMachine)
{
    EXPECT_EQ(threadCountFor(hybrid, {.threadCount = 7}, {.openMpThreadCount = 2}), 7);
    EXPECT_EQ(threadCountFor(hybrid, {.openMpThreadCount = 3}, {.openMpThreadCount = 2}), 3);
    EXPECT_EQ(threadCountFor(hybrid, {}, {.openMpThreadCount = 2}), 2);
    EXPECT_EQ(threadCountFor(hybrid, {}, {}), 5);
    EXPECT_EQ(threadCountFor({.allowedCores = hybrid.allowedCores, .quota = 4}, {}, {}), 4);
    EXPECT_THROW(selectDevice({.threadCount = 1, .openMpThreadCount = 2}, {}), InputError);
}

TEST(Threads, ArePlacedOneToACoreFirst)
{
    EXPECT_THAT(placesFor(hybrid, 3, Pinning::On, {}), ElementsAre(0, 1, 4));
    EXPECT_THAT(placesFor(hybrid, 4, Pinning::On, {}), ElementsAre(0, 8, 1, 4));
    EXPECT_THAT(placesFor(hybrid, 5, Pinning::Auto, {}), ElementsAre(0, 8, 1, 9, 4));
    EXPECT_THAT(placesFor(hybrid, 4, Pinning::Auto, {}), IsEmpty());
    EXPECT_THAT(placesFor(hybrid, 5, Pinning::Off, {}), IsEmpty());
    EXPECT_THAT(placesFor(hybrid, 6, Pinning::On, {}), IsEmpty());
    EXPECT_THAT(placesFor(hybrid, 5, Pinning::On, {.openMpPins = true}), IsEmpty());
}

TEST(Threads, StartAtAnOffsetAndKeepAStride)
{
    const auto places = [](int offset, int stride, int count) {
        const std::optional<CpuDescription> cpu = pickThreads(hybrid, offset, stride, count);
        return cpu ? placesFor(*cpu, cpu->allowedThreadCount(), Pinning::Auto, {}) : std::vector<int>();
    };
    EXPECT_THAT(places(2, 0, 2), ElementsAre(1, 4));
    EXPECT_THAT(places(2, 0, 3), ElementsAre(1, 9, 4));
    EXPECT_THAT(places(1, 2, 0), ElementsAre(8, 9));
    EXPECT_THAT(places(2, 2, 3), IsEmpty());
    EXPECT_THAT(places(5, 0, 0), IsEmpty());
}

/// Puts every thread's mask back afterwards.
class Affinity : public testing::Test {
protected:
    static cpu_set_t mask()
    {
        cpu_set_t mask;
        sched_getaffinity(0, sizeof mask, &mask);
        return mask;
    }

    void bindAll(const cpu_set_t& mask) const
    {
#pragma omp parallel num_threads(CPU_COUNT(&original) + 1)
        sched_setaffinity(0, sizeof mask, &mask);
    }

    void TearDown() override
    {
        bindAll(original);
    }

    cpu_set_t original = mask();
};

TEST_F(Affinity, GivesEachThreadAPlaceOfItsOwn)
{
    const int count = CPU_COUNT(&original);
    const Selection selection =
        selectDevice({.processor = Processor::Cpu, .threadCount = count, .pinning = Pinning::On}, {});
    EXPECT_THAT(selection.summary, HasSubstr("pinned"));
    std::vector<cpu_set_t> masks(count);
    onEveryThread(*selection.device, "masks", [&](int thread) { masks[thread] = mask(); });
    cpu_set_t all{};
    for (const cpu_set_t& one : masks) {
        EXPECT_EQ(CPU_COUNT(&one), 1);
        CPU_OR(&all, &all, &one);
    }
    EXPECT_TRUE(CPU_EQUAL(&all, &original));
}

TEST_F(Affinity, StaysWithinALaunchersBinding)
{
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &original))
        --last;
    cpu_set_t one{};
    CPU_SET(last, &one);
    bindAll(one);

    EXPECT_THAT(Cpu().describe().allowedCores, ElementsAre(ElementsAre(last)));
    EXPECT_EQ(
        hostThreadCount(*selectDevice({.processor = Processor::Cpu, .pinning = Pinning::On}, {}).device), 1);
    const cpu_set_t after = mask();
    EXPECT_TRUE(CPU_EQUAL(&after, &one));
    EXPECT_THAT(selectDevice({.processor = Processor::Cpu, .threadCount = 2}, {}).warnings,
                ElementsAre(HasSubstr("2 threads must share 1")));
}

TEST(HostArithmetic, IsExactUnlessTheProcessHasChangedIt)
{
    const DeviceRequest request{
        .processor = Processor::Cpu, .threadCount = 1, .pinning = Pinning::Off, .reproducible = true};
    EXPECT_EQ(selectDevice(request, {}).inexactness, "");
    for (const int direction : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
        std::fesetround(direction);
        const std::string inexactness = selectDevice(request, {}).inexactness;
        std::fesetround(FE_TONEAREST);
        EXPECT_THAT(inexactness, testing::EndsWith("to the nearest."));
    }
#ifdef __x86_64__
    constexpr unsigned flushToZero = 0x8000;
    const unsigned usual = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(usual | flushToZero);
    const std::string summary = selectDevice(request, {}).summary;
    __builtin_ia32_ldmxcsr(usual);
    EXPECT_THAT(summary, testing::EndsWith("because it does not keep subnormal numbers."));
#endif
}

} // namespace
} // namespace quadrille
