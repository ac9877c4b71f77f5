// The listing of a run input's options, against that of `gmx dump`.
#include "fileio/tpr.h"
#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <sstream>

namespace quadrille::test {
namespace {

using Lines = std::vector<std::string>;

Lines linesOf(const std::string& text)
{
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

std::string listingOf(const std::filesystem::path& path)
{
    std::string listing;
    readTpr(path, {.parameters = &listing});
    return listing;
}

TEST(InputDigests, TellInputsApartButNotRunsOfGrompp)
{
    const ScratchFolder folder;
    const auto digestWith = [&](const std::string& mdp) {
        std::string digest;
        readTpr(grompp(folder, "argon", {.mdp = mdp}), {.digest = &digest});
        return digest;
    };
    const std::string plain = digestWith("");
    EXPECT_EQ(digestWith(""), plain);
    for (const char* mdp : {"dt = 0.001000000001\n", "ld-seed = 2\n", "gen-vel = yes\n"})
        EXPECT_NE(digestWith(mdp), plain) << mdp;
}

/// Releases before 2026 list fewer options, those of a barostat that is off, and the restraints' centres in
/// another form.
TEST(InputParameters, AreGromacssLineForLine)
{
    const std::string baths = "tc-grps = Water non-Water\ntau-t = 0.5 1\nref-t = 300 280\n";
    const std::string inputs[] = {
        "",
        "integrator = steep\nemtol = 123\nemstep = 0.02\nepsilon-r = 2\nuserint3 = 7\nuserreal2 = 0.25\n",
        baths + "integrator = sd\nld-seed = 123456789012\ninit-step = 70\ntinit = 2.5\nlincs-warnangle = 45\n"
                "coulombtype = PME\nvdwtype = PME\nfourier-nx = 20\nfourier-ny = 24\nfourier-nz = 28\n",
        baths +
            "tcoupl = nose-hoover\npcoupl = parrinello-rahman\npcoupltype = semiisotropic\nref-p = 1 2\n"
            "compressibility = 4e-5 3e-5\nDispCorr = EnerPres\nenergygrps = Water CAT\nfreezegrps = CAT\n"
            "freezedim = Y N Y\nannealing = no periodic\nannealing-npoints = 0 3\nannealing-time = 0 1 2\n"
            "annealing-temp = 280 290.5 280\nrefcoord-scaling = all\n",
        "coulombtype = PME\nmts = yes\nmts-level2-forces = longrange-nonbonded pull\ncomm-mode = angular\n",
        baths + "free-energy = yes\ninit-lambda = 0.25\ndelta-lambda = 1e-4\nsc-function = gapsys\n",
        baths + "free-energy = yes\ninit-lambda-state = 1\ncoul-lambdas = 0 0.125 1\nvdw-lambdas = 0 0 1\n"
                "sc-alpha = 0.5\nseparate-dhdl-file = no\ndhdl-print-energy = total\n",
        "pull = yes\npull-ngroups = 3\npull-ncoords = 2\npull-group1-name = CAT\npull-group2-name = ANI\n"
        "pull-group3-name = HEAD\npull-group3-pbcatom = 2\npull-pbc-ref-prev-step-com = "
        "yes\npull-group1-weights = 0.5\n"
        "pull-coord1-groups = 1 2\npull-coord1-dim = Y N N\npull-coord1-k = 10\npull-coord1-start = yes\n"
        "pull-coord2-groups = 0 3\npull-coord2-geometry = direction-periodic\npull-coord2-vec = 0 1 1\n"
        "pull-coord2-origin = 1 2 3\npull-coord2-type = flat-bottom\npull-fout-average = yes\n"};
    for (const std::string& mdp : inputs) {
        SCOPED_TRACE(mdp);
        const ScratchFolder folder;
        Lines ours = linesOf(listingOf(grompp(folder, "mixture", {.mdp = mdp})));
        // GROMACS 2022 fails later on, at one of the mixture's interactions.
        std::string dump = runCommand(folder, {"gmx", "dump", "-s", "topol.tpr"}).out;
        if (const size_t place = dump.find("   pcoupltype");
            place != std::string::npos &&
            dump.find("pcoupl                         = No") != std::string::npos)
            dump.erase(place, dump.find("   refcoord-scaling") - place);
        const size_t start = dump.find("   integrator");
        Lines theirs = linesOf(dump.substr(start, dump.find("header:") - start));
        ASSERT_GT(theirs.size(), 140U);
        for (const char* newer :
             {"mass-repartition", "pressure-tolerance", "ensemble-temperature", "posres-com"})
            if (dump.find("fast-multipole-method") == std::string::npos)
                for (Lines* lines : {&ours, &theirs})
                    std::erase_if(*lines, [&](const std::string& line) {
                        return line.find(newer) != std::string::npos;
                    });
        EXPECT_THAT(ours, testing::ContainerEq(theirs));
    }
}

TEST(InputParameters, OfOldAndNewFilesHaveTheNewestOptions)
{
    for (const char* name : {"water-2019.tpr", "mixture-2026.tpr"})
        EXPECT_THAT(linesOf(listingOf(dataFile(name))),
                    testing::IsSupersetOf({"   mts                            = false",
                                           "   mass-repartition-factor        = 1"}))
            << name;
    EXPECT_THAT(linesOf(listingOf(dataFile("water-2019.tpr"))),
                testing::IsSupersetOf({"   verlet-buffer-pressure-tolerance = -1",
                                       "   ensemble-temperature-setting   = not available"}));
}

} // namespace
} // namespace quadrille::test
