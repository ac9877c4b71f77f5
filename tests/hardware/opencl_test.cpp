// Detection, vetoes and selection through the real ICD loader.
#include "hardware/fake_machine.h"
#include "support/gromacs.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <nlohmann/json.hpp>

namespace quadrille {
namespace {

using testing::AllOf, testing::ElementsAre, testing::HasSubstr, testing::Not, testing::ThrowsMessage;
using enum DriverFault;

using OpenCLDrivers = FakeMachine;

const FakeGpu arc{"Arc", "Intel(R) Corporation"};
const FakeGpu mali{"Mali", "ARM"};

TEST_F(OpenCLDrivers, AreListedByVendorAndNoPlatformHidesAnother)
{
    fakeOpenCL().platforms = {{"Empty"},
                              {"Broken", {}, true},
                              {"First", {mali, radeon("Mute", NoAnswer), arc}},
                              {"Second", {geforce("Pascal", 61), radeon()}}};
    EXPECT_THAT(statuses(), ElementsAre("Radeon: compatible", "Pascal: compatible", "Arc: compatible",
                                        "Mali: incompatible"));
    EXPECT_THAT(report,
                HasSubstr("#1: name: Pascal, vendor: NVIDIA Corporation, device version: OpenCL 1.2 fake, "
                          "status: compatible\n"));
    EXPECT_THAT(report, HasSubstr("Broken was left out: clGetDeviceIDs failed with CL_OUT_OF_HOST_MEMORY"));
    EXPECT_THAT(report, HasSubstr("A device of the OpenCL platform First was left out"));
    EXPECT_THAT(report, Not(HasSubstr("Empty")));
}

TEST_F(OpenCLDrivers, AreVetoedUnlessTheCheckIsOff)
{
    fakeOpenCL().platforms = {{"All",
                               {{"Old", "AMD", "OpenCL 1.1 Mesa"},
                                {"Odd", "AMD", "1.2"},
                                {"Narrow", "AMD", "OpenCL 2.0 ", "cl_khr_int64_extended_atomics"},
                                geforce("Volta", 70),
                                geforce("Secretive", 0),
                                arc,
                                mali}}};
    EXPECT_THAT(statuses(8), ElementsAre("Old: incompatible", "Odd: incompatible", "Narrow: incompatible",
                                         "Volta: incompatible-nvidia-volta", "Secretive: compatible",
                                         "Arc: incompatible-cluster-size", "Mali: incompatible"));
    EXPECT_THAT(report, HasSubstr("this card has 7.0.\n      remedy: Use CUDA"));

    environment.liftVetoes = true;
    EXPECT_THAT(statuses(8), testing::Each(testing::EndsWith(": compatible")));
    EXPECT_THAT(report, AllOf(HasSubstr("the vetoes are lifted"), Not(HasSubstr("deprecated"))));
}

TEST_F(OpenCLDrivers, MustPassTheProbeEvenWithTheCheckOff)
{
    fakeOpenCL().platforms = {
        {"All",
         {radeon("A", BuildFails), radeon("B", LaunchFails), radeon("C", SkipsKernels),
          radeon("D", Miscompiles), radeon("E", HeldByAnother), radeon("F", Prohibited), radeon("Good")}}};
    environment.liftVetoes = true;
    EXPECT_THAT(statuses(),
                ElementsAre("A: non-functional", "B: non-functional", "C: non-functional",
                            "D: non-functional", "E: unavailable", "F: unavailable", "Good: compatible"));
    EXPECT_THAT(report,
                AllOf(HasSubstr("the fake compiler is broken"), HasSubstr("CL_INVALID_WORK_GROUP_SIZE"),
                      HasSubstr("reported success, but gave 0"), HasSubstr("reported success, but gave -")));
    EXPECT_EQ(chosen(), "Good");
}

TEST_F(OpenCLDrivers, SayIfTheyDoNotOfferExactArithmeticAndStillRun)
{
    FakeGpu gpu = radeon();
    fakeOpenCL().platforms = {{"All", {gpu}}};
    EXPECT_EQ(selectDevice({.reproducible = true}, {}).inexactness, "");
    for (const auto& [lacked, words] :
         {std::pair{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "correctly rounded division and square roots."},
          {CL_FP_DENORM, "subnormal numbers."},
          {CL_FP_ROUND_TO_NEAREST, "rounding to the nearest."}}) {
        gpu.lackedArithmetic = lacked;
        fakeOpenCL().platforms = {{"All", {gpu}}};
        const std::string why =
            std::string("Under -reprod its bits are not those of other back ends, because "
                        "its driver does not offer ") +
            words;
        EXPECT_THAT(statuses(), ElementsAre("Radeon: compatible"));
        EXPECT_THAT(report, HasSubstr("compatible\n      bits: " + why));
        EXPECT_EQ(selectDevice({.reproducible = true}, {}).summary,
                  "Running on GPU #0, Radeon, under OpenCL. " + why);
        EXPECT_EQ(chosen(), "Radeon");
        EXPECT_THAT(report, Not(HasSubstr("bits")));
    }
    EXPECT_THAT(nlohmann::json::parse(asJson(takeInventory({})))["devices"][0].value("other_bits", ""),
                HasSubstr("to the nearest"));
}

TEST_F(OpenCLDrivers, AreCaughtIfTheyOnlyClaimExactArithmetic)
{
    const std::array<const char*, 3> lies[] = {
        {"a.x / a.y", "a.x * (1.0F / a.y)", "it does not round division correctly"},
        {"sqrt(a.x)", "a.x * inverseSqrt(a.x)", "it does not round square roots correctly"},
        {"return fma(a, b, c)", "return a * b + c", "it does not round fused multiply-adds correctly"},
        {"FP_CONTRACT OFF", "FP_CONTRACT ON", "it fuses products and sums that are written apart"},
        {"a.x * a.w", "isnormal(a.x) ? a.x * a.w : 0", "it does not keep subnormal numbers"},
        {"a.x + a.z", "convert_float_rtz((double)a.x + a.z)",
         "it does not round sums and products to the nearest"}};
    for (const auto& [right, wrong, words] : lies) {
        FakeGpu gpu = radeon();
        gpu.edit = {right, wrong};
        fakeOpenCL().platforms = {{"All", {gpu}}};
        EXPECT_THAT(selectDevice({.reproducible = true}, {}).inexactness,
                    testing::EndsWith(fmt::format("back ends, because {}.", words)));
    }
}

TEST_F(OpenCLDrivers, GetTheirOwnClusterSizeAndLanes)
{
    FakeGpu cdna = radeon(), rdna = radeon(), pascal = geforce("Pascal", 61);
    cdna.wavefrontWidth = 64;
    rdna.wavefrontWidth = 32;
    pascal.extensions += " cl_nv_compiler_options";
    fakeOpenCL().platforms = {{"All", {cdna, rdna, pascal, geforce("Under Mesa", 0), arc}}};
    const auto traits = [&](const char* id, int clusterSize = 0) {
        const DeviceTraits t = selectDevice({.gpuIds = id, .clusterSize = clusterSize}, {}).device->traits();
        return std::tuple(t.clusterSize, t.laneCount, t.laneExchange);
    };
    using enum LaneExchange;
    EXPECT_EQ(traits("0"), std::tuple(8, 64, LocalMemory));
    EXPECT_EQ(traits("1", 4), std::tuple(4, 32, LocalMemory));
    EXPECT_EQ(traits("2"), std::tuple(8, 32, InlinePtx));
    EXPECT_EQ(traits("3"), std::tuple(8, 32, LocalMemory));
    EXPECT_EQ(traits("4"), std::tuple(4, 16, LocalMemory));
}

TEST_F(OpenCLDrivers, AreChosenBestFirstOrById)
{
    FakeGpu big = radeon("Big"), vetoed = geforce("Vetoed", 90);
    big.computeUnits = 60;
    vetoed.computeUnits = 132;
    fakeOpenCL().platforms = {{"All", {radeon("Small"), big, vetoed, arc}}};
    EXPECT_EQ(chosen(), "Big");
    EXPECT_THAT(report, testing::EndsWith("Running on GPU #1, Big, under OpenCL.\n"));
    EXPECT_EQ(chosen({.gpuIds = "3"}), "Arc");
    EXPECT_EQ(chosen({.gpuIds = "2,3,0"}), "Small");
    EXPECT_THAT([&] { chosen({.gpuIds = "2"}); }, ThrowsMessage<DeviceError>(HasSubstr("nvidia-volta")));
    EXPECT_THAT([&] { chosen({.gpuIds = "04"}); },
                ThrowsMessage<DeviceError>(HasSubstr("GPU #4 was asked for")));
    EXPECT_THAT([&] { chosen({.backend = Backend::Cuda, .gpuIds = "0"}); }, testing::Throws<DeviceError>());

    environment.liftVetoes = true;
    EXPECT_EQ(chosen(), "Big");
    environment.gpuIds = "2";
    EXPECT_EQ(chosen(), "Vetoed");
}

TEST_F(OpenCLDrivers, ThatAreUnusableSendAutoToTheCpuAndFailGpu)
{
    fakeOpenCL().platforms = {{"All", {radeon("Lazy", SkipsKernels), mali}}};
    EXPECT_EQ(chosen(), "CPU");
    EXPECT_THAT(report, HasSubstr("because no GPU is usable (#0 is non-functional, #1 is incompatible"));
    EXPECT_THAT([&] { chosen({Processor::Gpu}); },
                ThrowsMessage<DeviceError>(
                    AllOf(HasSubstr("-nb gpu"), HasSubstr("#1: name: Mali"), HasSubstr("remedy"))));
}

TEST_F(OpenCLDrivers, AreLeftAloneWhenNotWanted)
{
    fakeOpenCL().platforms = {{"All", {radeon()}}};
    EXPECT_EQ(chosen({Processor::Cpu}), "CPU");
    EXPECT_EQ(chosen({.backend = Backend::Cuda}), "CPU");
    EXPECT_THAT(report, HasSubstr("because no CUDA device was found"));

    environment.skipGpuDetection = true;
    EXPECT_EQ(chosen({.gpuIds = "0"}), "CPU");
    EXPECT_THAT(statuses(), testing::IsEmpty());
    EXPECT_THAT([&] { chosen({Processor::Gpu}); },
                ThrowsMessage<DeviceError>(HasSubstr("GMX_DISABLE_GPU_DETECTION")));
    EXPECT_EQ(fakeOpenCL().searches, 0);
    EXPECT_STREQ(std::getenv("CUDA_CACHE_DISABLE"), nullptr);
}

TEST_F(OpenCLDrivers, RunWithoutNvidiasCacheUnlessTheUserSaysOtherwise)
{
    statuses();
    EXPECT_STREQ(std::getenv("CUDA_CACHE_DISABLE"), "1");
    nvidiaCache.set("0");
    statuses();
    EXPECT_STREQ(std::getenv("CUDA_CACHE_DISABLE"), "0");
}

TEST_F(OpenCLDrivers, BuildOnceForEachDeviceAndDriver)
{
    const test::ScratchFolder folder;
    environment.kernelCacheFolder = folder.path();
    fakeOpenCL().platforms = {{"All", {radeon()}}};
    const auto builds = [&] {
        EXPECT_EQ(chosen(), fakeOpenCL().platforms[0].gpus[0].name);
        return std::exchange(fakeOpenCL().buildsFromSource, 0);
    };
    EXPECT_EQ(builds(), 1);
    EXPECT_EQ(builds(), 0);
    fakeOpenCL().platforms[0].gpus[0].driverVersion = "2.0";
    EXPECT_EQ(builds(), 1);
    fakeOpenCL().platforms[0].gpus[0].name = "Another";
    EXPECT_EQ(builds(), 1);

    const Selection selection = selectDevice({}, environment);
    for (const int variant : {1, 2, 1})
        selection.device->compile("hardware/kernels/probe.h", {{"VARIANT", variant}});
    selection.device->compile("gpu_utils/kernels/totals.h", {{"VARIANT", 1}});
    EXPECT_EQ(fakeOpenCL().buildsFromSource, 3) << "options and source are in the key too";
}

TEST_F(OpenCLDrivers, WithoutAPlatformOrAGpuGetANote)
{
    statuses();
    EXPECT_THAT(report, HasSubstr("driver but no platforms"));
    fakeOpenCL().platforms = {{"Empty"}};
    statuses();
    EXPECT_THAT(report, HasSubstr("No OpenCL platform has a GPU"));
}

/// The loader reads its variables once, so these run the program itself.
class DevicesCommand : public FakeMachine {
protected:
    std::string run(std::vector<std::string> variables, const std::vector<std::string>& flags = {})
    {
        variables.insert(variables.begin(), {"env", "-uOPENCL_LAYERS", "-uGMX_OCL_FORCE_CPU", "-uGMX_GPU_ID",
                                             "-uGMX_GPU_DISABLE_COMPATIBILITY_CHECK"});
        variables.insert(variables.end(), {QUADRILLE_PROGRAM, "devices"});
        variables.insert(variables.end(), flags.begin(), flags.end());
        const test::CommandResult result = test::runCommand(folder, variables);
        EXPECT_EQ(result.status, 0) << result.err;
        return result.out;
    }

    test::ScratchFolder folder;
};

TEST_F(DevicesCommand, TellsNoDriverFromADriverWithoutPlatforms)
{
    const std::string vendors = "OCL_ICD_VENDORS=" + folder.path().string();
    const auto noDriver = AllOf(HasSubstr("No valid OpenCL driver found"), Not(HasSubstr("1001")));
    EXPECT_THAT(run({vendors}), AllOf(testing::StartsWith("CPU: model: "), noDriver));
    test::writeFile(folder / "gone.icd", "libgone.so\n");
    EXPECT_THAT(run({vendors}), noDriver);
    test::writeFile(folder / "empty.icd", EMPTY_OPENCL_DRIVER "\n");
    EXPECT_THAT(run({vendors}), AllOf(HasSubstr("driver but no platforms"), Not(noDriver)));

    std::filesystem::copy("/etc/OpenCL/vendors/pocl.icd", folder.path());
    EXPECT_THAT(run({vendors, "GMX_OCL_FORCE_CPU=1"}), HasSubstr("#0: name: "));
}

TEST_F(DevicesCommand, ListsPoclOnlyWhenForcedAndUsesItOnlyWithTheCheckOff)
{
    const auto json = [&](std::vector<std::string> variables) {
        return nlohmann::json::parse(run(std::move(variables), {"-json"}));
    };
    EXPECT_EQ(json({})["devices"].dump(), "[]");

    auto device = json({"GMX_OCL_FORCE_CPU=1", "GMX_GPU_ID=\"\\\xff"})["devices"].at(0);
    EXPECT_EQ(device["id"], 0);
    EXPECT_EQ(device["backend"], "opencl");
    EXPECT_EQ(device["status"], "incompatible");
    for (const char* key : {"name", "vendor", "version", "reason", "remedy"})
        EXPECT_NE(device.value(key, ""), "") << key;

    auto lifted = json({"GMX_OCL_FORCE_CPU=1", "GMX_OCL_DISABLE_COMPATIBILITY_CHECK=1"});
    EXPECT_EQ(lifted["devices"].at(0)["status"], "compatible");
    EXPECT_THAT(lifted["notes"].dump(), HasSubstr("deprecated"));
}

} // namespace
} // namespace quadrille
