// Replays seeded damage through every reader, under a cap on memory. The fuzzers search further.
#include "core/errors.h"
#include "fileio/cpt.h"
#include "fileio/tpr.h"
#include "fileio/trajectory_reader.h"
#include "fuzz/readers.h"
#include "support/failures.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

/// AddressSanitizer reserves too much address space for RLIMIT_AS, and so caps each allocation instead.
extern "C" const char* __asan_default_options()
{
    return "max_allocation_size_mb=64";
}

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// While it lives, the process can grow by 64 MB at most.
class MemoryCap {
public:
    MemoryCap()
    {
        getrlimit(RLIMIT_AS, &before_);
#ifndef __SANITIZE_ADDRESS__
        rlim_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        const rlimit capped{pages * getpagesize() + (64 << 20), before_.rlim_max};
        EXPECT_EQ(setrlimit(RLIMIT_AS, &capped), 0);
#endif
    }
    MemoryCap(const MemoryCap&) = delete;
    MemoryCap& operator=(const MemoryCap&) = delete;
    ~MemoryCap()
    {
        setrlimit(RLIMIT_AS, &before_);
    }

private:
    rlimit before_{};
};

std::string refusalOf(std::string_view reader, const fs::path& path)
{
    return messageOf<InputError>([&] { fuzzedReader(reader).read(path); });
}

std::string refusalOfBytes(std::string_view reader, const std::string& bytes)
{
    const MemoryCap cap;
    return refusalOf(reader, MemoryFile(bytes).path());
}

std::string withWord(std::string bytes, size_t place, std::uint32_t word)
{
    setWord(bytes, place, word);
    return bytes;
}

using Damage = testing::TestWithParam<FuzzedReader>;
INSTANTIATE_TEST_SUITE_P(, Damage, testing::ValuesIn(fuzzedReaders()),
                         [](const auto& test) { return std::string(test.param.name); });

TEST_P(Damage, IsRefusedOrLeavesASafeFile)
{
    const FuzzedReader& reader = GetParam();
    const bool hasFrames = reader.name == "trr" || reader.name == "xtc";
    const std::vector<std::string> seeds = reader.seeds();
    const MemoryCap cap;
    std::minstd_rand random(1);
    int trials = 0, refused = 0, soundSeeds = 0;
    for (const std::string& seed : seeds) {
        SCOPED_TRACE(&seed - seeds.data());
        soundSeeds += reader.accepts(seed) ? 1 : 0;
        EXPECT_FALSE(reader.accepts(seed + std::string(4, '\0')) && reader.name != "dump" &&
                     reader.name != "pdb")
            << "only a zip archive and a .pdb file may have anything after their ends";
        for (size_t cut = 0; cut < 300; ++cut) {
            const size_t size = (cut < 100   ? cut
                                 : cut < 200 ? seed.size() + 99 - cut
                                             : random()) %
                                seed.size();
            // Text shows no such mark. Structures.ThatAreCutOffGiveNoWrongNumber tries every length of it.
            const bool isBetweenFrames = hasFrames && wordAt(seed, size) == wordAt(seed, 0);
            EXPECT_TRUE(!reader.accepts(seed.substr(0, size)) || isBetweenFrames || reader.isText) << size;
        }
        for (int mutation = 0; mutation < 700; ++mutation, ++trials) {
            std::string bytes = seed;
            mutate(bytes, random);
            reader.repair(bytes);
            refused += reader.accepts(bytes) ? 0 : 1;
        }
    }
    EXPECT_EQ(soundSeeds, std::ssize(seeds) - (reader.name == "tpr" ? 3 : 0))
        << "three have unsupported features";
    EXPECT_GT(refused, trials / 20);
    EXPECT_LT(refused, trials * 19 / 20) << "a checksum hides the parser";
}

TEST(ForeignFiles, AreNamedByEveryReader)
{
    const ScratchFolder folder;
    writeFile(folder / "empty", "");
    writeFile(folder / "noise", std::string(100, '\1'));
    ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
    const std::pair<fs::path, std::string> others[] = {
        {folder / "absent", "No such file"},     {folder.path(), "is a directory"},
        {folder / "pipe", "is a pipe"},          {"/dev/zero", "or a device"},
        {folder / "empty", "is empty"},          {folder / "noise", "is damaged, or is not"},
        {dataFile("water.gro"), "is text, not"}, {dataFile("base.mdp"), "is text, not"},
        {dataFile("water.top"), "is text, not"}};
    const auto kindOf = [](std::string_view name) { return name == "trr" ? "xtc" : name; };
    for (const FuzzedReader& owner : fuzzedReaders()) {
        SCOPED_TRACE(owner.name);
        for (const auto& [path, words] : others)
            EXPECT_THAT(refusalOf(owner.name, path),
                        AllOf(testing::StartsWith(path.string()),
                              HasSubstr(owner.isText && words == "is text, not" ? ": " : words)));
        const std::string seed = owner.seeds().front();
        const std::string name =
            owner.isText ? "is text" : fmt::format("(.{})", owner.name == "dump" ? "npz" : owner.name);
        for (const FuzzedReader& reader : fuzzedReaders()) {
            if (kindOf(reader.name) == kindOf(owner.name)) continue;
            if (owner.isText && reader.isText)
                EXPECT_FALSE(reader.accepts(seed)) << reader.name;
            else
                EXPECT_THAT(refusalOfBytes(reader.name, seed), AllOf(HasSubstr(name), HasSubstr(", not ")));
        }
    }
}

TEST(DamagedTpr, IsRefusedByItsHeaderBeforeItIsLoaded)
{
    const ScratchFolder folder;
    const std::string good = readFile(dataFile("mixture-2026.tpr"));
    const size_t tag = good.find("release"), version = tag - 16, atomCount = tag + 8;
    for (const auto& [bytes, words] :
         {std::pair{good, "not as its header says"}, {withWord(good, version, 139), "too new"}}) {
        writeFile(folder / "large.tpr", bytes);
        fs::resize_file(folder / "large.tpr", 1 << 30); // sparse
        const MemoryCap cap;
        EXPECT_THAT(refusalOf("tpr", folder / "large.tpr"), HasSubstr(words));
    }
    EXPECT_THAT(refusalOfBytes("tpr", withWord(good, atomCount, 100'000'000)),
                HasSubstr("too short for its atoms"));
    EXPECT_THAT(refusalOfBytes("tpr", withWord(good, good.find("mixture of"), '\n')),
                HasSubstr("not one line"));
}

/// Molecules of two atoms, with the same bond many times over.
TEST(DamagedTpr, CannotMultiplyItsListsWithoutLimit)
{
    const auto refusalWith = [](int bondCount, int copies) {
        const ScratchFolder folder;
        std::string topology =
            "[ defaults ]\n1 2\n[ atomtypes ]\nA 6 10 0 A 0.3 1\n[ moleculetype ]\npair 0\n"
            "[ atoms ]\n1 A 1 R A 1\n2 A 1 R A 2\n[ bonds ]\n";
        for (int bond = 0; bond < bondCount; ++bond)
            topology += "1 2 6 0.1 1\n";
        writeFile(folder / "many.top",
                  topology + fmt::format("[ system ]\nmany\n[ molecules ]\npair {}\n", copies));
        std::string structure = fmt::format("many\n{}\n", 2 * copies);
        for (int atom = 0; atom < 2 * copies; ++atom)
            structure += fmt::format("    1R        A    1{:8.3f}   0.000   0.000\n", 0.1 * atom);
        writeFile(folder / "many.gro", structure + "3 3 3\n");
        return refusalOfBytes(
            "tpr", readFile(grompp(folder, folder / "many", {.mdp = "verlet-buffer-tolerance = -1"})));
    };
    EXPECT_THAT(refusalWith(12000, 2000), HasSubstr("over the limit of 10000"));
    EXPECT_EQ(refusalWith(12000, 1), nothingThrown);
    EXPECT_EQ(refusalWith(9000, 50), nothingThrown);
}

TEST(DamagedTpr, CannotAskForAStepWithoutEnd)
{
    const ScratchFolder folder;
    EXPECT_THAT(refusalOf("tpr", grompp(folder, "argon", {.mdp = "lincs-iter = 2000000000"})),
                HasSubstr("lincs-iter"));
    EXPECT_THAT(refusalOf("tpr", grompp(folder, "argon", {.mdp = "lincs-order = 1001"})),
                HasSubstr("lincs-order"));
}

TEST(DamagedTrajectory, IsRefusedBeforeItsFirstFrameWithWhatCanBeSaved)
{
    for (const std::string& frame : {trrSeeds().front(), xtcSeeds().back()}) {
        const MemoryFile file(frame + frame + frame.substr(0, frame.size() - 1));
        const int atomCount = wordAt(frame, 0) == 1993 ? 1 : 12;
        EXPECT_THAT(messageOf<InputError>([&] { TrajectoryReader(file.path(), atomCount); }),
                    AllOf(HasSubstr("cut off"), HasSubstr(fmt::format("`head -c {}`", 2 * frame.size()))));
    }
}

TEST(DamagedTrajectory, ShowsWhereTheFormatRepeatsItself)
{
    const std::string trr = trrSeeds().front(), xtc = xtcSeeds().back();
    EXPECT_THAT(refusalOfBytes("trr", withWord(trr, trr.find("trn_"), 0)), HasSubstr("does not start as"));
    EXPECT_THAT(refusalOfBytes("trr", withWord(trr, 24, 4)), HasSubstr("a section that no GROMACS writes"));
    EXPECT_THAT(refusalOfBytes("trr", withWord(trr, trr.size() - 4, 0x7fc00000)), HasSubstr("not finite"));
    constexpr size_t packedSize = 88;
    EXPECT_THAT(refusalOfBytes("xtc", withWord(xtc, packedSize, wordAt(xtc, packedSize) + 4) + "more"),
                HasSubstr("goes on after its positions"));
}

TEST(DamagedCheckpoint, CannotCountSamplesThatItHasNoSumsOf)
{
    const RunInput& input = checkpointedRuns().front();
    Checkpoint checkpoint{.state = {.frame = input.start}};
    EXPECT_EQ(refusalOfBytes("cpt", encodeCheckpoint(checkpoint, input, "1")), nothingThrown);
    checkpoint.energies.whole.sampleCount = 5;
    const MemoryFile file(encodeCheckpoint(checkpoint, input, "1"));
    EXPECT_THAT(messageOf<InputError>([&] { readCheckpoint(file.path(), input); }),
                HasSubstr("sums of energies"));
}

} // namespace
} // namespace quadrille::test
