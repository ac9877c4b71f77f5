#pragma once

#include "core/run_input.h"

namespace quadrille {

/// The whole topology's interactions by atom, from which the first rank makes the AtomPatterns.
class AtomLinks {
public:
    struct Link {
        int list;  ///< among Topology::interactions
        int index; ///< in that list
    };

    explicit AtomLinks(const RunInput& input);

    /// The atom that this one migrates with, which may be itself. A virtual site goes with the first atom
    /// that it is built on, and up to four atoms that are constrained only to each other go together.
    [[nodiscard]] int leaderOf(int atom) const { return leaders_[atom]; }

    /// The interactions whose first atom this is, other than constraints of networks.
    [[nodiscard]] std::span<const Link> startingAt(int atom) const { return byFirstAtom_.of(atom); }

    /// If the atom is in a network, which is any larger set of constrained atoms, its constraints.
    [[nodiscard]] std::span<const Link> networkAt(int atom) const { return networks_.of(atom); }

    /// How many constraints away an atom can change what LINCS does to another in one step.
    [[nodiscard]] int networkReach() const { return networkReach_; }

    /// Whether any rank may need a copy of this atom, or of any atom.
    [[nodiscard]] bool mayBeCopied(int atom) const { return groupMayBeCopied_[leaders_[atom]]; }
    [[nodiscard]] bool anyMayBeCopied() const { return anyMayBeCopied_; }

private:
    struct LinksByAtom {
        std::vector<int> starts;
        std::vector<Link> links;

        [[nodiscard]] std::span<const Link> of(int atom) const
        {
            return {links.data() + starts[atom], links.data() + starts[atom + 1]};
        }
        void fill(int atomCount, std::span<const std::pair<int, Link>> atomsAndLinks);
    };

    [[nodiscard]] std::vector<bool> groupConstrainedAtoms(const Topology& topology);
    void attachSites(const Topology& topology);
    void markCopiedAtoms(const Topology& topology);
    [[nodiscard]] bool hasTriangles(const Topology& topology) const;

    std::vector<int> leaders_;
    LinksByAtom byFirstAtom_, networks_;
    int networkReach_ = 0;
    /// By leader, as the copy of a site brings the atoms that it is built on.
    std::vector<bool> groupMayBeCopied_;
    bool anyMayBeCopied_ = false;
};

inline std::span<const int> atomsOf(const Topology& topology, AtomLinks::Link link)
{
    return topology.interactions[link.list].atomsOf(link.index);
}

/// The atom at the other end of a constraint.
inline int partnerOf(const Topology& topology, AtomLinks::Link link, int atom)
{
    const std::span<const int> ends = atomsOf(topology, link);
    return ends[0] == atom ? ends[1] : ends[0];
}

} // namespace quadrille
