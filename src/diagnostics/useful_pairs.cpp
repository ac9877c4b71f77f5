#include "diagnostics/useful_pairs.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace quadrille {
namespace {

/// Atoms in cells at least as wide as the cut-off, as a linked list for each cell.
class Cells {
public:
    Cells(std::span<const Vec3> positions, const Box& box, double cutoff)
        : edges_(box.heights()), next_(positions.size())
    {
        for (int axis = 0; axis < 3; ++axis)
            counts_[axis] = std::max(1, static_cast<int>(edges_[axis] / cutoff));
        first_.assign(size_t(counts_[0]) * counts_[1] * counts_[2], none);
        for (int atom = 0; atom < std::ssize(positions); ++atom) {
            int& first = first_[index(positions[atom], {})];
            next_[atom] = first;
            first = atom;
        }
    }

    /// Calls `visit` once with each atom in the cell of `position` or next to it.
    template <typename Visit>
    void forEachNear(Vec3 position, Visit visit) const
    {
        const auto end = [&](int axis) { return std::min(counts_[axis], 3) - 1; };
        for (int x = -1; x < end(0); ++x)
            for (int y = -1; y < end(1); ++y)
                for (int z = -1; z < end(2); ++z)
                    for (int atom = first_[index(position, {x, y, z})]; atom != none; atom = next_[atom])
                        visit(atom);
    }

private:
    static constexpr int none = -1;

    [[nodiscard]] size_t index(Vec3 position, std::array<int, 3> offset) const
    {
        size_t index = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const int count = counts_[axis];
            const int cell =
                static_cast<int>(std::floor(position[axis] / edges_[axis] * count)) + offset[axis];
            index = index * count + (cell % count + count) % count;
        }
        return index;
    }

    Vec3 edges_;
    std::array<int, 3> counts_{};
    std::vector<int> first_, next_;
};

} // namespace

PairCount countPairsInRange(std::span<const Vec3> positions, const Box& box, double cutoff, int sampleSize)
{
    const Cells cells(positions, box, cutoff);
    const std::int64_t atomCount = std::ssize(positions);
    const int sampled = static_cast<int>(std::min<std::int64_t>(sampleSize, atomCount));
    std::int64_t neighbours = 0;
    for (int n = 0; n < sampled; ++n) {
        // A prime stride reaches no atom twice, and can't keep step with a molecule as even intervals may.
        constexpr std::int64_t prime = 2654435761;
        const std::int64_t atom = n * prime % atomCount;
        cells.forEachNear(positions[atom], [&](int other) {
            const Vec3 d = box.minimumImage(positions[other] - positions[atom]);
            neighbours += other != atom && dot(d, d) < cutoff * cutoff ? 1 : 0;
        });
    }
    return {0.5 * static_cast<double>(neighbours) * (static_cast<double>(atomCount) / sampled), sampled};
}

} // namespace quadrille
