#include "domdec/repeats.h"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

namespace quadrille {

class Repeats::Finder {
public:
    Finder(std::span<const Entry> byAtom, Repeats& repeats)
        : byAtom_(byAtom), repeats_(repeats), nextAlike_(byAtom.size())
    {
        const int count = static_cast<int>(byAtom.size());
        std::vector<int> firstWithPattern(count, count);
        for (int atom = count - 1; atom >= 0; --atom)
            nextAlike_[atom] = std::exchange(firstWithPattern[byAtom[atom].pattern], atom);
    }

    /// Makes the blocks of these atoms. Longer periods are sought only between the blocks of shorter ones,
    /// because a period is stored in full, with any solvent in it.
    void cover(int begin, int end, size_t level = 0)
    {
        constexpr std::array longestPeriods{64, 4096, std::numeric_limits<int>::max()};
        if (begin == end) return;
        if (level == longestPeriods.size()) return addBlock(begin, end - begin, 0);
        std::unordered_map<int, int> breaks;
        for (int atom = begin; atom < end;) {
            const auto [period, stop] = repeatAt(atom, end, longestPeriods[level], breaks);
            if (period == 0) {
                ++atom;
                continue;
            }
            cover(begin, atom, level + 1);
            addBlock(atom, period, residuesBetween(atom, atom + period));
            begin = atom = stop;
        }
        cover(begin, end, level + 1);
    }

private:
    [[nodiscard]] int residuesBetween(int from, int to) const
    {
        return static_cast<int>(static_cast<unsigned>(byAtom_[to].residueNumber) -
                                byAtom_[from].residueNumber);
    }

    /// The period and the end of a repeat from this atom on that is worth a block, or zeros. `breaks` has the
    /// atom at which each period last failed, so that no stretch is tried twice.
    std::pair<int, int> repeatAt(int atom, int end, int longestPeriod,
                                 std::unordered_map<int, int>& breaks) const
    {
        constexpr int mostTries = 16, fewestSaved = 128;
        for (int alike = nextAlike_[atom], tries = 0;
             alike < end && alike - atom <= longestPeriod && tries < mostTries;
             alike = nextAlike_[alike], ++tries) {
            const int period = alike - atom, step = residuesBetween(atom, alike);
            int& stop = breaks[period];
            if (alike < stop) continue;
            stop = alike;
            while (stop < end && byAtom_[stop].pattern == byAtom_[stop - period].pattern &&
                   residuesBetween(stop - period, stop) == step)
                ++stop;
            if (stop - alike >= std::max(period, fewestSaved)) return {period, stop};
        }
        return {};
    }

    /// Blocks that are alike share their entries, as do the copies of a protein with solvent between them.
    void addBlock(int first, int period, int residueStep)
    {
        std::vector<Entry> own(period);
        for (int n = 0; n < period; ++n)
            own[n] = {byAtom_[first + n].pattern, residuesBetween(first, first + n)};
        std::vector<Entry>& all = repeats_.entries_;
        const auto [known, isNew] = firstEntries_.try_emplace(own, static_cast<int>(all.size()));
        if (isNew) all.insert(all.end(), own.begin(), own.end());
        repeats_.blocks_.push_back({first, period, known->second, byAtom_[first].residueNumber, residueStep});
    }

    std::span<const Entry> byAtom_;
    Repeats& repeats_;
    std::vector<int> nextAlike_; ///< by atom: the next with its pattern, or the number of atoms
    std::map<std::vector<Entry>, int> firstEntries_;
};

Repeats::Repeats(std::span<const Entry> byAtom)
{
    const int count = static_cast<int>(byAtom.size());
    Finder(byAtom, *this).cover(0, count);
    blocks_.push_back({count, 1, 0, 0, 0});
}

int Repeats::blockOf(int atom) const
{
    return static_cast<int>(std::ranges::upper_bound(blocks_, atom, {}, &Block::firstAtom) -
                            blocks_.begin()) -
           1;
}

} // namespace quadrille
