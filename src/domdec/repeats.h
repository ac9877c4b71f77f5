#pragma once

#include "core/parcel.h"

#include <span>

namespace quadrille {

/// A pattern and a residue number for each atom of a system, in room that does not grow with the number of
/// copies of a molecule. The repeats are found in the values themselves, so they need not be molecules.
class Repeats {
public:
    struct Entry {
        int pattern = 0, residueNumber = 0;

        auto operator<=>(const Entry&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    };

    /// Atoms, up to the next block's, that take the same entries again and again.
    struct Block {
        int firstAtom;
        int period, firstEntry;
        int residueBase, residueStep; ///< added to the entries' numbers: the second once for each period
    };

    Repeats() = default;
    /// Patterns are numbered from 0, without gaps.
    explicit Repeats(std::span<const Entry> byAtom);

    /// `block` is a guess at the atom's block, and becomes that.
    [[nodiscard]] Entry at(int atom, int& block) const
    {
        if (atom < blocks_[block].firstAtom || atom >= blocks_[block + 1].firstAtom) block = blockOf(atom);
        const Block& own = blocks_[block];
        const unsigned place = atom - own.firstAtom, period = own.period;
        const Entry entry = entries_[own.firstEntry + place % period];
        // Unsigned sums may wrap, as the differences did that they undo.
        return {entry.pattern,
                static_cast<int>(place / period * own.residueStep + own.residueBase + entry.residueNumber)};
    }

    /// The last has no atoms.
    [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

    friend void carryFields(Parcel& parcel, Repeats& repeats) { parcel(repeats.blocks_, repeats.entries_); }

private:
    class Finder;

    [[nodiscard]] int blockOf(int atom) const;

    std::vector<Block> blocks_;
    std::vector<Entry> entries_;
};

} // namespace quadrille
