#include "gpu_utils/gpus.h"
#include "gpu_utils/kernel_cache.h"
#include "gpu_utils/kernel_source.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <thread>

namespace quadrille {
namespace {

using testing::HasSubstr, testing::Not;

size_t countOf(std::string_view part, std::string_view text)
{
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

TEST(KernelSource, HoldsEachFileOnceAndKeepsItsLineNumbers)
{
    const std::vector<KernelFile> files{{"top.h", "#pragma once\n#include \"a.h\"\n#include \"b.h\"\ntop"},
                                        {"a.h", "#include \"b.h\" // why\nfirst\n"},
                                        {"b.h", "#include \"a.h\"\nsecond\n"}};
    const std::string text = kernelSource("top.h", Backend::Cuda, files);
    EXPECT_EQ(countOf("second", text), 1);
    EXPECT_LT(text.find("second"), text.find("first"));
    EXPECT_THAT(text, HasSubstr("#line 2 \"a.h\"\nfirst\n"));
    EXPECT_THAT(text, HasSubstr("#line 4 \"top.h\"\ntop\n"));
    EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr("#include"), HasSubstr("#pragma"))));
}

TEST(KernelSource, RepeatsAFileThatASkippedBranchMayHaveHeld)
{
    const std::vector<KernelFile> files{
        {"top.h", "#if A\n#include \"a.h\"\n#endif\ntop\n#include \"a.h\"\n#include \"a.h\"\n"},
        {"a.h", "body"}};
    const std::string text = kernelSource("top.h", Backend::Cuda, files);
    EXPECT_EQ(countOf("#ifndef INCLUDED_1\n#define INCLUDED_1\n#line 1 \"a.h\"\nbody\n#endif\n", text), 2);
    EXPECT_THAT(text, HasSubstr("#endif\n#line 4 \"top.h\"\ntop\n"));
}

TEST(KernelSource, HasTheDialectOfItsBackEnd)
{
    constexpr auto file = "gpu_utils/kernels/totals.h";
    EXPECT_THAT(kernelSource(file, Backend::Cuda), AllOf(HasSubstr("__global__"), Not(HasSubstr("omp.h"))));
    EXPECT_THAT(kernelSource(file, Backend::OpenCL), AllOf(HasSubstr("__kernel"), Not(HasSubstr("omp.h"))));
}

class CachedKernels : public testing::Test {
protected:
    [[nodiscard]] std::vector<std::filesystem::path> entries() const
    {
        return {std::filesystem::directory_iterator(folder / "new/cache"), {}};
    }

    test::ScratchFolder folder;
    KernelCache cache{folder / "new/cache"};
    std::string binary{"bin\0ary\n", 8};
};

TEST_F(CachedKernels, AreFoundByTheirKeyAlone)
{
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.store("key", binary);
    EXPECT_EQ(cache.find("key"), binary);
    EXPECT_EQ(cache.find("kez"), std::nullopt);
}

TEST_F(CachedKernels, AreMissesIfCutShortOrChangedAnywhere)
{
    cache.store("key", binary);
    const std::filesystem::path path = entries().at(0);
    const std::string whole = test::readFile(path);
    for (size_t at = 0; at < whole.size(); ++at) {
        std::string changed = whole;
        changed[at] ^= 1;
        for (const std::string& damaged : {changed, whole.substr(0, at), whole + 'x'}) {
            test::writeFile(path, damaged);
            EXPECT_EQ(cache.find("key"), std::nullopt) << at;
        }
    }
    cache.store("key", binary);
    EXPECT_EQ(cache.find("key"), binary);
}

TEST_F(CachedKernels, AreWholeWhileManyWriteThemAtOnce)
{
    binary.resize(200'000, 'x');
    std::vector<std::jthread> ranks(8);
    for (std::jthread& rank : ranks)
        rank = std::jthread([&] {
            for (int round = 0; round < 10; ++round) {
                cache.store("key", binary);
                EXPECT_TRUE(cache.find("key") == binary);
            }
        });
    ranks.clear();
    EXPECT_EQ(entries().size(), 1) << "drafts were left behind";
}

TEST_F(CachedKernels, AreDoneWithoutWhereNothingCanBeWritten)
{
    // Permissions would not stop root, but a file in the way does.
    test::writeFile(folder / "new", "");
    for (const KernelCache& unwritable : {cache, KernelCache("")}) {
        unwritable.store("key", binary);
        EXPECT_EQ(unwritable.find("key"), std::nullopt);
    }
}

class Nvrtc : public testing::Test {
    void SetUp() override
    {
        if (findCudaCompiler().version == 0) GTEST_SKIP() << "no NVRTC";
    }
};

TEST_F(Nvrtc, CompilesEveryKernelFile)
{
    int count = 0;
    for (const auto& [path, text] : kernelFiles()) {
        // These two need definitions, and tests/nbnxm compiles each of their variants.
        if (path == "nbnxm/kernels/pair_forces.h" || path == "nbnxm/kernels/prune.h") continue;
        if (text.find("\nKERNEL ") == std::string_view::npos) continue;
        EXPECT_NO_THROW(EXPECT_TRUE(compileForCuda(path).starts_with("\177ELF"))) << path;
        ++count;
    }
    EXPECT_GT(count, 0);
}

// OpenCL C 1.2 has none. PoCL takes them all the same, but NVIDIA's compiler does not.
TEST(KernelFiles, HaveNoVariadicMacros)
{
    for (const auto& [path, text] : kernelFiles())
        EXPECT_EQ(text.find("__VA_ARGS__"), std::string_view::npos) << path;
}

TEST_F(Nvrtc, MakesPtxForANewerCardAndRefusesAnOlderOne)
{
    constexpr auto file = "hardware/kernels/probe.h";
    const std::string ptx = compileForCuda(file, {}, 990);
    EXPECT_THAT(ptx, HasSubstr(fmt::format(".target sm_{}", findCudaCompiler(990).capabilities.back())));
    EXPECT_THAT(ptx, HasSubstr("sqrt.rn.ftz.f32")) << "roots are exact, and denormals flushed";
    EXPECT_THAT([&] { compileForCuda(file, {}, 20); },
                testing::ThrowsMessage<DeviceError>(HasSubstr("compute capability 2.0")));
}

TEST_F(Nvrtc, RoundsCorrectlyAndKeepsSubnormalsUnderReprod)
{
    const std::string ptx = compileForCuda("hardware/kernels/probe.h", {{reproducibleDefine, 1}}, 990);
    for (const char* operation : {"div.rn.f32", "sqrt.rn.f32", "fma.rn.f32", "mul.rn.f32", "add.rn.f32"})
        EXPECT_THAT(ptx, HasSubstr(operation));
    EXPECT_THAT(ptx, Not(testing::AnyOf(HasSubstr(".ftz"), HasSubstr(".approx"))));
}

TEST_F(Nvrtc, TakesDefinitionsAndReportsTheFileAtFault)
{
    EXPECT_THAT(
        [] {
            compileForCuda("hardware/kernels/probe.h", {{"scale", 1}});
        },
        testing::ThrowsMessage<DeviceError>(testing::ContainsRegex(
            "nvrtcCompileProgram failed with NVRTC_ERROR_COMPILATION.*probe.h\\([0-9]+\\): error")));
}

} // namespace
} // namespace quadrille
