// Inputs with AWH for tests/data/tetramer.top, what is known of its PMFs, and what `gmx awh` makes of a run.
#pragma once

#include "core/units.h"
#include "support/gromacs.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numbers>
#include <sstream>

namespace quadrille::test {

inline constexpr double thermalEnergy = boltzmann * 300;
inline const std::vector<double> fepLambdas{0, 0.2, 0.5, 0.8, 1};

/// Each word is a bias, and each of its letters a dimension: the first bond, the angle, the dihedral, or
/// lambda. Options that differ between releases of GROMACS are given.
inline std::string awhOn(const std::vector<std::string>& biases)
{
    const std::map<char, std::tuple<const char*, const char*, double, double, double, double>> coordinates{
        {'b', {"distance", "1 2", 0.2, 0.42, 10000, 0.02}},
        {'a', {"angle", "2 1 2 3", 80, 125, 400, 1}},
        {'d', {"dihedral", "1 2 2 3 3 4", -180, 180, 40, 5}}};
    std::string mdp = fmt::format(
        "dt = 0.004\nnsteps = 250\nnstenergy = 50\nnstlog = 1000\ncontinuation = yes\ntcoupl = berendsen\n"
        "tc-grps = System\ntau-t = 0.5\nnsttcouple = 10\nref-t = 300\nawh = yes\nawh-seed = 7\nawh-nstout = "
        "250\n"
        "awh-nstsample = 2\nawh-nsamples-update = 5\nawh-nbias = {}\n",
        biases.size());
    int pulled = 0;
    for (int bias = 1; const std::string& letters : biases) {
        mdp += fmt::format("awh{0}-ndim = {1}\nawh{0}-equilibrate-histogram = no\n", bias, letters.size());
        for (int dimension = 1; const char letter : letters) {
            const std::string name = fmt::format("awh{}-dim{}", bias, dimension++);
            if (letter == 'l') {
                mdp += fmt::format(
                    "{0}-coord-provider = fep-lambda\n{0}-end = 4\n{0}-diffusion = 0.5\nfree-energy = yes\n"
                    "fep-lambdas = 0 0.2 0.5 0.8 1\ninit-lambda-state = 1\ncalc-lambda-neighbors = "
                    "-1\nnstdhdl = 10\n"
                    "awh-nstsample = 10\nawh-potential = umbrella\n",
                    name);
                continue;
            }
            const auto [geometry, groups, start, end, forceConstant, diffusion] = coordinates.at(letter);
            mdp += fmt::format(
                "pull-coord{0}-type = external-potential\npull-coord{0}-potential-provider = awh\n"
                "pull-coord{0}-geometry = {2}\npull-coord{0}-groups = {3}\n{1}-coord-index = {0}\n{1}-start "
                "= {4}\n"
                "{1}-end = {5}\n{1}-force-constant = {6}\n{1}-diffusion = {7}\n",
                ++pulled, name, geometry, groups, start, end, forceConstant, diffusion);
        }
        ++bias;
    }
    if (pulled == 0) return mdp;
    return mdp + fmt::format("pull = yes\npull-ngroups = 4\npull-ncoords = {}\npull-group1-name = ONE\n"
                             "pull-group2-name = TWO\npull-group3-name = TRE\npull-group4-name = FOR\n",
                             pulled);
}

/// For tests/data/mixture.top, with states so close that lambda soon jumps.
inline std::string fadingChain()
{
    return awhOn({"l"}) +
           "define = -DNO_ONE_ATOM_SITE\ncouple-moltype = chain\ncouple-lambda1 = none\nsc-alpha = 0.5\n"
           "sc-coul = yes\nfep-lambdas = 0 0.02 0.04 0.06 0.08\ncoulombtype = pme\nDispCorr = EnerPres\n"
           "continuation = no\ndt = 0.001\nnsteps = 100\nawh-nstout = 100\nawh-nsamples-update = 2\n";
}

/// For a run of so many steps that samples the canonical ensemble, with outputs only at its ends.
inline std::string sampling(int stepCount)
{
    return fmt::format("integrator = sd\ntcoupl = no\ntau-t = 0.2\ncomm-mode = none\nnsteps = {0}\nnstenergy "
                       "= {0}\nnstlog = {0}\n"
                       "awh-nstout = {0}\nawh-nstsample = 10\nawh-nsamples-update = 10\n",
                       stepCount);
}

// In kT, up to a constant.
inline double pmfOfDihedral(double degrees)
{
    return 6 * (1 + std::cos(2 * degrees * std::numbers::pi / 180)) / thermalEnergy;
}

inline double pmfOfBond(double length, double lambda = 0)
{
    const double stretch = length - (0.3 + 0.06 * lambda);
    return 0.5 * (1000 + 3000 * lambda) * stretch * stretch / thermalEnergy - 2 * std::log(length);
}

inline double freeEnergyOfState(double lambda)
{
    const double rest = 0.3 + 0.06 * lambda, variance = thermalEnergy / (1000 + 3000 * lambda);
    return -std::log(std::sqrt(variance) * (rest * rest + variance));
}

using Rows = std::vector<std::vector<double>>;

inline Rows rowsOf(const std::filesystem::path& xvg)
{
    Rows rows;
    std::istringstream lines(readFile(xvg));
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        if (std::vector<double> row{std::istream_iterator<double>(words), {}}; !row.empty())
            rows.push_back(row);
    }
    return rows;
}

/// The rows of the last frame: the coordinates, the PMF and the bias in kT, the visits, the weights, the
/// target and the friction. `bias` is its number, if there are several.
inline Rows awhTable(const ScratchFolder& folder, const std::string& edr, double time,
                     const std::string& bias = "", const std::string& tpr = "topol.tpr")
{
    gmx(folder, {"awh", "-f", edr, "-s", tpr, "-more", "-kt", "-nobackup", "-o", "table"});
    return rowsOf(folder / fmt::format("table{}_t{:g}.xvg", bias, time));
}

/// The root mean square by which a column differs from what is `expected` of each row, up to a constant.
inline double scatterAbout(const Rows& rows, size_t column,
                           const std::function<double(const std::vector<double>&)>& expected)
{
    double sum = 0, squares = 0;
    for (const std::vector<double>& row : rows) {
        const double error = row.at(column) - expected(row);
        sum += error;
        squares += error * error;
    }
    const auto count = static_cast<double>(rows.size());
    return std::sqrt(squares / count - sum * sum / (count * count));
}

/// The tolerance is relative for numbers above 1. Rounding decides whether the faintest samples count towards
/// the friction, so one row in a thousand may differ.
inline void expectSameRows(const Rows& found, const Rows& expected, double tolerance)
{
    ASSERT_FALSE(expected.empty());
    ASSERT_EQ(found.size(), expected.size());
    const auto agree = [&](double one, double other) {
        return std::abs(one - other) <= tolerance * std::max(std::abs(other), 1.0);
    };
    std::vector<std::string> differences;
    for (size_t row = 0; row < found.size(); ++row)
        if (!std::ranges::equal(found[row], expected[row], agree))
            differences.push_back(fmt::format("{} for {}", found[row], expected[row]));
    EXPECT_THAT(differences, testing::SizeIs(testing::Le(found.size() / 1000)));
}

} // namespace quadrille::test
