#include "diagnostics/listed_pairs.h"

#include <fmt/format.h>

#include <span>
#include <tuple>

namespace quadrille {
namespace {

/// The finaliser of SplitMix64: Steele, Lea and Flood, OOPSLA 2014.
std::uint64_t scrambled(std::uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/// A list has hundreds of pairs for each atom, too many to sort. So each atom's pairs with higher atoms are
/// first summed into a hash, and only those of atoms whose hashes differ are looked at.
struct Side {
    Side(const Dump& dump, const AtomList& list, double cutoff)
        : dump(dump), list(list), cutoff(cutoff), hashes(dump.positions.size())
    {
        forEachPair(dump, list, cutoff, [&](const ListedPair& pair) {
            hashes[pair.low] +=
                scrambled(2 * static_cast<std::uint64_t>(pair.high) + (pair.isExcluded ? 1 : 2));
            ++pairCount;
        });
    }

    /// Those whose lower atom is one of `atoms`, in order.
    [[nodiscard]] std::vector<ListedPair> pairsOf(std::span<const int> atoms) const
    {
        std::vector<bool> isWanted(hashes.size());
        for (const int atom : atoms)
            isWanted[atom] = true;
        std::vector<ListedPair> pairs;
        forEachPair(dump, list, cutoff, [&](const ListedPair& pair) {
            if (isWanted[pair.low]) pairs.push_back(pair);
        });
        std::ranges::sort(pairs, {},
                          [](const ListedPair& p) { return std::tuple(p.low, p.high, p.isExcluded); });
        return pairs;
    }

    const Dump& dump;
    const AtomList& list;
    double cutoff;
    std::vector<std::uint64_t> hashes;
    std::int64_t pairCount = 0;
};

std::pair<int, int> atomsOf(const ListedPair& pair)
{
    return {pair.low, pair.high};
}

/// Takes the mentions of these two atoms off the front.
std::span<const ListedPair> takeMentions(std::span<const ListedPair>& pairs, std::pair<int, int> atoms)
{
    const auto end =
        std::ranges::find_if(pairs, [&](const ListedPair& pair) { return atomsOf(pair) != atoms; });
    const std::span mentions(pairs.begin(), end);
    pairs = pairs.subspan(mentions.size());
    return mentions;
}

std::string describeMentions(std::span<const ListedPair> mentions)
{
    if (mentions.empty()) return "lacks the pair";
    if (mentions.size() > 1) return fmt::format("lists it {} times", mentions.size());
    return mentions.front().isExcluded ? "masks it as excluded" : "has it interact";
}

/// The pairs that differ. The nearest are the worst.
class Differences {
public:
    Differences(Finding& finding, double sureRadius) : finding_(finding), sureRadius_(sureRadius) {}

    void add(std::span<const ListedPair> inA, std::span<const ListedPair> inB)
    {
        while (!inA.empty() || !inB.empty()) {
            const bool takeA = inB.empty() || (!inA.empty() && atomsOf(inA.front()) < atomsOf(inB.front()));
            const ListedPair pair = takeA ? inA.front() : inB.front();
            judge(pair, takeMentions(inA, atomsOf(pair)), takeMentions(inB, atomsOf(pair)));
        }
    }

    void report()
    {
        if (finding_.differingCount == 0) return;
        finding_.remarks.push_back(
            fmt::format("Pairs that A lacks: {}. That B lacks: {}. Masked or repeated differently: {}.",
                        lackedByA_, lackedByB_, finding_.differingCount - lackedByA_ - lackedByB_));
        for (const auto& [distance, text] : worst_)
            finding_.remarks.push_back(text);
    }

private:
    void judge(const ListedPair& pair, std::span<const ListedPair> inA, std::span<const ListedPair> inB)
    {
        finding_.comparedCount +=
            1 - std::ssize(inA); // it starts as A's count, and ends as that of the union
        if (std::ranges::equal(inA, inB, {}, &ListedPair::isExcluded, &ListedPair::isExcluded)) return;
        const double distance = std::sqrt(pair.squaredDistance);
        if (inA.size() + inB.size() == 1 && distance > sureRadius_) return;
        ++finding_.differingCount;
        lackedByA_ += inA.empty() ? 1 : 0;
        lackedByB_ += inB.empty() ? 1 : 0;

        if (worst_.size() == mostNamed && distance >= worst_.back().first) return;
        worst_.emplace_back(distance, fmt::format("Atoms {} and {}, {:.6f} nm apart: A {}, B {}.",
                                                  pair.low + 1, pair.high + 1, distance,
                                                  describeMentions(inA), describeMentions(inB)));
        std::ranges::sort(worst_);
        worst_.resize(std::min(worst_.size(), mostNamed));
    }

    static constexpr size_t mostNamed = 20;

    Finding& finding_;
    double sureRadius_;
    std::int64_t lackedByA_ = 0, lackedByB_ = 0;
    std::vector<std::pair<double, std::string>> worst_;
};

} // namespace

std::pair<std::vector<Vec3>, std::vector<Vec3>> listedPositionsAndShifts(const Dump& dump)
{
    const auto vectorOf = [&](Images n) { return n[0] * dump.box.a + n[1] * dump.box.b + n[2] * dump.box.c; };
    std::vector<Vec3> positions = toVec3s(dump.positions), shifts(dump.lists.shifts.size());
    for (size_t atom = 0; atom < positions.size(); ++atom)
        positions[atom] += vectorOf(dump.lists.images[atom]);
    std::ranges::transform(dump.lists.shifts, shifts.begin(), vectorOf);
    return {std::move(positions), std::move(shifts)};
}

Finding compareLists(const std::string& name, const Dump& a, const Dump& b, AtomList AtomLists::*which,
                     double margin)
{
    const double cutoff = std::min(a.cutoff(), b.cutoff());
    const Side sideA(a, a.lists.*which, cutoff), sideB(b, b.lists.*which, cutoff);
    Finding finding{.quantity = name, .comparedCount = sideA.pairCount};
    for (const auto& [letter, side] : {std::pair{'A', &sideA}, {'B', &sideB}})
        if (side->pairCount == 0)
            finding.remarks.push_back(fmt::format("{} has no pair within the cut-off.", letter));

    std::vector<int> suspects;
    for (int atom = 0; atom < std::ssize(a.positions); ++atom)
        if (sideA.hashes[atom] != sideB.hashes[atom]) suspects.push_back(atom);
    Differences differences(finding, cutoff - margin);
    constexpr size_t atomsAtOnce = 1 << 15; // which bounds the memory if everything differs
    for (size_t first = 0; first < suspects.size(); first += atomsAtOnce) {
        const std::span atoms =
            std::span(suspects).subspan(first, std::min(atomsAtOnce, suspects.size() - first));
        differences.add(sideA.pairsOf(atoms), sideB.pairsOf(atoms));
    }
    differences.report();
    return finding;
}

} // namespace quadrille
