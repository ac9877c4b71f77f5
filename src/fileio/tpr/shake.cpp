// LINCS stands in for SHAKE, with as many terms and passes as shake-tol needs.
#include "core/errors.h"
#include "fileio/tpr/parts.h"

#include <numeric>
#include <random>

namespace quadrille::tpr {
namespace {

/// The factor by which each term of LINCS's series is smaller than the last, and a constraint where it is
/// greatest. It is the spectral radius of the coupling matrix, found by power iteration.
std::pair<double, int> slowestDecay(const RunInput& input, const InteractionList& list)
{
    const auto& [topology, settings, start] = input;
    std::minstd_rand random; // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must find the same
    std::vector<double> term(list.size());
    std::vector<Vec3> axes(list.size()), shifts;
    for (int n = 0; n < list.size(); ++n) {
        const int from = list.atomsOf(n)[0], to = list.atomsOf(n)[1];
        const Vec3 bond = start.box.minimumImage(start.positions[to] - start.positions[from]);
        const double mobility = topology.atoms[from].inverseMass() + topology.atoms[to].inverseMass();
        if (mobility * norm(bond) == 0) continue;
        axes[n] = 1 / (norm(bond) * std::sqrt(mobility)) * bond;
        term[n] = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
    }
    constexpr int rounds = 60;
    double decay = 0;
    for (int round = 0; round <= rounds; ++round) {
        decay = std::sqrt(std::inner_product(term.begin(), term.end(), term.begin(), 0.0));
        if (!(decay > 0) || round == rounds) break;
        shifts.assign(topology.atomCount(), {});
        for (int n = 0; n < list.size(); ++n)
            for (const auto& [end, sign] : {std::pair{0, -1}, {1, 1}}) {
                const int atom = list.atomsOf(n)[end];
                shifts[atom] += sign * term[n] * topology.atoms[atom].inverseMass() * axes[n];
            }
        for (int n = 0; n < list.size(); ++n)
            term[n] =
                (term[n] - dot(axes[n], shifts[list.atomsOf(n)[1]] - shifts[list.atomsOf(n)[0]])) / decay;
    }
    const auto greatest = std::ranges::max_element(term, {}, [](double value) { return std::abs(value); });
    return {decay, static_cast<int>(greatest - term.begin())};
}

} // namespace

void standInForShake(RunInput& input)
{
    RunSettings& settings = input.settings;
    const InteractionList& list = *input.topology.find(Interaction::Constraint);
    const auto [decay, worst] = slowestDecay(input, list);
    constexpr double slowest = 0.95;
    if (!(decay < slowest))
        throw UnsupportedError(
            "constraint-algorithm = SHAKE: LINCS takes its place, but can't solve constraints that are as "
            "tightly coupled as those at {}. Constrain fewer angles, as with constraints = all-bonds.",
            input.topology.describe(list.atomsOf(worst)[0]));
    // A step stretches a constraint by up to this share, and each pass is to leave this share of that.
    constexpr double stretch = 0.1, left = 0.02, rounding = 1e-7;
    const auto powerFor = [](double base, double goal) {
        return static_cast<int>(std::ceil(std::log(goal) / std::log(base)));
    };
    settings.lincsOrder = std::max(4, powerFor(std::max(decay, left), left));
    settings.lincsIterations =
        std::max(1, powerFor(left, std::max(settings.shakeTolerance, rounding) / stretch) - 1);
    input.topology.hasBondConstraints = false; // GROMACS reports "Constr. rmsd" only under LINCS.
}

} // namespace quadrille::tpr
