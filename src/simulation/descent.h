#pragma once

#include "simulation/simulation.h"

namespace quadrille {

/// Makes a `steep` input ready for a Simulation. As in GROMACS, every mass becomes 1, and steps count from 0.
/// See also setAsideFrozenOverlaps.
void adaptToMinimisation(RunInput& input);

/// A minimisation is `Stuck` if atoms overlap and no step parts them.
enum class Convergence { NotYet, ToTolerance, ToPrecision, OutOfSteps, Stuck };

/// The lowest configuration that a minimisation has found so far.
struct Descent {
    Report report; ///< without energies while atoms overlap; the last one has only a frame
    Convergence convergence = Convergence::NotYet;
    double move = 0;                   ///< nm, of the atom with the greatest force, in the step that led here
    double energy = 0;                 ///< kJ/mol; while atoms overlap, only their repulsion
    int overlapCount = 0;              ///< of pairs
    std::array<int, 2> worstOverlap{}; ///< the atoms that repel each other most, if any overlap
    double greatestForce = 0;          ///< kJ/mol/nm, along the constraints and the free axes
    double rmsForce = 0;
    int atom = 0; ///< with the greatest force
};

} // namespace quadrille
