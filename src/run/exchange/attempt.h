// Which configurations are exchanged at a step. It follows from the energies, the seed and the step alone.
#pragma once

#include "run/exchange/ladder.h"

namespace quadrille {

/// The energies of a replica's configuration at an attempt, in kJ/mol.
struct Standing {
    double potential = 0;
    double volume = 0; ///< nm^3
    /// If the replicas evaluate, this one's potential energy for the configuration of each. Otherwise what
    /// its own configuration would gain in each lambda state.
    std::vector<double> foreign;
};

struct Attempt {
    std::int64_t step = 0;
    std::vector<int> sources; ///< for each replica, the one whose configuration it gets

    /// Of the exchange between a replica and the one before it, if they were tried as neighbours.
    struct Trial {
        int upper = 1;
        double energyTerm = 0, volumeTerm = 0; ///< kT
        double probability = 0;
    };
    std::vector<Trial> trials;
};

/// The replicas whose configurations this one may get at that step.
std::vector<int> partnersAt(const Ladder& ladder, std::int64_t step, int replica);

/// By the Metropolis rule: Sugita and Okamoto, Chem. Phys. Lett. 314, 141 (1999). The many trials of -nex are
/// those of Chodera and Shirts, J. Chem. Phys. 135, 194110 (2011).
Attempt attemptExchanges(const Ladder& ladder, std::int64_t step, std::span<const Standing> standings);

} // namespace quadrille
