// verify, dump and compare: each passes what is sound, and catches each fault that it looks for.
#include "cli/program.h"
#include "core/errors.h"
#include "diagnostics/listed_pairs.h"
#include "diagnostics/pair_dump.h"
#include "diagnostics/verification.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/reference/sampling.h"
#include "support/bad_driver.h"
#include "support/failures.h"
#include "systems/systems.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace quadrille::test {
namespace {

using testing::HasSubstr;

constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();

RunInput smallWater()
{
    return verificationSystems().front();
}

/// Has the driver change each array of `count` Values that is read from it.
template <typename Value>
void garble(BadDriver& driver, size_t count, const std::function<void(std::span<Value>)>& change)
{
    driver.garble = [=](std::span<std::byte> bytes) {
        if (bytes.size() == count * sizeof(Value)) change({reinterpret_cast<Value*>(bytes.data()), count});
    };
}

// verify

TEST(Verify, PassesTheCpuOnEveryBuiltInSystem)
{
    for (const RunInput& input : verificationSystems()) {
        const Verification system(input);
        for (const bool reproducible : {false, true}) {
            const Accuracy found = system.check(*makeHostDevice(2, reproducible));
            EXPECT_EQ(found.failure, "") << input.topology.title;
            EXPECT_GT(found.force.error, 0);
            EXPECT_GT(found.virial.error, 0);
        }
    }
}

using VerifyOnGpu = OnEveryBackend;
INSTANTIATE_TEST_SUITE_P(, VerifyOnGpu, testing::Values(Backend::OpenCL, Backend::Cuda),
                         OnEveryBackend::nameOf);

TEST_P(VerifyOnGpu, CatchesWrongOutputs)
{
    const Verification system(smallWater());
    BadDriver driver(device(), "no kernel");
    EXPECT_EQ(system.check(driver).failure, "");

    const auto withForces = [&](const std::function<void(std::span<Float4>)>& change) {
        garble(driver, system.topology().atoms.size(), change);
        return system.check(driver);
    };
    const Accuracy wrong = withForces([](std::span<Float4> forces) { forces[500].y += 5; });
    EXPECT_EQ(wrong.worstAtom, 500);
    EXPECT_THAT(wrong.failure, HasSubstr("The force on atom 501 (HW2 of SOL 167) is off by 5"));
    EXPECT_THAT(withForces([](std::span<Float4> forces) { forces[6].z = notANumber; }).failure,
                HasSubstr("The force on atom 7 (OW of SOL 3) is not a number."));
    EXPECT_THAT(withForces([](std::span<Float4> forces) { std::ranges::fill(forces, Float4{}); }).failure,
                HasSubstr("The force on atom"));

    for (const auto& [slot, words] : {std::pair<int, const char*>{ljEnergySlot, "The LJ energy is off"},
                                      {coulombEnergySlot, "The Coulomb energy is off"},
                                      {pairVirialSlot, "The virial is off"}}) {
        garble<Int64>(driver, totalIndex(shiftForceSlot, totalStripes),
                      [slot = slot](std::span<Int64> totals) {
                          for (int stripe = 0; stripe < totalStripes; ++stripe)
                              totals[totalIndex(slot, stripe)] += totals[totalIndex(slot, stripe)] / 100;
                      });
        EXPECT_THAT(system.check(driver).failure, testing::StartsWith(words));
    }
}

TEST_P(VerifyOnGpu, CatchesMissingPairsAndWrongMasks)
{
    const Verification system(smallWater());
    for (const char* kernel : {"findClusterPairs", "markExclusions", "writeMasks", "prunePairs", "pairForces",
                               "collectPairForces"}) {
        BadDriver driver(device(), kernel);
        EXPECT_THAT(system.check(driver).failure, HasSubstr("The force on atom")) << kernel;
    }
}

TEST_P(VerifyOnGpu, SamplesALargeSystemButSeesEveryNan)
{
    const Verification system(makeWater(4500));
    EXPECT_LE(system.forceSampleSize(), 1000);
    BadDriver driver(device(), "no kernel");
    const Accuracy sound = system.check(driver);
    EXPECT_EQ(sound.failure, "");
    EXPECT_GT(sound.coulomb.error, 0);

    const std::vector<int> sample = sampleAtoms(4500, 1000);
    int unsampled = 0;
    while (std::ranges::binary_search(sample, unsampled))
        ++unsampled;
    garble<Float4>(driver, 4500, [=](std::span<Float4> forces) { forces[unsampled].x = notANumber; });
    const Accuracy found = system.check(driver);
    EXPECT_FALSE(found.passed());
    EXPECT_EQ(found.worstAtom, unsampled);
}

// dump

using PairSet = std::multiset<std::tuple<int, int, bool>>;

PairSet pairsIn(const Dump& dump, const AtomList& list, double radius)
{
    PairSet pairs;
    forEachPair(dump, list, radius, [&](const ListedPair& p) { pairs.emplace(p.low, p.high, p.isExcluded); });
    return pairs;
}

/// Of a rectangular box.
PairSet allPairs(const Dump& dump, const Topology& topology, double radius)
{
    const Frame frame = dump.frame();
    PairSet pairs;
    for (int high = 0; high < topology.atomCount(); ++high)
        for (int low = 0; low < high; ++low)
            if (norm(frame.box.minimumImage(frame.positions[high] - frame.positions[low])) < radius)
                pairs.emplace(low, high, std::ranges::count(topology.exclusions.of(high), low) > 0);
    return pairs;
}

/// The quantities that differ, each with its count, and all the remarks.
struct Outcome {
    Outcome(const Dump& a, const Dump& b, double epsilon)
    {
        for (const Finding& finding : compareDumps(a, b, epsilon)) {
            if (finding.differingCount > 0)
                counts += fmt::format("{}{}: {}", counts.empty() ? "" : ", ", finding.quantity,
                                      finding.differingCount);
            for (const std::string& remark : finding.remarks)
                remarks += remark + "\n";
        }
    }

    std::string counts, remarks;
};

using Dumps = OnEveryBackend;
ON_EVERY_BACKEND(Dumps);

TEST_P(Dumps, HoldEveryPairOnceAndOutputsThatFitTogether)
{
    RunInput input = smallWater();
    input.start.positions[5] += 2 * input.start.box.a - input.start.box.c;
    const Dump dump = dumpStart(device(), input).dump;
    const PairSet expected = allPairs(dump, input.topology, dump.cutoff());
    EXPECT_TRUE(pairsIn(dump, dump.lists.outer, dump.cutoff()) == expected);
    EXPECT_TRUE(pairsIn(dump, dump.lists.inner, dump.cutoff()) == expected);
    EXPECT_LT(dump.lists.inner.jAtoms.size(), dump.lists.outer.jAtoms.size());
    EXPECT_GE(dump.lists.inner.radius, dump.cutoff());

    const auto [positions, shifts] = listedPositionsAndShifts(dump);
    Tensor sum;
    for (size_t atom = 0; atom < positions.size(); ++atom)
        sum += outer(positions[atom], {dump.forces[atom][0], dump.forces[atom][1], dump.forces[atom][2]});
    for (size_t shift = 0; shift < shifts.size(); ++shift)
        sum += outer(shifts[shift], dump.shiftForces[shift]);
    for (int row = 0; row < 3; ++row)
        EXPECT_LT(norm(dump.virial[row] + 0.5 * sum[row]), 1e-4 * norm(dump.virial[row]));

    EXPECT_EQ(Outcome(dump, dumpStart(*makeHostDevice(1), input).dump, 1e-3).counts, "");
}

TEST_P(Dumps, ReplayAReproducibleRunOfTheCpuBitForBit)
{
    const RunInput input = makeWater(fewestBuiltInAtoms);
    const Dump live = dumpStep(*makeHostDevice(1, true), input, 7).dump;
    const Dump replay = dumpReplay(*openTestDevice(GetParam(), 0, 0, true), input, live).dump;
    EXPECT_EQ(live.step, 7);
    EXPECT_NE(live.lists.images, replay.lists.images) << "no atom has left the brick since the search";
    const Outcome outcome(live, replay, 0);
    EXPECT_EQ(outcome.counts, "") << outcome.remarks;
}

TEST(Dump, ReplaysVirtualSitesAsTheyStandButOnlyOfItsOwnSystem)
{
    const std::unique_ptr<Device> host = makeHostDevice(1);
    RunInput input = makePolyCh2(fewestBuiltInAtoms);
    Dump dump = dumpStart(*host, input).dump;
    const auto site = std::ranges::find(input.topology.atoms, 0, &Atom::mass) - input.topology.atoms.begin();
    EXPECT_GT(norm(dump.frame().positions[site] - input.start.positions[site]), 0.01) << "it was not placed";

    dump.positions[site][0] += 0.01F;
    dump.box.c.z += 0.125;
    const Dump replay = dumpReplay(*host, input, dump).dump;
    EXPECT_EQ(replay.positions, dump.positions);
    EXPECT_EQ(replay.box, dump.box);
    EXPECT_NE(replay.forces[site], dump.forces[site]);

    EXPECT_THAT(messageOf<InputError>([&] { dumpReplay(*host, smallWater(), dump); }),
                HasSubstr("it has 1000 atoms"));
    input.topology.atoms[3].charge = 0.1;
    EXPECT_THAT(messageOf<InputError>([&] { dumpReplay(*host, input, dump); }), HasSubstr("another system"));
}

TEST(Dump, IsStillTakenWhenTheKernelFaults)
{
    RunInput input = smallWater();
    input.start.positions[3] = input.start.positions[0] + Vec3{1e-4, 0, 0};
    const TakenDump taken = dumpStart(*makeHostDevice(1), input);
    EXPECT_THAT(taken.fault, HasSubstr("OW of SOL"));
    EXPECT_TRUE(std::isnan(taken.dump.lennardJones));
    EXPECT_FALSE(taken.dump.lists.inner.jAtoms.empty());
}

// compare

class Compare : public testing::Test {
protected:
    /// Of the first j-atom that has a bit in these masks: its place in the list, and that bit.
    static std::pair<size_t, int> firstMarked(const std::vector<std::uint8_t>& masks)
    {
        const auto found = std::ranges::find_if(masks, [](int mask) { return mask != 0; });
        return {found - masks.begin(), std::countr_zero(*found)};
    }

    /// As the comparison names the pair at that place.
    [[nodiscard]] std::string nameOf(const AtomList& list, size_t place, int bit) const
    {
        const auto row =
            std::ranges::upper_bound(list.rowStarts, std::int64_t(place)) - list.rowStarts.begin() - 1;
        const int i = a.lists.iAtoms[row * a.lists.clusterSize + bit], j = list.jAtoms[place];
        return fmt::format("Atoms {} and {}, ", std::min(i, j) + 1, std::max(i, j) + 1);
    }

    const Dump a = dumpStart(*makeHostDevice(1), smallWater()).dump;
    Dump b = a;
};

TEST_F(Compare, FindsAFlippedBitInEachQuantityOnlyIfItMust)
{
    EXPECT_EQ(Outcome(a, b, 0).counts, "");
    const auto flip = [](auto& value) { *reinterpret_cast<unsigned char*>(&value) ^= 1; };
    flip(b.box.b.y);
    flip(b.positions[10][0]);
    flip(b.forces[20][1]);
    b.shiftForces[centralShift + 1].z += 0x1p-14;
    flip(b.lennardJones);
    flip(b.virial[2].x);
    const Outcome exact(a, b, 0);
    EXPECT_EQ(exact.counts, "box: 1, coordinates: 1, forces: 1, shift forces: 1, energies: 1, virial: 1");
    for (const char* name : {"Vector b:", "Atom 11:", "Atom 21:", "Shift (1, 0, 0):", "LJ:", "Row z:"})
        EXPECT_THAT(exact.remarks, HasSubstr(name));
    EXPECT_EQ(Outcome(a, b, 1e-6).counts, "");
}

TEST_F(Compare, ShowsTheWorstForcesFirstAndIsNotBlindedByAWildOne)
{
    for (int atom = 0; atom < 10; ++atom)
        b.forces[atom][0] += 10.0F * static_cast<float>(atom + 1);
    b.forces[99][2] = 1e30F;
    const Outcome outcome(a, b, 1e-3);
    EXPECT_EQ(outcome.counts, "forces: 11");
    EXPECT_THAT(outcome.remarks,
                testing::MatchesRegex("Atom 100:.*Atom 10:.*Atom 9:.*Atom 8:.*Atom 7:[^\n]*\n"));
}

TEST_F(Compare, CallsOutZerosAndNans)
{
    std::ranges::fill(b.forces, std::array<float, 3>{});
    EXPECT_EQ(Outcome(a, b, 1e-3).counts, "forces: 999");
    EXPECT_THAT(Outcome(a, b, 1e-3).remarks, testing::StartsWith("B is all zeros."));
    EXPECT_EQ(Outcome(b, b, 0).remarks, "A is all zeros.\nB is all zeros.\n");

    b = a;
    b.forces[41][1] = notANumber;
    b.coulomb = notANumber;
    EXPECT_THAT(Outcome(b, a, 1e-3).remarks,
                testing::StartsWith("A is NaN or infinite in 1 of 999.\nAtom 42:"));
    EXPECT_EQ(Outcome(b, b, 0).counts, "forces: 1, energies: 1");
}

TEST_F(Compare, NamesAMissingPair)
{
    const auto [place, bit] = firstMarked(b.lists.inner.interacting);
    b.lists.inner.interacting[place] ^= 1 << bit;
    EXPECT_EQ(Outcome(a, b, 1).counts, "inner list: 1");
    EXPECT_THAT(Outcome(a, b, 1).remarks, HasSubstr(nameOf(a.lists.inner, place, bit)));
    EXPECT_THAT(Outcome(a, b, 1).remarks, HasSubstr("A has it interact, B lacks the pair."));
    EXPECT_THAT(Outcome(b, a, 1).remarks, HasSubstr("Pairs that A lacks: 1. That B lacks: 0."));
}

TEST_F(Compare, NamesAWrongMaskAWrongShiftAndARepeat)
{
    AtomList& list = b.lists.outer;
    const auto [place, bit] = firstMarked(list.excluded);
    list.interacting[place] |= 1 << bit;
    EXPECT_THAT(Outcome(a, b, 0).remarks, HasSubstr("A masks it as excluded, B lists it 2 times."));
    list.excluded[place] ^= 1 << bit;
    EXPECT_EQ(Outcome(a, b, 0).counts, "outer list: 1");
    EXPECT_THAT(Outcome(a, b, 0).remarks, HasSubstr(nameOf(list, place, bit)));
    EXPECT_THAT(Outcome(a, b, 0).remarks, HasSubstr("A masks it as excluded, B has it interact."));
    list.shifts[place] = 0;
    EXPECT_THAT(Outcome(a, b, 0).remarks, HasSubstr("A masks it as excluded, B lacks the pair."));
}

TEST_F(Compare, FoldsShiftForces)
{
    const Vec3 force{64, -32, 16};
    b.shiftForces[centralShift] += force;
    b.shiftForces[centralShift + 1] += force;
    b.shiftForces[centralShift - 1] += force;
    EXPECT_EQ(Outcome(a, b, 0).counts, "");
}

TEST_F(Compare, ForgivesOnlyWhatRoundingAtTheCutoffExplains)
{
    // Two ions, whose force is dropped by the side that rounds their distance up.
    const auto outcomeAt = [](double distance, double epsilon) {
        RunInput input{.topology{.atoms{{1, 1}, {1, -1}},
                                 .lennardJones{1, {{}}},
                                 .exclusions = Exclusions::fromPairs(2, {})},
                       .start{.box{{3, 0, 0}, {0, 3, 0}, {0, 0, 3}},
                              .positions{{}, {distance, 0, 0}},
                              .velocities{{}, {}}}};
        input.settings.listAccuracy.driftTolerance = -1;
        const Dump with = dumpStart(*makeHostDevice(1), input).dump;
        Dump without = with;
        without.forces = {{}, {}};
        std::ranges::fill(without.lists.inner.interacting, 0);
        without.virial = {};
        return Outcome(with, without, epsilon).counts;
    };
    EXPECT_EQ(outcomeAt(1 - 1e-6, 1e-3), "");
    EXPECT_EQ(outcomeAt(1 - 1e-6, 0), "forces: 2, virial: 1");
    EXPECT_EQ(outcomeAt(1 - 1e-4, 1e-3), "forces: 2, virial: 1, inner list: 1");
}

TEST_F(Compare, TellsSystemsApart)
{
    b.system = "another";
    b.cutoffs[1].radius = 0.9;
    EXPECT_EQ(Outcome(a, b, 1).counts, "system: 1, cut-offs: 1");
    const Outcome unlike(a, dumpStart(*makeHostDevice(1), makePolyCh2(fewestBuiltInAtoms)).dump, 1);
    EXPECT_THAT(unlike.remarks, HasSubstr("A has 999 atoms and B has 1000"));
}

// The file

class DumpFile : public Compare {
protected:
    std::string refusalOf(const std::string& bytes)
    {
        writeFile(path, bytes);
        return messageOf<InputError>([&] { readDump(path); });
    }

    ScratchFolder folder;
    const std::filesystem::path path = folder / "un été.npz";
};

TEST_F(DumpFile, KeepsEveryBit)
{
    b.device = "Carte n° 1";
    writeDump(path, b);
    const Dump read = readDump(path);
    EXPECT_EQ(read.device, b.device);
    EXPECT_EQ(Outcome(read, b, 0).counts, "");
    writeDump(folder / "again", read);
    EXPECT_TRUE(readFile(folder / "again") == readFile(path));
}

TEST_F(DumpFile, IsRefusedIfCutOffOrCorrupt)
{
    writeDump(path, a);
    const std::string sound = readFile(path);
    EXPECT_THAT(refusalOf(""), HasSubstr("un été.npz: The file is empty."));
    EXPECT_THAT(refusalOf("integrator = md\n"), HasSubstr("`quadrille dump`"));
    for (const size_t size : {size_t{4}, sound.size() / 2, sound.size() - 1})
        EXPECT_THAT(refusalOf(sound.substr(0, size)), HasSubstr("cut off"));

    std::mt19937 random(1);
    for (int trial = 0; trial < 30; ++trial) {
        std::string bytes = sound;
        bytes[random() % bytes.size()] ^= 4;
        if (refusalOf(bytes) != nothingThrown) continue;
        writeDump(path, readDump(path)); // a few bytes, such as dates, mean nothing
        EXPECT_TRUE(readFile(path) == sound) << "trial " << trial;
    }
}

TEST_F(DumpFile, IsRefusedIfItsContentMakesNoSense)
{
    const auto expectRefusal = [&](const std::string& words) {
        writeDump(path, std::exchange(b, a));
        EXPECT_THAT(messageOf<InputError>([&] { readDump(path); }), HasSubstr(words));
    };
    b.lists.inner.jAtoms.back() = 999;
    expectRefusal("'inner_j_atoms' has an index that is out of range");
    b.lists.outer.shifts[0] = shiftCount;
    expectRefusal("'outer_shifts' has an index");
    b.lists.iAtoms[0] = -2;
    expectRefusal("'i_atoms' has an index");
    b.lists.outer.rowStarts[1] = -1;
    expectRefusal("'outer_row_starts' does not rise");
    b.lists.inner.excluded[0] = 0x80;
    expectRefusal("names a place without an i-atom");
    b.lists.shifts[0][0] = 9;
    expectRefusal("'shifts' is not its own negative");
    b.forces.pop_back();
    expectRefusal("'forces' has type '<f4' and shape (998, 3), but should have '<f4' and (999, 3)");
    b.positions[0][0] = notANumber;
    expectRefusal("'coordinates' is not all finite");
    b.box.a.x = 0;
    expectRefusal("The box");
}

// The commands

class Commands : public testing::Test {
protected:
    CommandResult run(const Words& words, const Words& variables = {"GMX_DISABLE_GPU_DETECTION=1"})
    {
        return runQuadrille(folder, words, variables + Words{"OMP_NUM_THREADS=1"});
    }

    void expectBadUse(const Words& words, const std::string& message)
    {
        const CommandResult result = run(Words{"compare"} + words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(message));
    }

    ScratchFolder folder;
};

TEST_F(Commands, VerifyPrintsATableAndFailsOnAFault)
{
    grompp(folder, "mixture");
    const CommandResult sound = run({"verify", "-s", "topol"});
    EXPECT_TRUE(succeeded(sound)) << sound.out;
    EXPECT_THAT(sound.out, testing::ContainsRegex(
                               "CPU, with -reprod\n.*at atom.*\n  topol.tpr .* PASS\n.*All 2 checks passed"));
    EXPECT_TRUE(refused(run({"verify", "-s", "absent.tpr"}), "absent.tpr"));

    const std::vector<GpuDescription> cpus = findOpenCLGpus(/*cpusInstead=*/true).gpus;
    if (cpus.empty() || cpus.front().version.find("PoCL") == std::string::npos)
        GTEST_SKIP() << "no PoCL to break";
    const CommandResult broken = run({"verify", "-s", "topol.tpr"},
                                     {"GMX_OCL_FORCE_CPU=1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1",
                                      "CUDA_VISIBLE_DEVICES=", "XDG_CACHE_HOME=" + folder.path().string(),
                                      "POCL_EXTRA_BUILD_FLAGS=-Dprobe=absent"});
    EXPECT_EQ(broken.status, 1);
    EXPECT_THAT(broken.out, HasSubstr("FAIL: it is non-functional"));
}

TEST_F(Commands, CompareExitsByWhatItFinds)
{
    grompp(folder, "water");
    ASSERT_TRUE(succeeded(run({"dump", "-reprod", "-step", "25", "-o", "a"})));
    ASSERT_TRUE(succeeded(run({"dump", "-reprod", "-coords", "a", "-o", "b", "-nt", "2", "-pin", "off"})));
    ASSERT_TRUE(succeeded(run({"dump"})));
    const CommandResult same = run({"compare", "a", "b", "-eps", "0"});
    EXPECT_TRUE(succeeded(same)) << same.out;
    EXPECT_THAT(same.out, HasSubstr("B: b, of step 25"));
    EXPECT_THAT(run({"compare", "a", "b"}).out, testing::EndsWith("The dumps agree to within 0.001.\n"));
    Dump rounded = readDump(folder / "b");
    rounded.lennardJones *= 1 + 1e-7;
    writeDump(folder / "rounded", rounded, 0);
    const CommandResult nearly = run({"compare", "a", "rounded"});
    EXPECT_TRUE(succeeded(nearly));
    EXPECT_THAT(nearly.out, HasSubstr("Yet some bits differ"));
    const CommandResult different = run({"compare", "-eps", "1e-5", "a", "dump.npz"});
    EXPECT_EQ(different.status, 1);
    EXPECT_THAT(different.out, HasSubstr("lacks the pair"));

    expectBadUse({"a", "topol.tpr"}, "topol.tpr: The file is a run input");
    expectBadUse({"absent", "a"}, "absent: The file can't be read");
    expectBadUse({"a"}, "needs two dumps");
    expectBadUse({"a", "b", "-eps", "-1"}, "can't be negative");
    expectBadUse({"a", "b", "-bogus"}, "Unknown flag");
}

TEST_F(Commands, DumpLosesNoFile)
{
    grompp(folder, "argon");
    EXPECT_TRUE(refused(run({"dump", "-o", "./topol.tpr"}), "names the run input"));
    EXPECT_TRUE(refused(run({"dump", "-s", "topol", "-o", "topol.tpr"}), "names the run input"));
    EXPECT_TRUE(refused(run({"dump", "-step", "1", "-coords", "dump.npz"}), "Give only one"));
    writeFile(folder / "dump.npz", "precious");
    const CommandResult full =
        runCommand(folder, {"sh", "-c", "ulimit -f 2; exec \"$0\" dump -nb cpu -nt 1", programPath()});
    EXPECT_TRUE(refused(full, "Can't write to dump.npz"));
    EXPECT_EQ(readFile(folder / "dump.npz"), "precious");
    EXPECT_TRUE(succeeded(run({"dump"})));
    EXPECT_EQ(readFile(folder / "#dump.npz.1#"), "precious");
}

TEST_F(Commands, NumPyOpensAndEditsADump)
{
    // A distribution's NumPy is for its own Python, which need not be the first on the PATH.
    const auto python = [&](const std::string& script) {
        return runCommand(folder, {"/usr/bin/python3", "-"}, script);
    };
    if (python("import numpy").status != 0) GTEST_SKIP() << "no NumPy";
    grompp(folder, "water");
    ASSERT_TRUE(succeeded(run({"dump"})));
    const CommandResult result = python(R"(
import numpy, zipfile
d = dict(numpy.load("dump.npz"))
print(d["quadrille_dump"], d["backend"], d["reprod"], d["forces"].shape, d["cutoffs"][:, 0].round(3))
numpy.savez("plain", **d, extra=[1])
numpy.savez("foreign", x=[1])
numpy.savez("newer", **{**d, "quadrille_dump": numpy.int32(2)})
numpy.savez("double", **{**d, "forces": d["forces"].astype(float)})
numpy.savez("huge", **{k: v for k, v in d.items() if k != "coordinates"})
with zipfile.ZipFile("huge.npz", "a") as z, z.open("coordinates.npy", "w") as f:
    numpy.lib.format.write_array_header_1_0(f, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 3)})
d["forces"][16, 2] = numpy.nan
numpy.savez_compressed("nan", **d)
)");
    ASSERT_TRUE(succeeded(result));
    EXPECT_EQ(result.out, "1 cpu False (648, 3) [0.8 0.8]\n");
    EXPECT_TRUE(succeeded(run({"compare", "dump.npz", "plain.npz", "-eps", "0"})));
    const CommandResult nan = run({"compare", "dump.npz", "nan.npz"});
    EXPECT_EQ(nan.status, 1);
    EXPECT_THAT(nan.out, HasSubstr("B is NaN or infinite in 1 of 648.\n  Atom 17:"));
    expectBadUse({"dump.npz", "foreign.npz"}, "not a dump");
    expectBadUse({"dump.npz", "newer.npz"}, "format version 2, which is newer");
    expectBadUse({"dump.npz", "double.npz"}, "'forces' has type '<f8'");
    expectBadUse({"dump.npz", "huge.npz"}, "has shape (1000000000000, 3), but 0 bytes");
}

} // namespace
} // namespace quadrille::test
