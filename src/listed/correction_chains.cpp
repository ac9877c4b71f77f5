#include "listed/correction_chains.h"

#include "core/errors.h"
#include "gpu_utils/conversions.h"

#include <numbers>

namespace quadrille {
namespace {

/// The map, and then its transpose, with derivatives per cell.
void appendPoints(const CorrectionMap& map, std::vector<Float4>& points)
{
    const double cell = 2 * std::numbers::pi / map.width;
    for (const bool transposed : {false, true})
        for (int own = 0; own < map.width; ++own)
            for (int other = 0; other < map.width; ++other) {
                auto [energy, byOwn, byOther, byBoth] =
                    map.points[transposed ? other * map.width + own : own * map.width + other];
                if (transposed) std::swap(byOwn, byOther);
                points.push_back(toFloat4({energy, cell * byOwn, cell * byOther}, cell * cell * byBoth));
            }

    constexpr size_t mostPoints = 1 << 24; // a float parameter tells where a map begins
    if (points.size() > mostPoints)
        throw UnsupportedError("The CMAP grids have over {} points in all.", mostPoints / 2);
}

} // namespace

std::vector<Float4> chainCorrectionMaps(const InteractionList& list, std::span<const CorrectionMap> maps,
                                        int energySlot, std::vector<ListedChain>& chains)
{
    std::vector<Float4> points;
    std::map<int, size_t> firstPoints; // of the maps in use
    for (int n = 0; n < list.size(); ++n) {
        const auto index = static_cast<int>(list.parametersOf(n)[0]);
        const CorrectionMap& map = maps[index];
        const auto [known, isNew] = firstPoints.try_emplace(index, points.size());
        if (isNew) appendPoints(map, points);

        std::vector<int> atoms(list.atomsOf(n).begin(), list.atomsOf(n).end());
        for (const size_t first : {known->second, known->second + map.points.size()}) {
            const ChainTerm term{
                correctionMapForm, {static_cast<float>(first), static_cast<float>(map.width)}, energySlot};
            chains.push_back({.atoms = {atoms.begin(), atoms.end() - 1},
                              .terms = onlyTerm(term),
                              .fifthAtom = atoms.back()});
            std::ranges::reverse(atoms);
        }
    }
    return points;
}

} // namespace quadrille
