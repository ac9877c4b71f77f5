#include "nbnxm/plan/density.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

namespace quadrille {

double localDensity(std::span<const Vec3> positions, const Box& box, double cellSize)
{
    if (positions.empty()) return 0;
    constexpr double mostCells = 1 << 20;
    const Vec3 heights{box.a.x, box.b.y, box.c.z};
    Vec3 cells;
    for (int axis = 0; axis < 3; ++axis)
        cells[axis] = std::clamp(std::floor(heights[axis] / cellSize), 1.0, mostCells);

    std::unordered_map<std::int64_t, int> atomsInCell;
    double pairsInCells = 0;
    for (const Vec3 position : positions) {
        const Vec3 centred = box.minimumImage(position);
        std::int64_t cell = 0;
        for (int axis = 0; axis < 3; ++axis) {
            // fmax also takes care of a position that is not a number, which the search will report.
            const double index = std::fmax((centred[axis] / heights[axis] + 0.5) * cells[axis], 0);
            cell = (cell << 20) + static_cast<std::int64_t>(std::min(index, cells[axis] - 1));
        }
        pairsInCells += atomsInCell[cell]++;
    }
    const auto atomCount = static_cast<double>(positions.size());
    const double cellVolume = box.volume() / (cells.x * cells.y * cells.z);
    return std::max(2 * pairsInCells / atomCount / cellVolume, atomCount / box.volume());
}

} // namespace quadrille
