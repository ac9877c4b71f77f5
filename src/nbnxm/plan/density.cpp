#include "nbnxm/plan/density.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

namespace quadrille {

double localDensity(const PairModel& model, const Frame& frame, double cellSize)
{
    const Box& box = frame.box;
    if (model.activeAtoms.empty()) return 1 / box.volume();
    constexpr double mostCells = 1 << 20;
    const Vec3 heights = box.heights();
    Vec3 cells;
    for (int axis = 0; axis < 3; ++axis)
        cells[axis] = std::clamp(std::floor(heights[axis] / cellSize), 1.0, mostCells);

    std::unordered_map<std::int64_t, int> atomsInCell;
    double pairsInCells = 0;
    for (const int atom : model.activeAtoms) {
        const Vec3 centred = box.minimumImage(frame.positions[atom]);
        std::int64_t cell = 0;
        for (int axis = 0; axis < 3; ++axis) {
            // fmax also takes care of a position that is not a number, which the search will report.
            const double index = std::fmax((centred[axis] / heights[axis] + 0.5) * cells[axis], 0);
            cell = (cell << 20) + static_cast<std::int64_t>(std::min(index, cells[axis] - 1));
        }
        pairsInCells += atomsInCell[cell]++;
    }
    const auto atomCount = static_cast<double>(model.activeAtoms.size());
    const double cellVolume = box.volume() / (cells.x * cells.y * cells.z);
    return std::max(2 * pairsInCells / atomCount / cellVolume, atomCount / box.volume());
}

double ljShare(const PairModel& model)
{
    const auto withLj = static_cast<double>(std::ssize(model.types) - std::ranges::count(model.types, 0));
    return (withLj + 1) / static_cast<double>(model.activeAtoms.size() + 1);
}

} // namespace quadrille
