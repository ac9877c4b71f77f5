// The cheapest polynomial split for a tolerance, where the cut-off is free too. No clock is read.
#pragma once

#include "core/settings.h"
#include "ewald/split_costs.h"

namespace quadrille {

struct FreeSplitTask {
    Vec3 lengths; ///< nm, of the box vectors
    /// The forces on unit charges at random places, a mean `separation` in nm apart, may err by this share of
    /// the force between neighbours.
    double error = 0, separation = 0;
    std::vector<double> cutoffs; ///< nm, to choose from

    double atomCount = 0;
    double ljShare = 0, ljCutoff = 0; ///< that share of the atoms is listed to at least this distance in nm
    double meanDensity = 0;           ///< 1/nm^3
    /// The density within so many nm of an atom, if the atoms are not spread evenly.
    std::function<double(double)> densityWithin;
};

/// Empty if every mesh would be too large. An error that no split reaches gets the most accurate.
std::optional<PolynomialSplit> chooseFreeSplit(const FreeSplitTask& task, const SplitCosts& costs);

} // namespace quadrille
