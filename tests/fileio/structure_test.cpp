// Reading and writing .gro, .pdb and .g96 files.
#include "core/errors.h"
#include "fileio/structure_file.h"
#include "fileio/tpr.h"
#include "fuzz/readers.h"
#include "support/failures.h"
#include "support/gromacs.h"

#include <boost/algorithm/string/replace.hpp>
#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using boost::replace_all_copy, boost::replace_first_copy, boost::replace_last_copy;
using enum StructureFormat;
using testing::HasSubstr;

std::vector<Frame> framesIn(const std::string& text, StructureFormat format, int atomCount = atomsInTextSeeds,
                            std::int64_t firstStep = 0)
{
    const MemoryFile file(text);
    StructureReader reader(file.path(), format, atomCount, firstStep);
    std::vector<Frame> frames;
    while (std::optional<Frame> frame = reader.next())
        frames.push_back(std::move(*frame));
    return frames;
}

std::string complaintAbout(const std::string& text, StructureFormat format, int atomCount = atomsInTextSeeds)
{
    return messageOf<InputError>([&] { framesIn(text, format, atomCount); });
}

bool isSameFrame(const Frame& one, const Frame& other)
{
    return one.step == other.step && one.time == other.time && one.box == other.box &&
           one.positions == other.positions;
}

/// Two frames of GROMACS's in each format.
const std::vector<std::pair<StructureFormat, std::string>>& samples()
{
    static const std::vector<std::pair<StructureFormat, std::string>> all = {
        {Gro, groSeeds().front()}, {Pdb, pdbSeeds().front()}, {G96, g96Seeds().front()}};
    return all;
}

const std::string& sampleOf(StructureFormat format)
{
    return samples()[static_cast<size_t>(format)].second;
}

TEST(Structures, GiveStepsTimesTriclinicBoxesAndPositions)
{
    for (const auto& [format, text] : samples()) {
        SCOPED_TRACE(text);
        const std::vector<Frame> frames = framesIn(text, format);
        ASSERT_EQ(frames.size(), 2U);
        EXPECT_EQ(frames[1].step, 10);
        EXPECT_EQ(frames[1].time, 2);
        EXPECT_LT(norm(frames[1].positions[2] - Vec3{0.177, 1.568, -1.613}), 1e-6);
        EXPECT_LT(norm(frames[1].box.b - Vec3{0, 3, 0}), 1e-6);
        EXPECT_LT(norm(frames[1].box.c - Vec3{1.5, 1.5, 2.1}), format == Pdb ? 5e-4 : 1e-6); // 0.01 degrees
    }
}

TEST(Structures, AreTheSameHoweverTheyWereSaved)
{
    for (const auto& [format, text] : samples()) {
        std::string squeezed = text;
        for (int halving = 0; halving < 4; ++halving)
            boost::replace_all(squeezed, "  ", " ");
        for (const std::string& variant :
             {replace_all_copy(text, "\n", "\r\n"), replace_all_copy(text, "\n", "\r"), "\xef\xbb\xbf" + text,
              text.substr(0, text.size() - 1), replace_all_copy(text, "\n", " \t\n"),
              "\n \n" + text + "\n\n\x1a", replace_all_copy(text, "\n", "\n\n"),
              replace_all_copy(text, "\n", "\n "), replace_all_copy(text, "\n ", "\n"), squeezed,
              replace_all_copy(squeezed, " ", "\t"),
              replace_all_copy(text, "Water", "\\\x05\x1c\xaa\xfc\x7f"),
              replace_all_copy(text, "Water",
                               "Gr\xf6\xdf"
                               "e \xc3\x85 dt=7")})
            EXPECT_TRUE(std::ranges::equal(framesIn(variant, format), framesIn(text, format), isSameFrame))
                << variant;
    }
}

TEST(Structures, WithoutStepsAreNumberedAsGromacsDoes)
{
    const std::string atom = "1\n    1SOL     OW    1   0.12600-101.62400   1.67900\n3 3 3\n";
    const std::vector<Frame> frames =
        framesIn("\n" + atom + "7\n" + atom + "By VMD, t= 0.5, x\n" + atom, Gro, 1, 40);
    ASSERT_EQ(frames.size(), 3U);
    EXPECT_EQ(frames[0].positions[0], (Vec3{0.126, -101.624, 1.679}));
    EXPECT_EQ(frames[1].step, 41);
    EXPECT_EQ(frames[1].time, 41);
    EXPECT_EQ(frames[2].step, 42);
    EXPECT_EQ(frames[2].time, 0.5);
}

TEST(Structures, ShareTheOnlyCellOfAPdbFile)
{
    const std::vector<Frame> frames = framesIn(pdbSeeds().back(), Pdb);
    ASSERT_EQ(frames.size(), 2U);
    EXPECT_LT(norm(frames[1].box.c - Vec3{1.5, 1.5, 3 / std::sqrt(2)}), 1e-12);
    EXPECT_LT(norm(frames[1].positions[0] - Vec3{0.126, 1.624, 1.679}), 1e-12);
    EXPECT_LT(norm(frames[1].positions[2] - Vec3{-10.177, -11.568, -11.613}), 1e-12);
    const std::string& two = sampleOf(Pdb);
    EXPECT_THAT(complaintAbout(two + replace_all_copy(two, "CRYST1", "REMARK"), Pdb),
                HasSubstr("lacks a CRYST1"));
}

TEST(Structures, ThatAreAmbiguousAreRefusedWithTheLineAndTheCause)
{
    const std::string &gro = sampleOf(Gro), &pdb = sampleOf(Pdb), &g96 = sampleOf(G96);
    const size_t cell = pdb.find("CRYST1");
    const std::tuple<StructureFormat, std::string, std::string> cases[] = {
        {Gro, replace_last_copy(gro, "1.661", "1,661"), "Line 10 should give atom 2 of 3"},
        {Gro, replace_first_copy(gro, "  1.661", "    nan"), "Line 4 should give atom 2 of 3"},
        {Gro, replace_first_copy(gro, "   0.190", ""), "Line 4 should give atom 2 of 3"},
        {Gro, "Another title\n" + gro, "Line 2 should give the number of atoms"},
        {Gro, replace_first_copy(gro, " 3\n", " 4\n"),
         "A frame has 4 atoms, but the run input has 3 (line 2)"},
        {Gro, gro.substr(0, gro.rfind("   3.00000   3.00000")), "ends at line 11, before the box"},
        {Gro, replace_first_copy(gro, "3.00000", "0.00000"), "Line 6 gives no box"},
        {Gro, std::string("\xff\xfeW\0a\0", 6), "UTF-16"},
        {Pdb, replace_all_copy(pdb, "CRYST1", "REMARK"), "line 10 has no box: it lacks a CRYST1 record"},
        {Pdb, pdb.substr(0, cell) + "CRYST1 1 1 1 90 90 90" + pdb.substr(pdb.find('\n', cell)),
         "Line 4 gives no box"},
        {Pdb, "CRYST1 30 30 30 20 20 90\n" + pdb, "Line 1 gives angles that no box can have"},
        {Pdb, replace_first_copy(pdb, "ENDMDL", ""), "Line 14 starts another frame"},
        {Pdb, replace_first_copy(pdb, "ATOM", "REMARK"), "A frame has 2 atoms"},
        {Pdb, replace_first_copy(pdb, "16.240", "******"), "Line 6 should give an atom's x, y and z"},
        {G96, replace_first_copy(g96, "BOX", "GENBOX"), "has no box: it lacks a BOX block"},
        {G96, replace_first_copy(g96, "END\nVELOCITY", "VELOCITY"),
         "Line 11 should give an atom's x, y and z"},
        {G96, replace_first_copy(g96, "END\n", ""), "Line 3 starts a block, but no END"},
        {G96, gro, "Line 1 should name a block"}};
    for (const auto& [format, text, words] : cases)
        EXPECT_THAT(complaintAbout(text, format), HasSubstr(words));
}

/// A .gro file has no mark at its end, so a triclinic box that is cut after three numbers passes for another.
TEST(Structures, ThatAreCutOffGiveNoWrongNumber)
{
    for (const auto& [format, sample] : samples()) {
        const std::string text = format == Gro ? groSeeds()[1] + groSeeds()[1] : sample;
        const std::vector<Frame> whole = framesIn(text, format);
        for (size_t size = 0; size < text.size(); ++size) {
            std::vector<Frame> frames;
            messageOf<InputError>([&, format = format] { frames = framesIn(text.substr(0, size), format); });
            EXPECT_TRUE(std::ranges::equal(frames, std::span(whole).first(frames.size()), isSameFrame))
                << text.substr(0, size);
        }
    }
}

TEST(Structures, AreWrittenAsGromacsWritesThem)
{
    for (const char* system : {"water", "mixture"}) {
        const ScratchFolder folder;
        const RunInput input = readTpr(grompp(folder, system, {.mdp = "nsteps = 0\ncontinuation = yes"}));
        for (const std::string extension : {".pdb", ".g96"}) {
            gmx(folder, {"editconf", "-f", "topol.tpr", "-o", "theirs" + extension});
            writeStructure(folder / ("ours" + extension), input.topology, input.start);
            // GROMACS gives the same structure for either file.
            for (const std::string name : {"theirs", "ours"})
                gmx(folder, {"editconf", "-f", name + extension, "-o", name + ".gro"});
            EXPECT_EQ(readFile(folder / "ours.gro"), readFile(folder / "theirs.gro")) << system << extension;
        }
        EXPECT_EQ(readFile(folder / "ours.g96"), readFile(folder / "theirs.g96"));
    }
}

TEST(Structures, OfOverAHundredThousandAtomsKeepTheirColumns)
{
    constexpr int atomCount = 100001;
    const Topology topology{.atoms = std::vector<Atom>(atomCount),
                            .labels = std::vector<AtomLabel>(atomCount, {0, 1, 1234567}),
                            .names = {"ATOMNAME", "RESIDUE"}};
    Frame frame{.box = {{2, 0, 0}, {0, 3, 0}, {0, 0, 4}},
                .positions = std::vector<Vec3>(atomCount, {1, -2, 3})};
    frame.positions.back() = {-123.5, -45.5, 6};
    const ScratchFolder folder;
    for (const char* name : {"many.gro", "many.PDB", "many.g96"}) {
        writeStructure(folder / name, topology, frame);
        const Frame read =
            StructureReader(folder / name, structureFormatOf(name).value(), atomCount).next().value();
        EXPECT_LT(norm(read.positions.back() - frame.positions.back()), 1e-12) << name;
        EXPECT_LT(norm(read.box.heights() - frame.box.heights()), 1e-12) << name;
    }
}

} // namespace
} // namespace quadrille::test
