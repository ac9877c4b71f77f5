// Seeds are small, so that few mutations are spent on coordinates.
#include "fileio/cpt.h"
#include "fileio/dump.h"
#include "fileio/tpr.h"
#include "fileio/trr.h"
#include "fileio/xtc.h"
#include "fuzz/old_files.h"
#include "fuzz/readers.h"
#include "support/gromacs.h"

#include <fmt/format.h>
#include <zip.h>

namespace quadrille::test {
namespace {

const std::string bath = "tc-grps = Water non-Water\ntau-t = 1 1\nref-t = 300 280\n";
const std::string piston = "ref-p = 1\ncompressibility = 4e-5\n";
const std::string decoupled =
    "free-energy = yes\ncouple-moltype = chain\ncouple-lambda1 = none\nsc-alpha = 0.5\n"
    "coul-lambdas = 0 1 1\nvdw-lambdas = 0 0.5 1\ninit-lambda-state = 1\nnstdhdl = 1\nseparate-dhdl-file = "
    "no\n";
const std::string biased =
    decoupled +
    "tcoupl = v-rescale\ntc-grps = System\ntau-t = 1\nref-t = 300\ncalc-lambda-neighbors = -1\n"
    "pull = yes\npull-ngroups = 2\npull-ncoords = 1\npull-group1-name = CAT\npull-group2-name = ANI\n"
    "pull-coord1-groups = 1 2\npull-coord1-geometry = angle-axis\npull-coord1-vec = 0 0 1\n"
    "pull-coord1-type = external-potential\npull-coord1-potential-provider = awh\nnstcalcenergy = 1\n"
    "awh = yes\nawh-potential = umbrella\nawh-seed = 1\nawh-nstout = 10\nawh-nstsample = 1\n"
    "awh-nsamples-update = 1\nawh1-ndim = 2\nawh1-dim1-end = 180\nawh1-dim1-force-constant = 0.2\n"
    "awh1-dim1-diffusion = 1\nawh1-dim2-coord-provider = fep-lambda\nawh1-dim2-end = 2\n"
    "awh1-dim2-diffusion = 1\n";
const std::string restrained =
    "define = -DANGLES\nverlet-buffer-tolerance = -1\ndisre = simple\ndisre-tau = 1\n"
    "orire = yes\norire-fitgrp = FIT\norire-tau = 1\n";
const std::string couplings[] = {"",
                                 bath + piston + "tcoupl = v-rescale\npcoupl = c-rescale\n",
                                 bath + piston + "tcoupl = nose-hoover\npcoupl = parrinello-rahman\n",
                                 decoupled,
                                 biased,
                                 bath + "integrator = md-vv\ntcoupl = nose-hoover\nconstraint-algorithm = "
                                        "shake\nfreezegrps = CAT\nfreezedim = Y Y Y\n"};

/// One or two of each of the mixture's molecules.
std::filesystem::path gromppSample(const ScratchFolder& folder, const std::string& mdp,
                                   const std::string& program = "gmx")
{
    std::string topology = readFile(dataFile("mixture.top"));
    const size_t first = topology.find("chain  4");
    topology.replace(first, topology.find("\n\n", first) - first,
                     "chain 2\nframe 1\ncation 1\nanion 1\nwater 2");
    writeFile(folder / "sample.top", topology);
    writeFile(folder / "water.itp", readFile(dataFile("water.itp")));

    constexpr size_t lineLength = 69;
    const std::string all = readFile(dataFile("mixture.gro"));
    const auto atoms = [&](size_t start, size_t count) {
        return all.substr(all.find("    7HEAD") + start * lineLength, count * lineLength);
    };
    writeFile(folder / "sample.gro",
              "A sample\n36\n" + atoms(0, 16) + atoms(32, 12) + atoms(68, 8) + atoms(670, 2));
    return grompp(folder, folder / "sample", {.mdp = mdp, .program = program});
}

/// What GROMACS writes in a few steps of the sample.
std::string outputOfGromacs(const std::string& file, const std::string& mdp,
                            const std::string& program = "gmx")
{
    const ScratchFolder folder;
    gromppSample(folder, "nsteps = 2\n" + mdp, program);
    runCommand(folder, {program, "mdrun", "-nt", "1", "-nb", "cpu"});
    return readFile(folder / file);
}

/// Atoms on a bent line.
Frame frameOf(int atomCount, double spacing)
{
    Frame frame{.box = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}};
    for (int atom = 0; atom < atomCount; ++atom)
        frame.positions.push_back(spacing * Vec3{1.0 * atom, 1.0 * (atom % 3), -1.0 * (atom % 5)});
    return frame;
}

/// Two frames in a triclinic box, as `gmx trjconv` writes them, and one as `gmx editconf` does.
std::vector<std::string> textsOfGromacs(const std::string& extension)
{
    const ScratchFolder folder;
    const std::string atoms = "3\n    1SOL     OW    1   0.126   1.624  -1.679  0.1227 -0.0580  0.0434\n"
                              "    1SOL    HW1    2   0.190   1.661  -1.747  0.8085  0.3191 -0.7791\n"
                              "    1SOL    HW2    3   0.177   1.568  -1.613 -0.9045 -2.6469  1.3180\n";
    writeFile(folder / "in.gro", "Water t= 1 step= 5\n" + atoms +
                                     "3 3 2 0 0 0 0 1.5 1.5\nWater t= 2 step= 10\n" + atoms +
                                     "3 3 2.1 0 0 0 0 1.5 1.5\n");
    gmx(folder, {"trjconv", "-f", "in.gro", "-s", "in.gro", "-o", "two" + extension}, "0\n");
    gmx(folder, {"editconf", "-f", "in.gro", "-box", "3", "-noc", "-o", "one" + extension});
    return {readFile(folder / ("two" + extension)), readFile(folder / ("one" + extension))};
}

} // namespace

std::vector<std::string> tprSeeds()
{
    const std::string groups = "energygrps = Water\ncomm-grps = Water non-Water\nfreezegrps = CAT\n"
                               "freezedim = Y N Y\ncompressed-x-grps = Water\nnstxout-compressed = 5\n"
                               "annealing = single periodic\nannealing-npoints = 2 2\n"
                               "annealing-time = 0 1 0 2\nannealing-temp = 300 310 280 290\n";
    const std::string unsupported = "coulombtype = PME\nmts = yes\n"
                                    "rotation = yes\nrot-group0 = FRM\nrot-k0 = 10\n"
                                    "IMD-group = Water\nelectric-field-y = 1 0 0 0\n";
    const std::string sheared = "pcoupl = parrinello-rahman\npcoupltype = anisotropic\nref-p = 1 1 1 0 9 0\n"
                                "compressibility = 4e-5 4e-5 4e-5 2e-5 2e-5 0\n";
    const std::string pulled =
        "pull = yes\npull-ngroups = 2\npull-ncoords = 2\npull-group1-name = CAT\npull-group2-name = ANI\n"
        "pull-group1-weights = 2\npull-coord1-groups = 1 2\npull-coord1-dim = Y N N\n"
        "pull-coord2-geometry = transformation\npull-coord2-expression = x1^2\npull-coord2-k = 10\n";
    const ScratchFolder folder;
    return {readFile(gromppSample(folder, pulled)),
            readFile(gromppSample(folder, couplings[1] + groups + "coulombtype = PME\nvdwtype = PME\n")),
            readFile(gromppSample(folder, couplings[2] + "vdw-modifier = force-switch\n", "gmx_d")),
            readFile(gromppSample(folder, couplings[5] + "comm-mode = angular\n")),
            readFile(gromppSample(folder, "coulombtype = PME\nmts = yes\n")),
            readFile(gromppSample(folder, unsupported)),
            readFile(gromppSample(folder, decoupled + "delta-lambda = 0.01\n")),
            readFile(gromppSample(folder, biased)),
            readFile(gromppSample(folder, sheared + "acc-grps = CAT Water\naccelerate = 1 0 0 0 2 0\n")),
            readFile(gromppSample(folder, "cos-acceleration = 0.1\n")),
            readFile(dataFile("argon-deform-2026.tpr")),
            readFile(grompp(folder, "beads", {.mdp = "integrator = steep\nrefcoord-scaling = com"})),
            readFile(grompp(folder, "argon",
                            {.mdp = "pbc = xy\nnwall = 2\nwall-atomtype = Ar Ar\nwall-density = 9 9\n"
                                    "coulombtype = Ewald\newald-geometry = 3dc\n"})),
            encode({83, OldTpr::Rare}),
            encode({83, OldTpr::Refused}),
            encode({90}),
            encode({100, OldTpr::Plain, /*isDouble=*/true}),
            encode({103, OldTpr::Rare}),
            encode({104, OldTpr::Refused}),
            encode({110}),
            encode({112}),
            readFile(grompp(folder, "polymer", {.mdp = restrained})),
            readFile(grompp(folder, "polymer", {.mdp = "define = -DTABLES\nverlet-buffer-tolerance = -1"})),
            readFile(dataFile("water-2019.tpr")),
            readFile(dataFile("mixture-2026.tpr"))};
}

std::span<const RunInput> checkpointedRuns()
{
    static const std::vector<RunInput> inputs = [] {
        const ScratchFolder folder;
        std::vector<RunInput> all;
        for (const std::string& coupling : couplings)
            all.push_back(readTpr(gromppSample(folder, coupling)));
        all.push_back(readTpr(grompp(folder, "polymer", {.mdp = restrained})));
        return all;
    }();
    return inputs;
}

std::vector<std::string> cptSeeds()
{
    std::vector<std::string> seeds;
    for (size_t n = 0; n < std::size(couplings); ++n) {
        seeds.push_back(outputOfGromacs("state.cpt", couplings[n], n == 0 ? "gmx_d" : "gmx"));
        const RunInput& input = checkpointedRuns()[n];
        Checkpoint checkpoint = readCheckpoint(MemoryFile(seeds.back()).path(), input);
        checkpoint.state.coupling.halfStepKinetic.resize(input.settings.thermostat.groups.size());
        seeds.push_back(encodeCheckpoint(checkpoint, input, "1"));
    }
    const RunInput& polymer = checkpointedRuns().back();
    Checkpoint averaged{.state = {polymer.start}};
    averaged.state.forces[distanceHistoryName].resize(1 + polymer.settings.distanceRestraints.averageCount(),
                                                      0.5);
    averaged.state.forces[orientationHistoryName].resize(
        1 + polymer.settings.orientationRestraints.averageCount(), 0.5);
    seeds.push_back(encodeCheckpoint(averaged, polymer, "1"));
    for (const int version : {7, 15, 20})
        seeds.push_back(agedCheckpoint(seeds[version == 7 ? 0 : 4], version));
    return seeds;
}

std::vector<std::string> trrSeeds()
{
    const ScratchFolder folder;
    TrrWriter(folder / "ours.trr").write(frameOf(1, 0));
    const std::string mdp = "nstxout = 2\nnstvout = 1\nnstfout = 2\n";
    return {readFile(folder / "ours.trr"), outputOfGromacs("traj.trr", mdp),
            outputOfGromacs("traj.trr", mdp, "gmx_d")};
}

std::vector<std::string> xtcSeeds()
{
    std::vector<std::string> seeds = {outputOfGromacs("traj_comp.xtc", "nstxout-compressed = 2\n")};
    const ScratchFolder folder;
    // Not compressed; with short steps; with over 64 bits a point; with over 24 bits a component.
    for (const Frame& frame : {frameOf(9, 1), frameOf(30, 0.01), frameOf(12, 1400), frameOf(12, 9000)}) {
        XtcWriter(folder / "ours.xtc", 1000).write(frame);
        seeds.push_back(readFile(folder / "ours.xtc"));
    }
    return seeds;
}

std::vector<std::string> xvgSeeds()
{
    std::string plain = "# r, phi, PMF, target\n@TYPE xy\n", more;
    for (const double distance : {0.25, 0.5, 0.75})
        for (const int angle : {90, 180, -90}) {
            plain += fmt::format("{} {} {:.4f} 1.000\n", distance, angle, distance * angle / 7);
            more += fmt::format("{}\t{}\t1.5e+00\t0.25 0.125 0.5 0.375 0.0625 2.75\r\n", distance, angle);
        }
    return {plain, more};
}

std::vector<std::string> tableSeeds()
{
    std::string plain = "# r, V, -V'\n@TYPE xy\n", withoutForces;
    for (int n = 0; n < 9; ++n) {
        plain += fmt::format("{} {:.6f} {:.6f}\n", n / 4.0, n * n / 16.0, -n / 2.0);
        withoutForces += fmt::format("{}\t{:e}\t0\r\n", n, std::max(0, (n - 1) * (7 - n)) / 3.0);
    }
    return {plain, withoutForces};
}

std::vector<std::string> groSeeds()
{
    std::vector<std::string> seeds = textsOfGromacs(".gro");
    seeds.emplace_back(
        "\r\n3\r\n    1SOL     OW    1   0.12600-101.62400   1.67900\r\n1 SOL HW1 2 0.19 1.66 1.74\r\n"
        "1SOL HW2 3 0.1 1.5 1.6 0.9 2.6 1.3\r\n3 3 3");
    return seeds;
}

std::vector<std::string> pdbSeeds()
{
    std::vector<std::string> seeds = textsOfGromacs(".pdb");
    const std::string model =
        "HETATM100000 OW SOL A 1 1.26 16.24 16.79\nATOM 2 H SOL 1 1.9 16.6 17.4 1.0 0.0 H\n"
        "ATOM      3  HW2 SOL     1    -101.770-115.680-116.130\nEND\n";
    seeds.push_back("CRYST1 30 30 30 60 60 90\n" + model + model);
    return seeds;
}

std::vector<std::string> g96Seeds()
{
    return textsOfGromacs(".g96");
}

std::vector<std::string> dumpSeeds()
{
    const AtomList list{.radius = 1.1,
                        .rowStarts = {0, 3, 4},
                        .jAtoms = {1, 2, 4, 3},
                        .shifts = {1, 1, 0, 2},
                        .interacting = {1, 2, 15, 1},
                        .excluded = {0, 1, 0, 0}};
    const Dump dump{.system = "0123456789abcdef",
                    .device = "CPU",
                    .backend = "host",
                    .box = frameOf(0, 0).box,
                    .cutoffs = {{{1, 0.1, 0.2}, {0.9, 0, 0.1}}},
                    .positions = std::vector<std::array<float, 3>>(5, {1, 2, 3}),
                    .lists = {.images = std::vector<Images>(5),
                              .shifts = {{-1, 0, 0}, {0, 0, 0}, {1, 0, 0}},
                              .iAtoms = {0, 1, 2, 3, 4, -1, -1, -1},
                              .outer = list,
                              .inner = list},
                    .forces = std::vector<std::array<float, 3>>(5),
                    .shiftForces = std::vector<Vec3>(3)};
    const ScratchFolder folder;
    const std::filesystem::path path = folder / "dump.npz";
    writeDump(path, dump);
    const std::string compressed = readFile(path);

    // As numpy.savez would write it, which lays the arrays open to mutation.
    zip_t* archive = zip_open(path.c_str(), 0, nullptr);
    for (int n = 0; n < zip_get_num_entries(archive, 0); ++n)
        zip_set_file_compression(archive, n, ZIP_CM_STORE, 0);
    zip_close(archive);
    return {compressed, readFile(path)};
}

} // namespace quadrille::test
