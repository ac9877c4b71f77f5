#include "context/suspects.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

namespace quadrille {
namespace {

/// The others in the interactions of the chosen kinds that the atom is in.
std::set<int> partnersOf(int atom, const Topology& topology, bool (*isChosen)(Interaction))
{
    std::set<int> partners;
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; isChosen(list.kind) && n < list.size(); ++n)
            if (const std::span<const int> atoms = list.atomsOf(n); std::ranges::count(atoms, atom) > 0)
                partners.insert(atoms.begin(), atoms.end());
    partners.erase(atom);
    return partners;
}

double distanceBetween(int first, int second, const Frame& frame)
{
    return norm(frame.box.minimumImage(frame.positions[second] - frame.positions[first]));
}

/// In nm. A liquid has no shorter hydrogen bond, and no pair that repels by more than 200 kJ/mol.
double overlapDistance(const LennardJones& lj)
{
    return std::max(0.15, std::pow(std::abs(lj.c12) / 200, 1.0 / 12));
}

/// Of the pairs that push or pull each other, 1-4 pairs among them.
std::optional<std::string> describeWorstOverlap(const std::set<int>& group, const Topology& topology,
                                                const Frame& frame)
{
    double leastRatio = 1;
    std::optional<std::string> worst;
    for (const int own : group) {
        const Atom a = topology.atItsStrongest(topology.atoms[own]);
        const std::set<int> paired = partnersOf(own, topology, isPair);
        for (int other = 0; other < topology.atomCount(); ++other) {
            const double distance = distanceBetween(own, other, frame);
            if (distance > 1 || other == own) continue;
            const Atom b = topology.atItsStrongest(topology.atoms[other]);
            const LennardJones& lj = topology.lennardJones(a.type, b.type);
            const bool interacts = (lj.c6 != 0 || lj.c12 != 0 || a.charge * b.charge != 0) &&
                                   std::ranges::count(topology.exclusions.of(own), other) == 0;
            const double ratio = distance / overlapDistance(lj);
            if (ratio >= leastRatio || !(interacts || paired.contains(other))) continue;
            leastRatio = ratio;
            worst = fmt::format("There is an overlap: {} and {} are {:.3f} nm apart.", topology.describe(own),
                                topology.describe(other), distance);
        }
    }
    return worst;
}

std::optional<std::string> describeWorstBond(const std::set<int>& group, const Topology& topology,
                                             const Frame& frame)
{
    double worstStrain = 0.1;
    std::optional<std::string> worst;
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; atomsIn(list.kind) == 2 && traitsOf(list.kind).spring && n < list.size(); ++n) {
            const double rest = traitsOf(list.kind).spring(list.parametersOf(n)).restLength;
            const std::span<const int> ends = list.atomsOf(n);
            if (rest <= 0 || !(group.contains(ends[0]) || group.contains(ends[1]))) continue;
            const double length = distanceBetween(ends[0], ends[1], frame);
            if (std::abs(length / rest - 1) <= worstStrain) continue;
            worstStrain = std::abs(length / rest - 1);
            worst = fmt::format("The bond between {} and {} is {:.3f} nm long, instead of {:.3f}.",
                                topology.describe(ends[0]), topology.describe(ends[1]), length, rest);
        }
    return worst;
}

} // namespace

int atomWithLongest(std::span<const Vec3> vectors)
{
    const auto size = [](Vec3 v) { return std::isnan(norm(v)) ? HUGE_VAL : norm(v); };
    return static_cast<int>(std::ranges::max_element(vectors, {}, size) - vectors.begin());
}

std::vector<std::string> describeSurroundings(const Topology& topology, const Frame& frame, int atom)
{
    std::vector<std::string> sentences, names;
    std::set<int> group = partnersOf(atom, topology, isConstraint);
    names.reserve(group.size());
    for (const int partner : group)
        names.push_back(topology.describe(partner));
    if (!names.empty())
        sentences.push_back(fmt::format("It is constrained to {}.", fmt::join(names, " and ")));

    // A site hands its force to the atoms that it is built from.
    group.merge(partnersOf(atom, topology, isVirtualSite));
    group.insert(atom);
    for (const auto describe : {describeWorstOverlap, describeWorstBond})
        if (const std::optional<std::string> sentence = describe(group, topology, frame))
            sentences.push_back(*sentence);
    return sentences;
}

} // namespace quadrille
