// Systems that Quadrille makes itself, at a cost linear in their size. Equal arguments give equal bits.
// Each is at its liquid's density and temperature, in a nearly cubic box, and starts from a lattice that
// melts within picoseconds. The caller sets the number of steps. No step is due for a trajectory.
#pragma once

#include "core/run_input.h"

namespace quadrille {

/// The sizes that these functions take. Fewer atoms would leave the box too small for the cut-off.
inline constexpr int fewestBuiltInAtoms = 1000, mostBuiltInAtoms = 100'000'000;

/// One chain of polyethylene at 450 K, with anisotropic united atoms: each CH2 is a carbon that holds the
/// mass and a virtual site that holds the LJ. The cut-off is 0.9 nm and the step 1 fs. `atomCount` includes
/// the sites, and is rounded down to an even number. Each site lies on its carbon until it is constructed.
RunInput makePolyCh2(int atomCount);

/// Rigid SPC/E water at 300 K, with a reaction field beyond 1 nm and a step of 2 fs. `atomCount` is rounded
/// down to whole molecules.
RunInput makeWater(int atomCount);

/// Seven short chains in water, with a bit of everything: PME, bonded terms, virtual sites, LINCS and SETTLE,
/// a thermostat and a barostat. Unlike the others it has a triclinic box, and is far from equilibrium. Its
/// bits follow from IEEE 754 alone, whatever the compiler and its libraries.
RunInput makeSolution();

} // namespace quadrille
