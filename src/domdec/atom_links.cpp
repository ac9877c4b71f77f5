#include "domdec/atom_links.h"

#include <numeric>

namespace quadrille {
namespace {

/// Calls `visit(kind, link, atoms)` for every interaction.
template <typename Visitor>
void forEachInteraction(const Topology& topology, const Visitor& visit)
{
    for (int list = 0; list < std::ssize(topology.interactions); ++list)
        for (int index = 0; index < topology.interactions[list].size(); ++index)
            visit(topology.interactions[list].kind, AtomLinks::Link{list, index},
                  topology.interactions[list].atomsOf(index));
}

} // namespace

void AtomLinks::LinksByAtom::fill(int atomCount, std::span<const std::pair<int, Link>> atomsAndLinks)
{
    starts.assign(atomCount + 1, 0);
    for (const auto& [atom, link] : atomsAndLinks)
        ++starts[atom];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    links.resize(atomsAndLinks.size());
    for (auto entry = atomsAndLinks.rbegin(); entry != atomsAndLinks.rend(); ++entry)
        links[--starts[entry->first]] = entry->second;
}

AtomLinks::AtomLinks(const RunInput& input)
{
    const Topology& topology = input.topology;
    const std::vector<bool> inNetwork = groupConstrainedAtoms(topology);
    attachSites(topology);

    std::vector<std::pair<int, Link>> firsts, ends;
    forEachInteraction(topology, [&](Interaction kind, Link link, std::span<const int> atoms) {
        if (kind == Interaction::Constraint && inNetwork[atoms[0]])
            ends.insert(ends.end(), {{atoms[0], link}, {atoms[1], link}});
        else
            firsts.emplace_back(atoms[0], link);
    });
    byFirstAtom_.fill(topology.atomCount(), firsts);
    networks_.fill(topology.atomCount(), ends);
    markCopiedAtoms(topology);

    // Each pass reaches one link further than its series has terms, and triangles double those. A piece of
    // fewer than three links might be taken for a star.
    const int termCount = input.settings.lincsOrder * (hasTriangles(topology) ? 2 : 1);
    networkReach_ = std::max(3, (input.settings.lincsIterations + 1) * (termCount + 1));
}

/// Returns, by atom, whether it is in a network.
std::vector<bool> AtomLinks::groupConstrainedAtoms(const Topology& topology)
{
    leaders_.resize(topology.atomCount());
    std::iota(leaders_.begin(), leaders_.end(), 0);
    const auto rootOf = [&](int atom) {
        while (leaders_[atom] != atom)
            atom = leaders_[atom] = leaders_[leaders_[atom]];
        return atom;
    };
    forEachInteraction(topology, [&](Interaction kind, Link, std::span<const int> atoms) {
        if (!isConstraint(kind)) return;
        for (const int atom : atoms) {
            const int one = rootOf(atoms[0]), other = rootOf(atom);
            leaders_[std::max(one, other)] = std::min(one, other);
        }
    });

    constexpr int largestGroup = 4;
    std::vector<int> sizes(leaders_.size());
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        ++sizes[leaders_[atom] = rootOf(atom)];
    std::vector<bool> inNetwork(leaders_.size());
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        inNetwork[atom] = sizes[leaders_[atom]] > largestGroup;
        if (inNetwork[atom]) leaders_[atom] = atom;
    }
    return inNetwork;
}

void AtomLinks::attachSites(const Topology& topology)
{
    std::vector<int> baseOf(leaders_.size(), -1);
    forEachInteraction(topology, [&](Interaction kind, Link, std::span<const int> atoms) {
        if (isVirtualSite(kind)) baseOf[atoms[0]] = atoms[1];
    });
    // Sites that are built on each other in a circle stay where they are, until VirtualSites refuses them.
    constexpr int deepest = 64;
    for (int site = 0; site < topology.atomCount(); ++site) {
        int base = site;
        for (int depth = 0; depth < deepest && baseOf[base] >= 0; ++depth)
            base = baseOf[base];
        if (baseOf[base] < 0) leaders_[site] = leaders_[base];
    }
}

void AtomLinks::markCopiedAtoms(const Topology& topology)
{
    groupMayBeCopied_.resize(leaders_.size());
    forEachInteraction(topology, [&](Interaction, Link, std::span<const int> atoms) {
        if (std::ranges::all_of(atoms, [&](int atom) { return leaders_[atom] == leaders_[atoms[0]]; }))
            return;
        anyMayBeCopied_ = true;
        for (const int atom : atoms)
            groupMayBeCopied_[leaders_[atom]] = true;
    });
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        if (topology.atoms[atom].isPerturbed()) anyMayBeCopied_ = groupMayBeCopied_[leaders_[atom]] = true;
}

bool AtomLinks::hasTriangles(const Topology& topology) const
{
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        for (const Link first : networkAt(atom)) {
            const int second = partnerOf(topology, first, atom);
            for (const Link onward : networkAt(second)) {
                const int third = partnerOf(topology, onward, second);
                for (const Link last : networkAt(third))
                    if (partnerOf(topology, last, third) == atom) return true;
            }
        }
    return false;
}

} // namespace quadrille
