// The forces of a calculator, and the part of a system that they act on.
#pragma once

#include "forces/force_set.h"

namespace quadrille::api {

class Options;
class System;

/// As it is asked for, without a plan. For a slab it has MeshSettings::correctsSlab, even without a mesh.
NonbondedSettings potentialOf(const System& system, const Options& options);
inline int periodicAxesOf(const NonbondedSettings& potential)
{
    return potential.mesh.correctsSlab ? 2 : 3;
}

ForceKinds calculatorForces();

/// The atoms, their table and their exclusions, and if it is `withPairs` the scaled pairs.
Topology nonbondedPartOf(const System& system, const NonbondedSettings& settings, bool withPairs);

/// In e, as kernels take them.
std::vector<float> chargesOf(const Topology& topology);

} // namespace quadrille::api
