#include "hardware/candidates.h"

#include <gmock/gmock.h>

namespace quadrille {
namespace {

using testing::AllOf, testing::ElementsAre, testing::HasSubstr;
using enum GpuStatus;

GpuDescription opencl(Vendor vendor, std::string version = "OpenCL 1.2 x", int capability = 0)
{
    return {.version = std::move(version),
            .vendor = vendor,
            .computeCapability = capability,
            .extensions = "cl_khr_fp64 cl_khr_int64_base_atomics"};
}

const CudaCompiler nvrtc124{12040, {50, 60, 70, 75, 80, 86, 90}}, nvrtc130{13000, {75, 80, 86, 90, 100, 120}};

GpuDescription cuda(int capability, int driverVersion, const CudaCompiler& compiler)
{
    return {.backend = Backend::Cuda,
            .vendor = Vendor::Nvidia,
            .computeCapability = capability,
            .cudaDriverVersion = driverVersion,
            .compiler = compiler};
}

Verdict verdictOn(const GpuDescription& gpu, const OperatingSystem& system = {"Linux", "6.1.0"},
                  int clusterSize = 0)
{
    Verdict verdict = judge(gpu, system, {}, clusterSize);
    EXPECT_EQ(verdict.reason.empty(), verdict.usable());
    EXPECT_EQ(verdict.remedy.empty(), verdict.usable());
    for (const Environment& lifting : {Environment{.liftVetoes = true}, {.liftVetoesByOldName = true}}) {
        const Verdict lifted = judge(gpu, system, lifting, clusterSize);
        EXPECT_EQ(lifted.usable(), !gpu.prohibited);
        EXPECT_THAT(lifted.reason, HasSubstr(verdict.reason));
    }
    return verdict;
}

TEST(Policy, NeedsOpenCL12InTheStandardForm)
{
    for (const char* good : {"OpenCL 1.2", "OpenCL 1.10 x", "OpenCL 2.0 AMD-APP (3581.0)", "OpenCL 3.0 NEO"})
        EXPECT_EQ(verdictOn(opencl(Vendor::Amd, good)).status, Compatible) << good;
    for (const char* bad :
         {"OpenCL 1.1 Mesa", "OpenCL 0.9 x", "", "OpenCL ", "OpenCL 2", "OpenCL 2.", "OpenCL2.0",
          "OpenCL C 1.2", "OpenCL -1.2", "OpenCL 1.2x", "Vulkan 1.3", "OpenCL 99999999999.0"})
        EXPECT_EQ(verdictOn(opencl(Vendor::Amd, bad)).status, Incompatible) << bad;
}

TEST(Policy, NeedsTheWholeNameOfTheExtension)
{
    GpuDescription gpu = opencl(Vendor::Intel);
    gpu.extensions = "cl_khr_int64_base_atomics2 xcl_khr_int64_base_atomics";
    EXPECT_EQ(verdictOn(gpu).status, Incompatible);
    EXPECT_THAT(verdictOn(gpu).reason, HasSubstr("cl_khr_int64_base_atomics"));
}

TEST(Policy, KnowsThreeVendors)
{
    for (const Vendor vendor : {Vendor::Amd, Vendor::Nvidia, Vendor::Intel, Vendor::Other})
        EXPECT_EQ(verdictOn(opencl(vendor)).status, vendor == Vendor::Other ? Incompatible : Compatible);
}

TEST(Policy, RefusesAmdOnOldMacOs)
{
    for (const char* old : {"14.3.0", "13.4.0", "9.8"})
        EXPECT_EQ(verdictOn(opencl(Vendor::Amd), {"Darwin", old}).status, Incompatible) << old;
    for (const char* recent : {"14.4.0", "14.10.0", "15.0.0"})
        EXPECT_EQ(verdictOn(opencl(Vendor::Amd), {"Darwin", recent}).status, Compatible) << recent;
    EXPECT_EQ(verdictOn(opencl(Vendor::Intel), {"Darwin", "14.3.0"}).status, Compatible);
}

TEST(Policy, SendsVoltaAndLaterToCuda)
{
    for (const int capability : {0, 62, 70, 90, 120})
        EXPECT_EQ(verdictOn(opencl(Vendor::Nvidia, "OpenCL 3.0 CUDA", capability)).status,
                  capability < 70 ? Compatible : IncompatibleNvidiaVolta);
}

TEST(Policy, RefusesIntelOnlyAtClusterSize8)
{
    EXPECT_EQ(verdictOn(opencl(Vendor::Intel), {}, 8).status, IncompatibleClusterSize);
    EXPECT_EQ(verdictOn(opencl(Vendor::Intel), {}, 4).status, Compatible);
    EXPECT_EQ(verdictOn(opencl(Vendor::Amd), {}, 8).status, Compatible);
}

TEST(Policy, NamesTheCudaReleaseThatWouldDo)
{
    const auto refusal = [](const GpuDescription& gpu) {
        const Verdict verdict = verdictOn(gpu);
        EXPECT_EQ(verdict.status, NotTargeted);
        return verdict.reason + verdict.remedy;
    };
    EXPECT_THAT(refusal(cuda(70, 13000, nvrtc130)),
                AllOf(HasSubstr("NVRTC 13.0"), HasSubstr("has 7.0"), HasSubstr("CUDA 12 (libnvrtc.so.12)"),
                      HasSubstr("quadrille[cuda12]")));
    EXPECT_THAT(refusal(cuda(90, 12020, nvrtc130)),
                AllOf(HasSubstr("for CUDA 12.2"), HasSubstr("NVRTC 13.0"), HasSubstr("NVRTC of CUDA 12.2"),
                      HasSubstr("quadrille[cuda12]")));
    EXPECT_THAT(refusal(cuda(100, 12020, nvrtc124)), HasSubstr("needs one for 12.4"));
    EXPECT_THAT(refusal(cuda(80, 11080, nvrtc124)), HasSubstr("Update the NVIDIA driver"));
    EXPECT_THAT(refusal(cuda(35, 11040, nvrtc124)), HasSubstr("CUDA 11"));
    EXPECT_THAT(refusal(cuda(90, 13000, {})),
                AllOf(HasSubstr("is missing"), HasSubstr("libnvrtc.so.13"), HasSubstr("quadrille[cuda]")));

    for (const GpuDescription& gpu :
         {cuda(70, 13000, nvrtc124), cuda(90, 12000, nvrtc124), cuda(120, 12080, nvrtc124)})
        EXPECT_EQ(verdictOn(gpu).status, Compatible);
}

TEST(Policy, NeverLiftsAProhibition)
{
    GpuDescription gpu = cuda(90, 13000, nvrtc130);
    gpu.prohibited = true;
    EXPECT_EQ(verdictOn(gpu).status, Unavailable);
}

TEST(GpuTraits, TakeOnlySizesThatKernelsExistFor)
{
    EXPECT_EQ(traitsOf(opencl(Vendor::Other), {4, 64}).laneCount, 64);
    EXPECT_THROW(traitsOf(opencl(Vendor::Other), {6, 0}), InputError);
    EXPECT_THROW(traitsOf(opencl(Vendor::Other), {0, 8}), InputError);
    EXPECT_THROW(traitsOf(cuda(90, 13000, nvrtc130), {0, 64}), InputError);
}

TEST(GpuIds, AreDigitsOrNumbersBetweenCommas)
{
    EXPECT_THAT(wantedGpuIds({}, {}), ElementsAre());
    EXPECT_THAT(wantedGpuIds({.gpuIds = "21"}, {}), ElementsAre(1, 2));
    EXPECT_THAT(wantedGpuIds({.gpuIds = "12,"}, {}), ElementsAre(12));
    EXPECT_THAT(wantedGpuIds({}, {.gpuIds = "10,3"}), ElementsAre(3, 10));
    EXPECT_THAT(wantedGpuIds({.gpuIds = "01"}, {.gpuIds = "1,0"}), ElementsAre(0, 1));
    EXPECT_THROW(wantedGpuIds({.gpuIds = "0"}, {.gpuIds = "1"}), InputError);
    for (const char* bad : {"a", "-1", "0,-1", ",", "0,,1", "0 1", "1x,2", "99999999999,"})
        EXPECT_THROW(wantedGpuIds({.gpuIds = bad}, {}), InputError) << bad;
}

} // namespace
} // namespace quadrille
