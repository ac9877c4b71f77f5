#pragma once

#include "core/nmr_restraints.h"

#include <optional>
#include <string>
#include <vector>

namespace quadrille {

/// A row of a table, beginning with the time in ps.
using TableRow = std::vector<double>;

/// What the biases of a run have for its outputs since the last report.
struct BiasReport {
    std::vector<TableRow> pullPositions, pullForces; ///< for pullx.xvg and pullf.xvg
    std::vector<std::vector<float>> awhBlocks;       ///< for the last step's frame of the energy file
    std::vector<std::string> notes;                  ///< paragraphs for the log
    std::optional<int> lambdaState;                  ///< that the steps ran in, if the lambdas jump
    NmrSamples nmr;                                  ///< of the last step
};

} // namespace quadrille
