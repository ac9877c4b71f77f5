#include "core/molecules.h"

namespace quadrille {

std::vector<Branch> walkMolecules(const Topology& topology, bool (*joins)(Interaction))
{
    if (joins == nullptr)
        joins = [](Interaction kind) { return traitsOf(kind).isChemicalBond || isVirtualSite(kind); };
    std::vector<std::array<int, 2>> bonds;
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; joins(list.kind) && n < list.size(); ++n)
            for (const int other : list.atomsOf(n).subspan(1))
                bonds.push_back({list.atomsOf(n)[0], other});
    const Exclusions neighbours = Exclusions::fromPairs(topology.atomCount(), bonds);

    std::vector<Branch> walk;
    std::vector<bool> isReached(topology.atomCount());
    std::vector<int> frontier;
    const auto reach = [&](int atom, int parent) {
        if (isReached[atom]) return;
        isReached[atom] = true;
        walk.push_back({atom, parent});
        frontier.push_back(atom);
    };
    for (int first = 0; first < topology.atomCount(); ++first)
        for (reach(first, first); !frontier.empty();) {
            const int atom = frontier.back();
            frontier.pop_back();
            for (const int other : neighbours.of(atom))
                reach(other, atom);
        }
    return walk;
}

} // namespace quadrille
