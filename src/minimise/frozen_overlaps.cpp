#include "minimise/frozen_overlaps.h"

#include "nbnxm/reference/all_pairs.h"

#include <set>

namespace quadrille {
namespace {

/// A virtual site moves with its atoms, whatever group it is in.
bool isHeld(const Atom& atom)
{
    return atom.mass > 0 && atom.frozenAxes == allAxes;
}

bool isBetweenHeldAtoms(const Overlap& overlap, const Topology& topology)
{
    return isHeld(topology.atoms[overlap.first]) && isHeld(topology.atoms[overlap.second]);
}

} // namespace

bool isHarmless(const Overlap& overlap, const Topology& topology)
{
    constexpr double greatestForce = 1e8; // kJ/mol/nm; the sums hold dozens of these
    return isBetweenHeldAtoms(overlap, topology) && norm(overlap.force) < greatestForce;
}

void setAsideFrozenOverlaps(RunInput& input)
{
    Topology& topology = input.topology;
    if (std::ranges::none_of(topology.atoms, isHeld)) return;
    input.start.box.check(input.settings.nonbonded.cutoff());
    std::set<std::array<int, 2>> pairs;
    for (const Overlap& overlap : findOverlaps(input, input.start.box, input.start.positions)) {
        const auto [low, high] = std::minmax(overlap.first, overlap.second);
        const bool isExcluded = std::ranges::count(topology.exclusions.of(low), high) > 0; // a 1-4 pair
        const bool isPerturbed = topology.atoms[low].isPerturbed() || topology.atoms[high].isPerturbed();
        if (isBetweenHeldAtoms(overlap, topology) && !isPerturbed && !isHarmless(overlap, topology) &&
            !isExcluded && std::isfinite(overlap.energy))
            pairs.insert({low, high});
    }
    if (pairs.empty()) return;

    std::vector<std::array<int, 2>> excluded(pairs.begin(), pairs.end());
    input.settings.minimiser.frozenOverlaps = excluded;
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        for (const int other : topology.exclusions.of(atom))
            excluded.push_back({atom, other});
    topology.exclusions = Exclusions::fromPairs(topology.atomCount(), excluded);
}

PotentialEnergy energyOfFrozenOverlaps(const RunInput& input)
{
    const Topology& whole = input.topology;
    const auto groupCount = static_cast<int>(whole.energyGroups.size());
    const std::array<std::array<int, 2>, 1> both{{{0, 1}}};
    PotentialEnergy energy;
    energy.shortRange.resize(groupPairCount(groupCount));
    for (const auto& [first, second] : input.settings.minimiser.frozenOverlaps) {
        const Atom &a = whole.atoms[first], &b = whole.atoms[second];
        const LennardJonesTable& lj = whole.lennardJones;
        Topology pair;
        pair.atoms = {{.charge = a.charge, .type = 0}, {.charge = b.charge, .type = 1}};
        pair.lennardJones = {
            2, {lj(a.type, a.type), lj(a.type, b.type), lj(b.type, a.type), lj(b.type, b.type)}};
        pair.exclusions = Exclusions::fromPairs(2, {});
        const Frame frame{.box = input.start.box,
                          .positions = {input.start.positions[first], input.start.positions[second]}};
        const ReferenceSums with = sumAllPairs(pair, input.settings.nonbonded, frame);
        pair.exclusions = Exclusions::fromPairs(2, both);
        const ReferenceSums without = sumAllPairs(pair, input.settings.nonbonded, frame);

        const GroupPairEnergy lost{with.coulomb - without.coulomb, with.lennardJones - without.lennardJones};
        energy.addShortRange(lost);
        energy.virial += with.virial - without.virial;
        if (groupCount > 0)
            energy.shortRange[groupPairIndex(a.energyGroup, b.energyGroup, groupCount)] += lost;
    }
    return energy;
}

} // namespace quadrille
