#include "dynamics/coupling/frozen_molecules.h"

namespace quadrille {
namespace {

/// For each atom, those that it is bonded to, if both are frozen along the axis.
Exclusions frozenBonds(const Topology& topology, int axis)
{
    std::vector<std::array<int, 2>> bonds;
    for (const InteractionList& list : topology.interactions) {
        if (!traitsOf(list.kind).isChemicalBond) continue;
        // A molecule that is bonded to its own image can't be made whole, and has to stretch with the box.
        if (topology.periodicMolecules && list.kind != Interaction::Settle) continue;
        for (int n = 0; n < list.size(); ++n) {
            const std::span<const int> atoms = list.atomsOf(n);
            for (size_t one = 0; one < atoms.size(); ++one)
                for (const int other : atoms.subspan(one + 1))
                    if (topology.atoms[atoms[one]].isFrozenAlong(axis) &&
                        topology.atoms[other].isFrozenAlong(axis))
                        bonds.push_back({atoms[one], other});
        }
    }
    return Exclusions::fromPairs(topology.atomCount(), bonds);
}

/// How many of the axis's box vector lie between `d` and its shortest image.
double imagesAlong(int axis, const std::array<Vec3, 3>& edges, Vec3 d)
{
    for (int later = 2; later > axis; --later)
        d -= std::rint(d[later] / edges[later][later]) * edges[later];
    return std::rint(d[axis] / edges[axis][axis]);
}

} // namespace

std::vector<Vec3> joinFrozenMolecules(const Topology& topology, const Frame& frame, bool intoBox,
                                      int keptAxes)
{
    const std::array edges{frame.box.a, frame.box.b, frame.box.c};
    std::vector<Vec3> positions = frame.positions;
    std::vector<int> piece;
    // A box vector leans only along the axes before its own.
    for (int axis = 2; axis >= 0; --axis) {
        if ((keptAxes >> axis & 1) != 0) continue;
        const auto shift = [&](int atom, double images) {
            if (images != 0) positions[atom] -= images * edges[axis];
        };
        const Exclusions bonds = frozenBonds(topology, axis);
        std::vector<bool> isPlaced(positions.size());
        for (int first = 0; first < topology.atomCount(); ++first) {
            if (isPlaced[first] || !topology.atoms[first].isFrozenAlong(axis)) continue;
            isPlaced[first] = true;
            piece = {first};
            double sum = 0;
            for (size_t n = 0; n < piece.size(); ++n) {
                const int atom = piece[n];
                sum += positions[atom][axis];
                for (const int other : bonds.of(atom)) {
                    if (isPlaced[other]) continue;
                    isPlaced[other] = true;
                    shift(other, imagesAlong(axis, edges, positions[other] - positions[atom]));
                    piece.push_back(other);
                }
            }
            if (!intoBox) continue;
            const double centre = sum / static_cast<double>(piece.size());
            for (const int atom : piece)
                shift(atom, std::floor(centre / edges[axis][axis]));
        }
    }
    return positions;
}

} // namespace quadrille
