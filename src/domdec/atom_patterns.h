#pragma once

#include "core/run_input.h"
#include "domdec/repeats.h"

namespace quadrille {

/// All that a rank must know of any atom that may come its way, without an array by atom.
///
/// An atom's pattern names other atoms by how far their numbers are from its own. So the copies of a molecule
/// have the same patterns, and each is stored once. See AtomLinks for the terms.
class AtomPatterns {
public:
    struct Pattern {
        Atom atom;
        int name, residueName; ///< as in AtomLabel
        int bath;              ///< its temperature group
        int toLeader;
        int mayBeCopied;
        int terms, network, exclusions, end; ///< where these are among the words
    };

    /// An interaction, as its first atom has it.
    struct Term {
        int list; ///< among Topology::interactions
        int parameterSet;
        std::span<const int> toOthers;
    };

    /// A constraint of a network, by global numbers. They sort as they stand in the whole topology.
    struct Tie {
        int highestFrom; ///< of this constraint and those before it
        int place;       ///< among those that have the same `highestFrom`
        int from, to, parameterSet;

        auto operator<=>(const Tie&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    };

    AtomPatterns() = default;
    /// Of a whole input, not an outline.
    explicit AtomPatterns(const RunInput& input);

    [[nodiscard]] const Repeats& repeats() const { return repeats_; }
    [[nodiscard]] const Pattern& operator[](int pattern) const { return patterns_[pattern]; }

    /// By global number. It is quickest for atoms in their order.
    [[nodiscard]] Repeats::Entry entryOf(int atom) const { return repeats_.at(atom, lastBlock_); }
    [[nodiscard]] const Pattern& of(int atom) const { return patterns_[entryOf(atom).pattern]; }
    [[nodiscard]] int leaderOf(int atom) const { return atom + of(atom).toLeader; }
    [[nodiscard]] bool mayBeCopied(int atom) const { return of(atom).mayBeCopied != 0; }

    [[nodiscard]] bool anyMayBeCopied() const { return anyMayBeCopied_; }
    [[nodiscard]] bool hasNetworks() const { return hasNetworks_; }
    [[nodiscard]] int networkReach() const { return networkReach_; }
    [[nodiscard]] bool hasLabels() const { return hasLabels_; }
    [[nodiscard]] const std::vector<int>& perturbedAtoms() const { return perturbedAtoms_; }

    /// Those that start at an atom, other than constraints of networks.
    template <typename Visit>
    void forEachTerm(const Pattern& pattern, const Visit& visit) const
    {
        for (const int *word = words_.data() + pattern.terms, *end = words_.data() + pattern.network;
             word < end; word += 3 + word[2])
            visit(Term{word[0], word[1], {word + 3, word + 3 + word[2]}});
    }

    template <typename Visit>
    void forEachTie(int atom, const Visit& visit) const
    {
        const Pattern& pattern = of(atom);
        for (const int *word = words_.data() + pattern.network, *end = words_.data() + pattern.exclusions;
             word < end; word += 5)
            visit(Tie{atom + word[0], word[1], atom + word[2], atom + word[3], word[4]});
    }

    [[nodiscard]] std::span<const int> toExcluded(const Pattern& pattern) const
    {
        return {words_.data() + pattern.exclusions, words_.data() + pattern.end};
    }

    friend void carryFields(Parcel& parcel, AtomPatterns& all)
    {
        parcel(all.repeats_, all.patterns_, all.words_, all.perturbedAtoms_, all.networkReach_,
               all.anyMayBeCopied_, all.hasNetworks_, all.hasLabels_);
    }

private:
    Repeats repeats_;
    std::vector<Pattern> patterns_;
    std::vector<int> words_, perturbedAtoms_;
    int networkReach_ = 0;
    bool anyMayBeCopied_ = false, hasNetworks_ = false, hasLabels_ = false;
    mutable int lastBlock_ = 0;
};

} // namespace quadrille
