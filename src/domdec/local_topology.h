#pragma once

#include "comm/communicator.h"
#include "domdec/atom_patterns.h"

#include <unordered_map>

namespace quadrille {

/// A rank's share of the topology, renumbered: its home atoms, and then copies of the others that it needs.
///
/// It has the interactions whose first atom is at home, the constructions of all its virtual sites, and its
/// constraint networks as far as LINCS can see. It has all the lists of the whole, even those that are left
/// empty, and no exclusions. It has every perturbed atom, so that it can compute their pairs with its own.
class LocalTopology {
public:
    /// If `sitesReturnForces`, the forces on a copy of a virtual site go home before they are spread. The
    /// ranks make it together, and all but the first need only an outline of the input.
    explicit LocalTopology(const RunInput& input, bool sitesReturnForces = false,
                           const Communicator& ranks = {});

    /// `homeAtoms` are global numbers, ascending. All ranks call it together, and it throws SimulationError
    /// unless they hold each interaction once between them.
    void assign(std::span<const int> homeAtoms, const Communicator& ranks);

    /// From now on the charges are those that the input has, which must not be an outline.
    void recharge();

    [[nodiscard]] const Topology& topology() const { return local_; }
    [[nodiscard]] const AtomPatterns& links() const { return patterns_; }

    /// Any atom, by its global number.
    [[nodiscard]] const Atom& atomOf(int globalNumber) const
    {
        return isRecharged_ ? whole_.atoms[globalNumber] : patterns_.of(globalNumber).atom;
    }

    /// By local number.
    [[nodiscard]] const AtomPatterns::Pattern& patternOf(int atom) const
    {
        return patterns_[patternNumbers_[atom]];
    }

    /// The local number of an atom, or -1.
    [[nodiscard]] int find(int globalNumber) const;

    /// The local number of the home atom whose global number is `offset` above that of home atom `near`, or
    /// -1. Home atoms are in the order of their global numbers, so the offset is mostly the same in both.
    [[nodiscard]] int findAtHome(int near, int offset) const
    {
        const int* numbers = local_.globalNumbers.data();
        const int guess = near + offset, wanted = numbers[near] + offset;
        if (guess >= 0 && guess < homeCount_ && numbers[guess] == wanted) return guess;
        return searchAtHome(wanted, std::max(std::min(near, guess), 0),
                            std::min(std::max(near, guess), homeCount_));
    }

    // Global numbers. A copy may be in both, and that of a virtual site is in neither, unless it returns its
    // forces.
    [[nodiscard]] const std::vector<int>& copiesForForces() const { return copiesForForces_; }
    [[nodiscard]] const std::vector<int>& copiesForConstraints() const { return copiesForConstraints_; }

private:
    /// Among the local numbers from `begin` to before `end`.
    [[nodiscard]] int searchAtHome(int globalNumber, int begin, int end) const;
    /// Fills in the atoms from this local number on.
    void describeFrom(int first);
    /// The local number of an atom that is not at home, which makes it a copy if it had none.
    int admitCopy(int globalNumber);
    int admit(int globalNumber);
    /// Returns how many interactions start at a home atom.
    std::int64_t takeTermsAtHome();
    void constructCopiedSites();
    /// Returns how many of its constraints start at a home atom.
    std::int64_t extendNetworks();
    void reportMiscount(const Communicator& ranks) const;

    const Topology& whole_;
    bool sitesReturnForces_;
    bool isRecharged_ = false; ///< so that the patterns' charges are out of date
    AtomPatterns patterns_;
    Topology local_;
    int homeCount_ = 0;
    std::vector<int> patternNumbers_;
    std::unordered_map<int, int> copies_; ///< from global to local numbers
    std::vector<int> copiesForForces_, copiesForConstraints_;
};

} // namespace quadrille
