// Given the samples of a run of GROMACS, the writers must write what GROMACS wrote.
#include "core/errors.h"
#include "core/units.h"
#include "fileio/cpt.h"
#include "fileio/dhdl_blocks.h"
#include "fileio/dhdl_xvg.h"
#include "fileio/edr.h"
#include "fileio/tpr.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <iterator>
#include <sstream>

namespace quadrille::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string decoupling =
    "free-energy = yes\ncouple-moltype = cation\ncouple-lambda1 = none\n"
    "sc-alpha = 0.5\nsc-coul = yes\nnstcalcenergy = 2\nnstdhdl = 2\nnstenergy = 8\n"
    "tcoupl = v-rescale\ntc-grps = System\ntau-t = 1\nref-t = 298.15\n";
const std::string vectors = "coul-lambdas = 0 0.5 1 1 1\nvdw-lambdas = 0 0 0 0.5 1\n";
const std::string barostat = "pcoupl = c-rescale\nref-p = 20\ncompressibility = 4e-5\n";
const std::string inBlocks = "separate-dhdl-file = no\n";

class Dhdl : public testing::Test {
protected:
    RunInput inputWith(const std::string& mdp)
    {
        return readTpr(grompp(folder, "mixture", {.mdp = decoupling + mdp}));
    }

    /// Into ref.*
    RunInput runGromacs(const std::string& mdp, const std::vector<std::string>& flags = {})
    {
        RunInput input = inputWith(mdp);
        std::vector<std::string> words{"mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu"};
        words.insert(words.end(), flags.begin(), flags.end());
        gmx(folder, words);
        return input;
    }

    /// Without the comments.
    std::string textOf(const std::string& xvg)
    {
        const std::string text = readFile(folder / xvg);
        return text.substr(text.find("@    title"));
    }

    /// Those that would give the rows of ref.xvg. Whatever the file has no column for is 99.
    std::vector<Energies> samplesOfGromacs(const RunSettings& settings)
    {
        const DhdlTable table(settings);
        std::vector<Energies> samples;
        std::istringstream lines(textOf("ref.xvg"));
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with('@')) continue;
            std::istringstream row(line);
            Energies& energies = samples.emplace_back(
                Energies{.terms = {{"Potential", 99}, {"Total Energy", 99}}, .boxTerms = {{"Volume", 99}}});
            row >> energies.time;
            energies.step = std::lround(energies.time / settings.timeStep);
            LambdaEnergies& alchemy = energies.alchemy.emplace();
            alchemy.differences.assign(table.alchemy.states.size(), 99);
            for (const auto [quantity, index] : table.columns) {
                using enum DhdlTable::Quantity;
                double value = 0;
                row >> value;
                if (quantity == Difference) alchemy.differences[index] = value;
                if (quantity == Derivative) alchemy.derivatives[table.kinds[index]] = value;
                if (quantity == Energy)
                    energies.terms[table.alchemy.dhdl.energy == DhdlEnergy::Total ? 1 : 0].value = value;
                if (quantity == PressureVolume) energies.boxTerms[0].value = value * barPerPressureUnit / 20;
            }
        }
        return samples;
    }

    /// The words that `gmx dump` prints for the blocks of all frames.
    std::vector<std::string> dumpedBlocks(const std::string& edr)
    {
        std::istringstream lines(gmx(folder, {"dump", "-e", edr}).out);
        std::vector<std::string> words;
        bool isInBlock = false;
        for (std::string line; std::getline(lines, line);) {
            isInBlock = line.starts_with("Block") || (isInBlock && !line.empty());
            std::istringstream stream(isInBlock ? line : "");
            words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
        }
        return words;
    }

    void writeBlocks(const std::vector<Energies>& samples, const RunSettings& settings)
    {
        EdrWriter writer(folder / "ours.edr", settings, EnergyHistory::startingAt(0));
        for (const Energies& energies : samples)
            if (energies.step % settings.output.energies == 0 || energies.step == settings.lastStep())
                writer.write(energies);
            else
                writer.observe(energies);
    }

    void expectBlocksOfGromacs()
    {
        const std::vector<std::string> ours = dumpedBlocks("ours.edr"), theirs = dumpedBlocks("ref.edr");
        ASSERT_EQ(ours.size(), theirs.size());
        EXPECT_GT(ours.size(), 50U);
        for (size_t n = 0; n < ours.size(); ++n) {
            if (ours[n] == theirs[n]) continue;
            const double expected = std::stod(theirs[n]); // which has six digits
            ASSERT_NEAR(std::stod(ours[n]), expected, 2e-5 * std::abs(expected)) << "word " << n;
        }
    }

    ScratchFolder folder;
};

class DhdlLayouts : public Dhdl, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(
    Dhdl, DhdlLayouts,
    testing::Values(vectors + "init-lambda-state = 0\n",
                    vectors + barostat + "init-lambda-state = 3\ndhdl-print-energy = total\n",
                    vectors + "init-lambda-state = 2\ncalc-lambda-neighbors = -1\ndhdl-derivatives = no\n",
                    vectors + "init-lambda-state = 1\ndelta-lambda = 0.01\n",
                    "fep-lambdas = 0 0.3 1\ninit-lambda-state = 1\ncalc-lambda-neighbors = 0\n",
                    barostat + "init-lambda = 0.25\ndhdl-print-energy = potential\n",
                    barostat + "init-lambda = 0.25\nfep-lambdas = 0 0.3 1\n",
                    vectors + "init-lambda = 0.25\n", "init-lambda = 1\ndelta-lambda = -0.01\n"));

TEST_P(DhdlLayouts, AreGromacssInBothFiles)
{
    const RunSettings settings = runGromacs(GetParam()).settings;
    const std::vector<Energies> samples = samplesOfGromacs(settings);
    ASSERT_EQ(samples.size(), 11U);
    DhdlWriter writer(folder / "ours.xvg", settings);
    for (Energies energies : samples) {
        writer.observe(energies);
        ++energies.step;
        writer.observe(energies);
    }
    EXPECT_EQ(textOf("ours.xvg"), textOf("ref.xvg"));
    EXPECT_TRUE(hasDhdlColumnsOf(folder / "ref.xvg", settings));

    writeBlocks(samples, runGromacs(GetParam() + inBlocks).settings);
    expectBlocksOfGromacs();
}

/// GROMACS puts off a frame's only sample until the next, so the run starts where no frame has just one.
/// Release 2022 crashes if its histograms have several lambda vectors.
TEST_F(Dhdl, HistogramsAreGromacss)
{
    const std::string mdp = "fep-lambdas = 0 0.3 1\ninit-lambda-state = 1\ninit-step = 2\nnsteps = 14\n";
    const std::vector<Energies> samples = samplesOfGromacs(runGromacs(mdp).settings);
    writeBlocks(samples, runGromacs(mdp + inBlocks + "dh-hist-size = 500\ndh-hist-spacing = 2").settings);
    expectBlocksOfGromacs();
}

TEST_F(Dhdl, HistogramsPutWhatOverflowsInTheLastBin)
{
    const DhdlTable table(
        inputWith("init-lambda = 0\nfep-lambdas = 1\ndh-hist-size = 3\ndh-hist-spacing = 2\n" + inBlocks)
            .settings);
    const std::vector<float> samples{-3, 1e30F, -0.5, -4, 7};
    const std::vector<EnergyBlock> blocks = dhdlBlocks(table, {0, {{-3, 9, -0.5, -4, 7}, samples}}, 0.001);
    using Counts = std::vector<std::int32_t>;
    using Layout = std::vector<std::int64_t>;
    ASSERT_EQ(blocks.size(), 3U);
    EXPECT_THAT(blocks[1].arrays,
                ElementsAre(testing::_, Layout{2, 1, -2, -5, 0}, Counts{2, 1, 2}, Counts{1, 1, 3}));
    EXPECT_THAT(blocks[2].arrays, ElementsAre(testing::_, Layout{1, 0, -2, 0}, Counts{2, 1, 2}));
}

TEST_F(Dhdl, FileIsContinuedOnlyWithItsOwnColumns)
{
    runGromacs("init-lambda = 0.25\n");
    EXPECT_FALSE(hasDhdlColumnsOf(folder / "ref.xvg",
                                  inputWith("init-lambda = 0.25\ndhdl-print-energy = total").settings));
    runGromacs(vectors + "init-lambda-state = 1\n");
    EXPECT_FALSE(hasDhdlColumnsOf(folder / "ref.xvg", inputWith(vectors + "init-lambda-state = 2").settings));
}

TEST_F(Dhdl, SamplesThatWaitForAFrameAreInTheCheckpoint)
{
    const std::string mdp = vectors + "init-lambda-state = 1\nnsteps = 22\nnstlist = 5\n"
                                      "verlet-buffer-tolerance = -1\n";
    const std::vector<Energies> samples = samplesOfGromacs(runGromacs(mdp).settings);
    const RunInput input = runGromacs(mdp + inBlocks, {"-cpt", "0"});
    Checkpoint checkpoint = readCheckpoint(folder / "ref.cpt", input);
    for (const bool isOurs : {false, true}) {
        if (isOurs) {
            writeFile(folder / "ours.cpt", encodeCheckpoint(checkpoint, input, "1"));
            checkpoint = readCheckpoint(folder / "ours.cpt", input);
        }
        const auto& [firstTime, columns] = checkpoint.energies.dhdl;
        EXPECT_DOUBLE_EQ(firstTime, 0.018);
        ASSERT_EQ(columns.size(), 2U + 3U);
        const auto isSample = [&](size_t n) {
            return testing::FloatEq(static_cast<float>(samples[n].alchemy.value().differences[2]));
        };
        EXPECT_THAT(columns[4], ElementsAre(isSample(9), isSample(10)));
    }
}

TEST_F(Dhdl, CheckpointsOfOtherLambdasAreRefused)
{
    const auto expectRefusal = [&](const std::string& mdp, const std::string& words) {
        EXPECT_THAT([&] { readCheckpoint(folder / "ref.cpt", inputWith(mdp)); },
                    testing::ThrowsMessage<InputError>(HasSubstr(words)));
    };
    runGromacs(vectors + "init-lambda-state = 1\n");
    expectRefusal(vectors + "init-lambda-state = 2\n", "init-lambda-state = 1, but the run input has 2");
    expectRefusal("coul-lambdas = 0 0.4 1\ninit-lambda-state = 1\n", "Its lambdas are (0, 0, 0.5, 0,");
    expectRefusal("free-energy = no\n", "other methods");

    const RunInput growth = runGromacs("init-lambda = 0.1\ndelta-lambda = 0.01\n");
    EXPECT_EQ(readCheckpoint(folder / "ref.cpt", growth).state.frame.step, 20);
    expectRefusal("init-lambda = 0.1\n", "Its lambdas are (0.3,");
}

} // namespace
} // namespace quadrille::test
