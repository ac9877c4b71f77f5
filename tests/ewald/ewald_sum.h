#pragma once

#include "core/run_input.h"

namespace quadrille::test {

/// All the nonbonded terms in double precision, with a plain sum over waves in place of the mesh.
struct EwaldSum {
    EwaldSum(const Topology& topology, const NonbondedSettings& settings, const Frame& frame);

    std::vector<Vec3> forces;
    std::vector<double> uncertainties; ///< of the forces of the pairs within the cut-off, in single precision
    double coulombPairs = 0, dispersionPairs = 0, coulombWaves = 0, dispersionWaves = 0;
    double squaredWaveForces = 0;
};

} // namespace quadrille::test
