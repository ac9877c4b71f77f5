#pragma once

#include "core/topology.h"

namespace quadrille {

/// An atom, and the one from which a bond or the construction of a site leads to it.
struct Branch {
    int atom, parent; ///< the same in the first atom of a molecule
};

/// Every atom once, molecule by molecule, and each after its parent. With `joins`, only those kinds count.
std::vector<Branch> walkMolecules(const Topology& topology, bool (*joins)(Interaction) = nullptr);

} // namespace quadrille
