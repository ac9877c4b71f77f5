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

const InteractionList* Topology::find(Interaction kind) const
{
    const auto found = std::ranges::find(interactions, kind, &InteractionList::kind);
    return found == interactions.end() ? nullptr : &*found;
}

std::string Topology::describe(int atom) const
{
    if (labels.empty()) return fmt::format("atom {}", globalNumber(atom) + 1);
    const AtomLabel& label = labels[atom];
    return fmt::format("atom {} ({} of {} {})", globalNumber(atom) + 1, names[label.name],
                       names[label.residueName], label.residueNumber);
}

} // namespace quadrille
