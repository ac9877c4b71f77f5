#include "context/overlaps.h"

#include "nbnxm/potential/pair_model.h"

#include <functional>

namespace quadrille {
namespace {

constexpr double leastEnergy = 1e5; ///< kJ/mol
constexpr double boundless = std::numeric_limits<double>::infinity();

/// Calls `visit` once for each pair within `range`, and for some others.
void forNearPairs(const Box& box, std::span<const Vec3> positions, double range,
                  const std::function<void(int, int)>& visit)
{
    // Cells are cut along the box vectors, and are at least `range` thick.
    constexpr double mostAlongAnAxis = 1 << 20;
    const std::array normals{cross(box.b, box.c), cross(box.c, box.a), cross(box.a, box.b)};
    std::array<int, 3> counts{};
    for (int axis = 0; axis < 3; ++axis) {
        const double most = std::min(box.volume() / norm(normals[axis]) / range, mostAlongAnAxis);
        counts[axis] = most >= 3 ? static_cast<int>(most) : 1;
    }
    const auto cellOf = [&](int atom, std::array<int, 3> offset) {
        std::int64_t cell = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double fraction = dot(positions[atom], normals[axis]) / box.volume();
            const auto own = static_cast<int>((fraction - std::floor(fraction)) * counts[axis]);
            cell = cell * counts[axis] + (own + offset[axis] + counts[axis]) % counts[axis];
        }
        return cell;
    };

    std::vector<std::pair<std::int64_t, int>> byCell(positions.size());
    for (int atom = 0; atom < std::ssize(positions); ++atom)
        byCell[atom] = {cellOf(atom, {}), atom};
    std::ranges::sort(byCell);
    for (const auto& [own, atom] : byCell)
        for (int n = 0; n < 27; ++n) {
            const std::array offset{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
            if (!std::ranges::equal(offset, counts, [](int by, int count) { return by == 0 || count > 1; }))
                continue;
            const std::int64_t cell = cellOf(atom, offset);
            auto other = std::ranges::upper_bound(byCell, std::pair(cell, atom));
            for (; other != byCell.end() && other->first == cell; ++other)
                visit(atom, other->second);
        }
}

/// From the C12 of the states A and B.
double hardCoreOf(const std::array<double, 2>& c12, const RunSettings& settings)
{
    const double lambda = settings.lambdasAt(settings.firstStep)[LambdaKind::Vdw];
    if (!settings.alchemy || lambda * (1 - lambda) == 0 || (c12[0] > 0 && c12[1] > 0))
        return between(c12, lambda);
    const SoftCore& core = settings.alchemy->softCore;
    return (core.kind == SoftCoreKind::Beutler ? core.alpha : core.vdwScale) > 0 ? 0 : between(c12, lambda);
}

} // namespace

std::vector<Overlap> findOverlaps(const RunInput& input, const Box& box, std::span<const Vec3> positions)
{
    const Topology& topology = input.topology;
    const double cutoff = input.settings.nonbonded.vdwCutoff;
    std::vector<Overlap> overlaps;
    const auto consider = [&](int first, int second, std::array<double, 2> c12) {
        const Vec3 d = box.minimumImage(positions[second] - positions[first]);
        const double r2 = dot(d, d), energy = hardCoreOf(c12, input.settings) / std::pow(r2, 6);
        if (energy > leastEnergy) overlaps.push_back({first, second, energy, 12 * energy / r2 * d});
    };

    const LennardJonesTable& table = topology.lennardJones;
    const double greatestC12 = std::ranges::max(table.pairs, {}, &LennardJones::c12).c12;
    const double range =
        std::max<double>(std::min(std::pow(greatestC12 / leastEnergy, 1.0 / 12), cutoff), LEAST_DISTANCE);
    const auto coincideAsCharges = [&](int a, int b) {
        return norm(box.minimumImage(positions[b] - positions[a])) < LEAST_DISTANCE &&
               coulombFactor(input.settings.nonbonded) * topology.atoms[a].charge *
                       topology.atoms[b].charge !=
                   0;
    };
    forNearPairs(box, positions, range, [&](int a, int b) {
        if (std::ranges::count(topology.exclusions.of(a), b) > 0) return;
        if (coincideAsCharges(a, b)) return overlaps.push_back({a, b, boundless, {boundless, 0, 0}});
        const std::array one = topology.endsOf(topology.atoms[a]).type,
                         other = topology.endsOf(topology.atoms[b]).type;
        consider(a, b, {table(one[0], other[0]).c12, table(one[1], other[1]).c12});
    });
    for (const Interaction kind :
         {Interaction::Pair14, Interaction::ChargedPair14, Interaction::NonbondedPair}) {
        const InteractionList* list = topology.find(kind);
        for (int n = 0; list != nullptr && n < list->size(); ++n)
            consider(list->atomsOf(n)[0], list->atomsOf(n)[1],
                     {list->parametersOf(n)[1], list->parametersInB(n)[1]});
    }
    return overlaps;
}

Vec3 partingForce(const Overlap& overlap, const Topology& topology)
{
    constexpr double tilt = 1e-3;
    const Atom &first = topology.atoms[overlap.first], &second = topology.atoms[overlap.second];
    Vec3 tilted = overlap.force;
    for (int axis = 0; axis < 3; ++axis) {
        if (first.isFrozenAlong(axis) && second.isFrozenAlong(axis)) continue;
        if (overlap.force[axis] != 0) return overlap.force;
        tilted[axis] = tilt * norm(overlap.force);
    }
    return tilted;
}

} // namespace quadrille
