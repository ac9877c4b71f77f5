// What files have of the pull code: above all the columns of pullx.xvg and pullf.xvg, after the time.
#pragma once

#include "core/pulling.h"

namespace quadrille {

enum class PullTable { Positions, Forces };

struct PullColumn {
    enum class Quantity { Value, Reference, Vector, Centre, Force };

    Quantity quantity;
    int coordinate;
    int place = 0, axis = 0; ///< of a vector or a centre, among those of the coordinate
};

std::vector<PullColumn> columnsOf(const PullSettings& settings, PullTable table);

inline const PullOutput& outputOf(const PullSettings& settings, PullTable table)
{
    return table == PullTable::Positions ? settings.positions : settings.forces;
}

/// The term of the pull code's energy, which AWH adds to.
inline constexpr const char* pullEnergyName = "COM Pull En.";

/// In a ForceHistory, the x, y and z of each group's centre at the step before. GROMACS's checkpoints have
/// them too.
inline constexpr const char* pullAnchorsName = "pull anchors";

} // namespace quadrille
