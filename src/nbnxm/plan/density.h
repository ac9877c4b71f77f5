// How crowded a system's active atoms are, for the models of its cost and error.
#pragma once

#include "core/run_input.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {

/// Active atoms per nm^3 where they are, so the liquid's density for a slab or a droplet: the mean, over
/// atoms, of the density in cubes of about `cellSize` nm. It is never below the density of the whole box, nor
/// below that of one atom in it.
double localDensity(const PairModel& model, const Frame& frame, double cellSize);

/// The share of the active atoms that have LJ. It is never zero.
double ljShare(const PairModel& model);

} // namespace quadrille
