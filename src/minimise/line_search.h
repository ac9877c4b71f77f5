#pragma once

#include "minimise/search_directions.h"

namespace quadrille {

/// The steps of cg and l-bfgs, each of which searches one line. All ranks make each call together.
class LineSearch {
public:
    /// Moves the atoms from the start by `stride` times the line, and gives the energy there. That is
    /// infinite if it can't be had.
    using Probe = std::function<double(const AtomVector& line, double stride)>;

    /// `start` always holds the forces at the start of a step, and `probed` those that the last probe found.
    /// The arguments must outlive it.
    LineSearch(const RunSettings& settings, bool hasConstraints, VectorSpace& space, const AtomVector& start,
               const AtomVector& probed);

    /// Probes until the last probe is a step to take, and returns the furthest that an atom has moved in
    /// that, in nm. It returns nothing once rounding hides the way down. Energies are uncertain by `noise`.
    std::optional<double> step(double energy, double noise, const Probe& probe);

private:
    /// Along `line_`.
    std::optional<double> search(double energy, double noise, const Probe& probe);

    const AtomVector &start_, &probed_;
    double firstMove_, longestMove_; ///< nm
    std::unique_ptr<SearchDirections> directions_;
    AtomVector line_;
    double stride_ = 0; ///< to try first; 0 before the first step
    double lowestEnergy_ = std::numeric_limits<double>::infinity(), lowestNorm_ = lowestEnergy_;
    int idleCount_ = 0; ///< the steps since either fell
};

} // namespace quadrille
