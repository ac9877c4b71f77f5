// Atoms that overlap repel each other by more than a device's fixed-point sums hold. That repulsion is then
// larger than all other terms by orders of magnitude, so a minimiser needs nothing else until they have
// parted.
#pragma once

#include "core/run_input.h"

namespace quadrille {

struct Overlap {
    int first = 0, second = 0; ///< atoms
    double energy = 0;         ///< C12/r^12, kJ/mol; infinite if they coincide
    Vec3 force;                ///< on the second, kJ/mol/nm
};

/// The pairs, 1-4 pairs among them, that repel each other by more than 100,000 kJ/mol at the first step's
/// lambda. One that has a soft core there does not count. Charges that coincide do, whatever their signs.
std::vector<Overlap> findOverlaps(const RunInput& input, const Box& box, std::span<const Vec3> positions);

/// The overlap's force. If that lies wholly along axes that both atoms are frozen along, it is tilted a
/// little towards a free one: the atoms are on a ridge, off which any other force would push them.
Vec3 partingForce(const Overlap& overlap, const Topology& topology);

} // namespace quadrille
