// The kinds of force whose providers nothing else needs to know. The layers above define them, and
// context/force_kinds.cpp gives their order.
#pragma once

#include "forces/provider.h"

namespace quadrille {

/// Bonds, angles, dihedrals, CMAP, 1-4 pairs and restraints. Of the nonbonded settings only epsilon-r
/// matters: 1-4 pairs have no cut-off, reaction field or modifier.
extern const ForceKind listedForces;

/// Its ForceKind::addToSample, which computes only the terms that the sampled atoms are in.
void sampleListedForces(const RunInput& input, ForceSample& sample);

/// The pairs, bonded terms and restraints that differ between the states A and B, which the other providers
/// leave out. It must follow `listedForces`, whose energy terms it adds to.
extern const ForceKind perturbedForceKind;

/// Those of core/nmr_restraints.h. The atoms of a restraint may be any distance apart, and on any ranks.
extern const ForceKind distanceRestraints, orientationRestraints;

/// The long-range part of smooth PME and of LJ-PME. docs/pme.md describes it.
extern const ForceKind meshForces;

/// The pair kernels correct the mesh for the excluded pairs within the cut-off. This does so beyond it, for
/// those that the topology lists as Interaction::LooseExclusion.
extern const ForceKind looseExclusionForces;

/// The terms of an Ewald sum that depend on the dipole: epsilon-surface and 3dc. See docs/slabs.md.
extern const ForceKind dipoleForces;

/// The walls of a slab, and the watch that keeps its atoms away from their images along z. See docs/slabs.md.
extern const ForceKind wallForces;

/// Massless particles whose positions follow from those of others, which may be sites too. Each is placed in
/// the periodic image of the first atom that it is built on, and its force is left zero once it is spread.
/// Adopting throws InputError if a site is defined twice, or depends on itself.
extern const ForceKind virtualSites;

/// The force q E(t) on each charge, virtual sites included. In a periodic box it is the gradient of no
/// energy, so as in GROMACS it has neither an energy term nor a virial.
extern const ForceKind electricField;

/// Potentials and constraints on coordinates between centres of mass. See docs/pulling.md.
extern const ForceKind pullForces;

/// AWH's biases, on pull coordinates and on lambda. It must follow the pull code, which passes its forces on
/// to the atoms. docs/awh.md describes it.
extern const ForceKind awhForces;

} // namespace quadrille
