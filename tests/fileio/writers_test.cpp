// What the writers write is read back by GROMACS's own tools.
#include "core/errors.h"
#include "fileio/backup.h"
#include "fileio/cpt.h"
#include "fileio/edr.h"
#include "fileio/gro.h"
#include "fileio/tpr.h"
#include "fileio/trajectory_reader.h"
#include "fileio/trr.h"
#include "fileio/xtc.h"
#include "support/gromacs.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <sstream>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;

class Writers : public testing::Test {
protected:
    ScratchFolder folder;

    /// The vectors that `gmx dump` prints under one name, such as "x" or "box", from all frames.
    std::vector<Vec3> dumped(const std::string& file, const std::string& name)
    {
        std::vector<Vec3> vectors;
        std::istringstream lines(
            runCommand(folder, {"env", "GMX_PRINT_LONGFORMAT=1", "gmx", "dump", "-f", file}).out);
        for (std::string line; std::getline(lines, line);) {
            if (line.find(" " + name + "[") == std::string::npos) continue;
            Vec3& v = vectors.emplace_back();
            char comma = 0;
            std::istringstream(line.substr(line.find('{') + 1)) >> v.x >> comma >> v.y >> comma >> v.z;
        }
        return vectors;
    }

    /// The positions of all frames, as we read them.
    std::vector<Vec3> readBack(const std::string& file, int atomCount)
    {
        std::vector<Vec3> all;
        TrajectoryReader reader(folder / file, atomCount);
        while (const std::optional<Frame> frame = reader.next())
            all.insert(all.end(), frame->positions.begin(), frame->positions.end());
        return all;
    }

    /// How many seeded cuts and flipped bits `read` accepts. It must throw InputError for the others.
    int acceptedDamage(const std::string& file, const std::function<void()>& read)
    {
        const std::string good = readFile(folder / file);
        std::mt19937 random(5);
        int accepted = 0;
        for (int trial = 0; trial < 600; ++trial) {
            std::string bad = good;
            const size_t place = random() % (trial % 4 < 2 ? std::min<size_t>(bad.size(), 200) : bad.size());
            if (trial % 2 == 0)
                bad.resize(place);
            else
                bad[place] = static_cast<char>(bad[place] ^ (1 << random() % 8));
            writeFile(folder / file, bad);
            try {
                read();
                ++accepted;
            } catch (const InputError& error) {
                EXPECT_NE(std::string(error.what()).find(file), std::string::npos);
            }
        }
        return accepted;
    }
};

/// Allows `absolute`, and the rounding of single precision.
void expectClose(const std::vector<Vec3>& found, const std::vector<Vec3>& expected, double absolute = 0)
{
    ASSERT_EQ(found.size(), expected.size());
    for (size_t n = 0; n < found.size(); ++n)
        for (int axis = 0; axis < 3; ++axis)
            ASSERT_NEAR(found[n][axis], expected[n][axis], absolute + 3e-7 * std::abs(expected[n][axis]))
                << n;
}

void expectIn(const std::string& text, const std::string& words)
{
    EXPECT_NE(text.find(words), std::string::npos) << text;
}

template <typename Action>
std::string outputErrorOf(Action action)
{
    try {
        action();
    } catch (const OutputError& error) {
        return error.what();
    }
    return "no error";
}

TEST_F(Writers, TrrHoldsWhicheverVectorsArePresent)
{
    const Frame start = readTpr(grompp(folder, "mixture")).start;
    const Box& box = start.box;
    const std::vector<Vec3> forces(start.velocities.rbegin(), start.velocities.rend());
    TrrWriter writer(folder / "out.trr");
    writer.write({.step = 10, .time = 0.5, .box = box, .positions = start.positions, .forces = forces});
    writer.write({.step = 20, .time = 1.5, .box = box, .velocities = start.velocities});

    expectClose(dumped("out.trr", "x"), start.positions);
    expectClose(dumped("out.trr", "v"), start.velocities);
    expectClose(dumped("out.trr", "f"), forces);
    expectClose(dumped("out.trr", "box"), {box.a, box.b, box.c, box.a, box.b, box.c});
    expectIn(gmx(folder, {"dump", "-f", "out.trr"}).out, "step=        20  time=1.5");
    expectIn(gmx(folder, {"check", "-f", "out.trr"}).err, "Step             2    1");
}

TEST_F(Writers, XtcKeepsEveryPositionToItsPrecision)
{
    std::mt19937 random(3);
    const auto uniform = [&](double width) {
        const auto next = [&] { return width * (random() / 4294967296.0 - 0.5); };
        return Vec3{next(), next(), next()};
    };
    // Each frame is a set of random walks, of another length, step and spread. The widest spreads need more
    // than 64 bits a point, and more than 24 bits a component.
    for (const int atomCount : {1, 9, 10, 333}) {
        const double precision = atomCount == 10 ? 100 : 1000;
        XtcWriter writer(folder / "out.xtc", precision);
        std::vector<Vec3> all;
        for (const double spread : {0.0, 3.0, 9000.0, 90000.0})
            for (const double step : {0.0, 0.01, 0.2, 3.0, 400.0})
                for (const int length : {1, 3, 40}) {
                    Frame frame;
                    for (int atom = 0; atom < atomCount; ++atom)
                        frame.positions.push_back(
                            atom % length == 0 ? uniform(spread) : frame.positions.back() + uniform(step));
                    writer.write(frame);
                    all.insert(all.end(), frame.positions.begin(), frame.positions.end());
                }
        SCOPED_TRACE(atomCount);
        expectClose(dumped("out.xtc", "x"), all, 0.5 / precision);
        expectClose(readBack("out.xtc", atomCount), all, 0.5 / precision);
    }
}

TEST_F(Writers, XtcIsAboutAsSmallAsGromacsMakesIt)
{
    for (const std::string system : {"argon", "water", "mixture"}) {
        Frame frame = readTpr(grompp(folder, system)).start;
        frame.step = 7;
        frame.time = 2.5;
        XtcWriter(folder / "ours.xtc", 1000).write(frame);
        gmx(folder, {"trjconv", "-f", "ours.xtc", "-o", "theirs.xtc"});
        EXPECT_LE(fs::file_size(folder / "ours.xtc"), 1.02 * fs::file_size(folder / "theirs.xtc")) << system;
        expectClose(dumped("theirs.xtc", "x"), frame.positions, 0.0005);
        expectClose(dumped("ours.xtc", "box"), {frame.box.a, frame.box.b, frame.box.c});
        expectIn(gmx(folder, {"dump", "-f", "ours.xtc"}).out, "step=         7  time=2.5");
    }
}

TEST_F(Writers, TrajectoriesOfGromacsAreReadOrRefused)
{
    const int atomCount =
        readTpr(grompp(folder, "mixture", {.mdp = "nstxout = 10\nnstvout = 5\nnstxout-compressed = 10\n"}))
            .topology.atomCount();
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu"});
    for (const char* file : {"traj.trr", "traj_comp.xtc"}) {
        EXPECT_EQ(std::ssize(readBack(file, atomCount)), 3 * atomCount);
        expectClose(readBack(file, atomCount), dumped(file, "x"));
        // Neither format has a checksum, so only the half that are cuts can be sure to show.
        EXPECT_LT(acceptedDamage(file, [&] { readBack(file, atomCount); }), 300);
    }
}

TEST_F(Writers, CheckpointsShowAnyDamage)
{
    RunInput input = readTpr(grompp(folder, "argon"));
    gmx(folder, {"mdrun", "-nt", "1", "-nb", "cpu"});
    Checkpoint theirs = readCheckpoint(folder / "state.cpt", input);
    theirs.state.forces = {{"a bias", {0.1, -2}}, {"nothing yet", {}}};
    writeFile(folder / "ours.cpt", encodeCheckpoint(theirs, input, "1"));
    EXPECT_EQ(readCheckpoint(folder / "ours.cpt", input).state.forces, theirs.state.forces);
    EXPECT_EQ(readCheckpoint(folder / "ours.cpt", input).state.frame.velocities,
              theirs.state.frame.velocities);

    RunInput heavier = input;
    heavier.topology.atoms[7].mass *= 2;
    EXPECT_THROW(readCheckpoint(folder / "ours.cpt", heavier), InputError);
    EXPECT_EQ(acceptedDamage("ours.cpt", [&] { readCheckpoint(folder / "ours.cpt", input); }), 0);
    EXPECT_LT(acceptedDamage("state.cpt", [&] { readCheckpoint(folder / "state.cpt", input); }), 300);
}

TEST_F(Writers, XtcRefusesAPositionThatItCannotHold)
{
    for (const double far : {1e6, std::nan("")}) {
        Frame frame{.positions = std::vector<Vec3>(12)};
        frame.positions[4].y = far;
        expectIn(outputErrorOf([&] { XtcWriter(folder / "out.xtc", 1000).write(frame); }), "atom 5");
    }
}

TEST_F(Writers, EdrGivesGmxEnergyEveryStepsStatistics)
{
    EdrWriter writer(folder / "out.edr", {.timeStep = 0.5, .firstStep = 100, .energyInterval = 2},
                     EnergyHistory::startingAt(100));
    std::vector<double> samples, written;
    for (int step = 100; step <= 140; ++step) {
        const double value = step % 2 == 1 ? 1e6 : step * step % 17; // odd steps must not count
        const Energies energies{.step = step,
                                .time = 0.5 * step,
                                .terms = {{"LJ (SR)", value}, {"Pressure", 4, "bar"}},
                                .virial = outer({1, 2, 3}, {1, 10, 100}),
                                .pressure = outer({4, 5, 6}, {1, 10, 100}),
                                .groupTemperatures = {{"T-System", 300, "K"}}};
        if (step % 2 == 0) samples.push_back(value);
        if (step % 10 == 0) written.push_back(value);
        step % 10 == 0 ? writer.write(energies) : writer.observe(energies);
    }
    EXPECT_EQ(energyTerm(folder, "out.edr", "LJ (SR)"), written);
    EXPECT_EQ(energyTerm(folder, "out.edr", "Vir-YZ"), std::vector<double>(5, 200));
    EXPECT_EQ(energyTerm(folder, "out.edr", "Pres-ZX"), std::vector<double>(5, 6));
    EXPECT_EQ(energyTerm(folder, "out.edr", "T-System"), std::vector<double>(5, 300));
    expectIn(gmx(folder, {"check", "-e", "out.edr"}).err, "Found 5 frames with a timestep of 5 ps");

    double mean = 0, meanSquare = 0;
    for (const double sample : samples) {
        mean += sample / 21;
        meanSquare += sample * sample / 21;
    }
    const std::string report = gmx(folder, {"energy", "-f", "out.edr"}, "1\n\n").out;
    expectIn(report, "Statistics over 41 steps");
    expectIn(report, "over 21 points");
    double average = 0, deviation = 0;
    std::string errorEstimate;
    std::istringstream(report.substr(report.rfind("LJ (SR)") + 7)) >> average >> errorEstimate >> deviation;
    EXPECT_NEAR(average, mean, 1e-4);
    EXPECT_NEAR(deviation, std::sqrt(meanSquare - mean * mean), 1e-4);
}

TEST_F(Writers, GroIsWhatGromacsWritesWithMoleculesMadeWhole)
{
    for (const std::string system : {"water", "mixture"}) {
        RunInput input = readTpr(grompp(folder, system));
        gmx(folder, {"editconf", "-f", "topol.tpr", "-o", "theirs.gro"});
        const std::string expected = readFile(folder / "theirs.gro");

        std::mt19937 random(4);
        const Box& box = input.start.box;
        for (int atom = 0; atom < input.topology.atomCount(); ++atom) {
            const std::span<const int> partners = input.topology.exclusions.of(atom);
            if (partners.empty() || partners[0] > atom) continue; // a molecule's first atom stays
            for (const Vec3 vector : {box.a, box.b, box.c})
                input.start.positions[atom] += (random() % 5 - 2.0) * vector;
        }
        const auto written = [&] {
            writeGro(folder / "ours.gro", input.topology, input.start);
            return readFile(folder / "ours.gro");
        };
        EXPECT_EQ(written(), expected);
        input.topology.periodicMolecules = true;
        EXPECT_NE(written(), expected);
    }
}

TEST_F(Writers, GroKeepsItsColumns)
{
    constexpr int atomCount = 100001;
    const Topology topology{.title = "Many",
                            .atoms = std::vector<Atom>(atomCount),
                            .labels = std::vector<AtomLabel>(atomCount, {0, 1, 1234567}),
                            .names = {"ATOMNAME", "RESIDUE"}};
    writeGro(
        folder / "out.gro", topology,
        {.box = {{2, 0, 0}, {0, 3, 0}, {0, 0, 4}}, .positions = std::vector<Vec3>(atomCount, {1, -2, 3})});
    const std::string text = readFile(folder / "out.gro");
    EXPECT_EQ(std::ranges::count(text, '\n'), atomCount + 3);
    EXPECT_TRUE(text.starts_with("Many\n100001\n"));
    EXPECT_TRUE(text.ends_with("34567RESIDATOMN    0   1.000  -2.000   3.000\n"
                               "34567RESIDATOMN    1   1.000  -2.000   3.000\n"
                               "   2.00000   3.00000   4.00000\n"));
}

TEST_F(Writers, ReportAFailedWriteByTheFilesName)
{
    const Frame frame{.positions = {{1, 2, 3}}};
    for (const fs::path& path : {fs::path("/dev/full"), folder / "absent" / "out"}) {
        expectIn(outputErrorOf([&] { TrrWriter(path).write(frame); }), path);
        expectIn(outputErrorOf([&] { XtcWriter(path, 1000).write(frame); }), path);
        expectIn(outputErrorOf([&] { EdrWriter(path, {}, {}).write({}); }), path);
        expectIn(outputErrorOf([&] { writeGro(path, {.atoms = {Atom{}}}, frame); }), path);
    }
}

TEST_F(Writers, BackUpEarlierOutputsUpToTheLimit)
{
    const std::vector<fs::path> outputs = {folder / "new.edr", folder / "md.log", "/dev/null", "/dev/null"};
    for (const std::string number : {"1", "2"}) {
        writeFile(folder / "md.log", number);
        const std::vector<Backup> backups = backUp(outputs, 2);
        ASSERT_EQ(backups.size(), 1U);
        EXPECT_EQ(backups[0].renamed, folder / ("#md.log." + number + "#"));
        EXPECT_EQ(readFile(backups[0].renamed), number);
        EXPECT_FALSE(fs::exists(folder / "md.log"));
    }
    writeFile(folder / "md.log", "3");
    expectIn(outputErrorOf([&] { checkOutputs(outputs, 2); }), "md.log already has 2 backups");
    EXPECT_TRUE(backUp(outputs, -1).empty());
    EXPECT_EQ(readFile(folder / "md.log"), "3");
}

TEST_F(Writers, TouchNoOutputIfAnyCannotBeWritten)
{
    writeFile(folder / "md.log", "earlier");
    for (const fs::path& bad : {folder / "absent" / "md.edr", folder / "md.log" / "md.edr", folder.path(),
                                folder / "." / "md.log", fs::path()}) {
        expectIn(outputErrorOf([&] {
                     backUp(std::vector{folder / "md.log", bad}, 99);
                 }),
                 bad.empty() ? "''" : bad.string());
        EXPECT_EQ(readFile(folder / "md.log"), "earlier");
    }
}

} // namespace
} // namespace quadrille::test
