// Run inputs and checkpoints of GROMACS 4.6 to 2018.
#include "core/errors.h"
#include "fileio/cpt.h"
#include "fileio/tpr.h"
#include "fuzz/old_files.h"
#include "fuzz/readers.h"
#include "support/failures.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <sstream>

namespace quadrille::test {
namespace {

using testing::AllOf, testing::ElementsAre, testing::HasSubstr, testing::Not;

RunInput inputOf(const OldTpr& file)
{
    return readTpr(MemoryFile(encode(file)).path());
}

TEST(OldRunInputs, HaveTheOptionsAndInteractionsThatGromacsFinds)
{
    const ScratchFolder folder;
    for (int version = 83; version <= 115; ++version) {
        SCOPED_TRACE(version);
        writeFile(folder / "old.tpr", encode({version, OldTpr::Plain, /*isDouble=*/version % 2 == 0}));
        std::string listing;
        const RunInput ours = readTpr(folder / "old.tpr", {.parameters = &listing});
        if (version > 83 && version < 89) continue; // No layout has those numbers.

        const std::string dump = gmx(folder, {"dump", "-s", "old.tpr"}).out;
        std::istringstream lines(listing);
        size_t place = 0;
        for (std::string line; std::getline(lines, line);) {
            const auto isNewer = [&](const char* option) { return line.find(option) != std::string::npos; };
            if (std::ranges::any_of(std::array{"repartition", "pressure-tol", "ensemble-temp", "posres-com"},
                                    isNewer))
                continue;
            place = dump.find('\n' + line + '\n', place);
            ASSERT_NE(place++, std::string::npos) << line;
        }

        gmx(folder, {"convert-tpr", "-s", "old.tpr", "-o", "twin.tpr", "-extend", "0"});
        const RunInput twin = readTpr(folder / "twin.tpr");
        ASSERT_EQ(ours.topology.interactions.size(), twin.topology.interactions.size());
        for (const InteractionList& list : twin.topology.interactions) {
            const InteractionList* own = ours.topology.find(list.kind);
            ASSERT_NE(own, nullptr);
            EXPECT_EQ(own->atoms, list.atoms);
            EXPECT_THAT(own->parameterSets[0],
                        testing::Pointwise(testing::DoubleNear(1e-6), list.parameterSets[0]));
        }
        EXPECT_EQ(ours.settings.electricField[2].amplitude, twin.settings.electricField[2].amplitude);
    }
}

TEST(OldRunInputs, KeepTheMeaningOfWhatGromacsNowMisreads)
{
    const RunSettings settings = inputOf({83, OldTpr::Rare}).settings;
    const auto [amplitude, frequency, peakTime, width] = settings.electricField[2];
    EXPECT_THAT((std::array{amplitude, frequency, peakTime, width}), ElementsAre(0.5, 30, 1.5, 0.25));

    const PullSettings old = settings.pulling.value(), newer = inputOf({112}).settings.pulling.value();
    ASSERT_EQ(old.groups.size(), newer.groups.size());
    for (size_t n = 0; n < old.groups.size(); ++n)
        EXPECT_EQ(old.groups[n].atoms, newer.groups[n].atoms);
    const auto fieldsOf = [](const PullCoordinate& c) {
        return std::tuple(c.type, c.geometry, c.groups, c.axes, c.direction, c.start, c.rate,
                          c.forceConstant);
    };
    EXPECT_EQ(fieldsOf(old.coordinates.at(0)), fieldsOf(newer.coordinates.at(0)));

    EXPECT_THAT(inputOf({103, OldTpr::Rare}).settings.pulling.value().coordinates.at(0).groups,
                ElementsAre(1, 2, 2, 1));
}

TEST(OldRunInputs, AreRefusedForTheirRealCause)
{
    const auto refusalOf = [](int version) {
        return messageOf<UnsupportedError>([&] { inputOf({version, OldTpr::Refused}); });
    };
    for (int version = 83; version <= 115; ++version)
        EXPECT_THAT(refusalOf(version), AllOf(HasSubstr("cutoff-scheme = group"), HasSubstr("`gmx grompp`")))
            << version;
    EXPECT_THAT(refusalOf(83),
                AllOf(HasSubstr("implicit-solvent"), HasSubstr("adress"),
                      HasSubstr("pull-geometry = position"), HasSubstr("several terms in E-y")));
    EXPECT_THAT(refusalOf(100), AllOf(HasSubstr("swapcoords"), Not(HasSubstr("position"))));
    EXPECT_THAT(messageOf<InputError>([] { inputOf({82}); }), HasSubstr("`gmx convert-tpr -extend 0`"));
    EXPECT_THAT(messageOf<InputError>([] { inputOf({73}); }), HasSubstr("It has the group scheme"));
}

TEST(OldCheckpoints, HoldTheSameState)
{
    const ScratchFolder folder;
    const std::string bath = "tc-grps = System\ntau-t = 1\nref-t = 120\n";
    const RunInput input =
        readTpr(grompp(folder, "argon", {.mdp = bath + "nsteps = 2\ntcoupl = v-rescale\n"}));
    const RunInput plain = readTpr(grompp(folder, "argon", {.output = "plain.tpr"}));
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu"});
    const Checkpoint recent = readCheckpoint(folder / "state.cpt", input);
    const std::filesystem::path path = folder / "old.cpt";
    for (int version = 1; version < 22; ++version) {
        SCOPED_TRACE(version);
        writeFile(path, agedCheckpoint(readFile(folder / "state.cpt"), version));
        const Frame frame = readCheckpointFrame(path, input);
        EXPECT_EQ(frame.step, 2);
        EXPECT_EQ(frame.positions, recent.state.frame.positions);
        if (version < 6) {
            EXPECT_THAT(messageOf<InputError>([&] { readCheckpoint(path, input); }),
                        HasSubstr("`gmx grompp -t`"));
            continue;
        }
        EXPECT_THAT(gmx(folder, {"dump", "-cp", path}).err, Not(HasSubstr("corrupt")));
        const Checkpoint old = readCheckpoint(path, input);
        EXPECT_EQ(old.state.frame.velocities, recent.state.frame.velocities);
        EXPECT_EQ(old.state.coupling.heat, recent.state.coupling.heat);
        EXPECT_EQ(old.energies.whole.sums, recent.energies.whole.sums);
        EXPECT_EQ(old.outputs.size(), version >= 8 ? recent.outputs.size() : 0);
        EXPECT_THAT(messageOf<InputError>([&] { readCheckpoint(path, plain); }), HasSubstr("other coupling"));
    }
}

} // namespace
} // namespace quadrille::test
