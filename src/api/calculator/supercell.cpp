#include "api/calculator/supercell.h"

#include "api/calculator/cell.h"
#include "ewald/force_error.h"

#include <bit>

namespace quadrille::api {
namespace {

using AtomPair = std::array<int, 2>;

/// The excluded pairs, and then those of each interaction.
std::vector<AtomPair> pairsOf(const Topology& topology)
{
    std::vector<AtomPair> pairs;
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        for (const int partner : topology.exclusions.of(atom))
            if (atom < partner) pairs.push_back({atom, partner});
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; n < list.size(); ++n)
            pairs.push_back({list.atomsOf(n)[0], list.atomsOf(n)[1]});
    return pairs;
}

} // namespace

Supercell::Supercell(std::span<const double, 9> box, int periodicAxes) : periodicAxes_(periodicAxes)
{
    for (int n = 0; n < 3 * periodicAxes; ++n)
        basis_[n / 3][n % 3] = box[n];
    reduceBasis(basis_);
    const auto [a, b, c] = basis_;
    const bool isSlab = periodicAxes == 2;
    dual_ = dualBasis({a, b, isSlab ? cross(a, b) : c});
    if (isSlab) dual_[2] = {};
    shortest_ = std::min({norm(a), norm(b), norm(isSlab ? a : c)});
}

void Supercell::hold(double cutoff, int atomsInCell)
{
    Vec3 least{1, 1, 1};
    for (int axis = 0; axis < periodicAxes_; ++axis)
        least[axis] = std::ceil(2 * cutoff / norm(basis_[axis]));
    requireFeasible(least, atomsInCell);
    copies_ = {static_cast<int>(least.x), static_cast<int>(least.y), static_cast<int>(least.z)};
    // The difference of two long vectors may still be short.
    while (Cell(box(), periodicAxes_).longestCutoff < cutoff) {
        const auto lengthOf = [&](int axis) { return copies_[axis] * norm(basis_[axis]); };
        ++copies_[std::min({0, 1, periodicAxes_ - 1},
                           [&](int a, int b) { return lengthOf(a) < lengthOf(b); })];
    }
}

void Supercell::setCopies(Copies copies, int atomsInCell)
{
    requireFeasible(asVector(copies), atomsInCell);
    copies_ = copies;
}

void Supercell::requireFeasible(Vec3 copies, int atomsInCell) const
{
    // If every axis is repeated, an atom has a good part of all the others within its cut-off.
    const bool isAllNear = std::min({copies.x, copies.y, copies[periodicAxes_ - 1]}) > 1;
    const double mostCopies = 5e4, mostAtoms = isAllNear ? 2e5 : 5e7, count = copies.x * copies.y * copies.z;
    if (count > 1 && (count > mostCopies || count * atomsInCell > mostAtoms))
        throw UnsupportedError(
            "box repeats after {:g} nm, and would need {:g} x {:g} x {:g} copies of its {} "
            "atoms, which is too many. Check its unit, or shorten the cut-off.",
            shortest_, copies.x, copies.y, copies.z, atomsInCell);
}

std::array<double, 9> Supercell::box() const
{
    const Vec3 n = asVector(copies_);
    return std::bit_cast<std::array<double, 9>>(Basis{n.x * basis_[0], n.y * basis_[1], n.z * basis_[2]});
}

Vec3 Supercell::vectorOf(Vec3 steps) const
{
    return steps.x * basis_[0] + steps.y * basis_[1] + steps.z * basis_[2];
}

Vec3 Supercell::stepsNear(Vec3 vector) const
{
    return {std::rint(dot(dual_[0], vector)), std::rint(dot(dual_[1], vector)),
            std::rint(dot(dual_[2], vector))};
}

/// In a reduced basis, a point of the lattice is the nearest if none of its 26 neighbours is nearer.
Vec3 Supercell::stepsNearest(Vec3 vector) const
{
    const auto distanceTo = [&](Vec3 steps) { return norm(vector - vectorOf(steps)); };
    Vec3 best = stepsNear(vector);
    for (double least = distanceTo(best); least > shortest_ / 2;) {
        const Vec3 centre = best;
        for (int n = 0; n < 27; ++n) {
            const Vec3 steps = centre + asVector({n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1});
            if (const double distance = distanceTo(steps); distance < least) {
                least = distance;
                best = steps;
            }
        }
        if (best == centre) break;
    }
    return best;
}

Vec3 Supercell::stepsOf(int copy) const
{
    return asVector({copy % copies_[0], copy / copies_[0] % copies_[1], copy / (copies_[0] * copies_[1])});
}

int Supercell::copyAt(Vec3 steps) const
{
    int copy = 0;
    for (int axis = 2; axis >= 0; --axis) {
        const int n = copies_[axis];
        copy = copy * n + static_cast<int>(steps[axis] - n * std::floor(steps[axis] / n));
    }
    return copy;
}

Vec3 Supercell::shiftOf(int copy) const
{
    return vectorOf(stepsOf(copy));
}

void Supercell::follow(std::span<Vec3> positions, std::span<const Vec3> last) const
{
    for (size_t atom = 0; atom < last.size(); ++atom)
        positions[atom] += vectorOf(stepsNear(last[atom] - positions[atom]));
}

std::vector<int> Supercell::hopsOf(const Topology& cell, std::span<const Vec3> positions) const
{
    std::vector<int> hops;
    for (const auto [i, j] : pairsOf(cell)) {
        // If two images are equally near, all terms of a pair must take the same one.
        const Vec3 steps = stepsNearest(positions[std::min(i, j)] - positions[std::max(i, j)]);
        hops.push_back(copyAt(i < j ? steps : -steps));
    }
    return hops;
}

Topology Supercell::repeat(const Topology& cell, std::span<const int> hops) const
{
    const int size = cell.atomCount();
    Topology whole{.lennardJones = cell.lennardJones};
    for (int copy = 0; copy < count(); ++copy)
        whole.atoms.insert(whole.atoms.end(), cell.atoms.begin(), cell.atoms.end());

    const std::vector<AtomPair> pairs = pairsOf(cell);
    size_t next = 0;
    const auto repeatNext = [&](size_t pairCount) {
        std::vector<AtomPair> repeated;
        for (int copy = 0; copy < count(); ++copy)
            for (size_t n = next; n < next + pairCount; ++n)
                repeated.push_back({copy * size + pairs[n][0],
                                    copyAt(stepsOf(copy) + stepsOf(hops[n])) * size + pairs[n][1]});
        next += pairCount;
        return repeated;
    };
    whole.exclusions =
        Exclusions::fromPairs(whole.atomCount(), repeatNext(cell.exclusions.partners.size() / 2));
    for (const InteractionList& list : cell.interactions) {
        InteractionList repeated{.kind = list.kind, .parameterSets = list.parameterSets};
        for (const auto [i, j] : repeatNext(list.size())) {
            repeated.atoms.insert(repeated.atoms.end(), {i, j});
            repeated.parameterSet.push_back(list.parameterSet[repeated.parameterSet.size() % list.size()]);
        }
        whole.interactions.push_back(std::move(repeated));
    }
    return whole;
}

} // namespace quadrille::api
