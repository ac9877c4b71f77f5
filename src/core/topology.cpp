#include "core/topology.h"

#include <fmt/format.h>

#include <algorithm>

namespace quadrille {

Exclusions Exclusions::fromPairs(int atomCount, std::span<const std::array<int, 2>> pairs)
{
    std::vector<std::array<int, 2>> bothWays;
    for (const auto [a, b] : pairs)
        if (a != b) bothWays.insert(bothWays.end(), {{a, b}, {b, a}});
    std::ranges::sort(bothWays);
    bothWays.erase(std::unique(bothWays.begin(), bothWays.end()), bothWays.end());

    Exclusions exclusions;
    auto next = bothWays.begin();
    for (int atom = 0; atom < atomCount; ++atom) {
        for (; next != bothWays.end() && (*next)[0] == atom; ++next)
            exclusions.partners.push_back((*next)[1]);
        exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
    }
    return exclusions;
}

double Topology::mass() const
{
    double sum = omitted.mass;
    for (const Atom& atom : atoms)
        sum += atom.mass;
    return sum;
}

int Topology::countOf(Interaction kind) const
{
    const InteractionList* list = find(kind);
    return omitted.interactionCounts[static_cast<size_t>(kind)] + (list != nullptr ? list->size() : 0);
}

bool Topology::has(bool (*isSuch)(Interaction)) const
{
    return std::ranges::any_of(interactions, isSuch, &InteractionList::kind);
}

const InteractionList* Topology::find(Interaction kind) const
{
    const auto found = std::ranges::find(interactions, kind, &InteractionList::kind);
    return found == interactions.end() ? nullptr : &*found;
}

bool Topology::isPerturbed(const InteractionList& list, int n) const
{
    if (!list.parameterSetsB.empty() && list.parametersOf(n) != list.parametersInB(n)) return true;
    return list.kind == Interaction::Pair14 &&
           std::ranges::any_of(list.atomsOf(n), [&](int atom) { return atoms[atom].isPerturbed(); });
}

bool Topology::hasPerturbedForces() const
{
    return !perturbations.empty() || std::ranges::any_of(interactions, [](const InteractionList& list) {
        return !list.parameterSetsB.empty() && !isConstraint(list.kind);
    });
}

bool Topology::hasPerturbedMasses() const
{
    return std::ranges::any_of(perturbations,
                               [](const Perturbation& atom) { return atom.mass[0] != atom.mass[1]; });
}

Atom Topology::atItsStrongest(Atom atom) const
{
    if (!atom.isPerturbed()) return atom;
    const Perturbation& ends = perturbations[atom.perturbation];
    atom.charge = std::ranges::max(ends.charge, {}, [](double charge) { return std::abs(charge); });
    atom.type = std::ranges::max(ends.type, {}, [&](int type) { return lennardJones(type, type).c12; });
    return atom;
}

std::string Topology::describe(int atom) const
{
    if (labels.empty()) return fmt::format("atom {}", globalNumber(atom) + 1);
    const AtomLabel& label = labels[atom];
    return fmt::format("atom {} ({} of {} {})", globalNumber(atom) + 1, names[label.name],
                       names[label.residueName], label.residueNumber);
}

} // namespace quadrille
