// A part of quadrille.hpp: the plan of a calculator's Ewald sum.
#pragma once

#include <quadrille/parts/base.hpp>

namespace quadrille {
inline namespace v1 {

/// All that decides a calculator's Ewald sum. It can be stored, and given to another.
struct Mesh {
    std::array<int, 3> size{}; ///< along the lattice's three shortest vectors, in the order of the box's
    int order = 4;
    double cutoff = 1;       ///< where the sum over pairs ends
    double ewaldRtol = 1e-5; ///< erfc(beta cutoff), of the Gaussian split by which the energy is reported
    int terms = 0;           ///< of the polynomial split that is computed; if there are none, the Gaussian is
    double bandwidth = 0;
    double thickness = 0, height = 0; ///< of a slab: the room for its atoms, and the cell that the mesh fills
    std::array<int, 3> copies{1, 1,
                              1}; ///< of a box that is too small for the cut-off. The mesh fills them all

    bool operator==(const Mesh&) const = default;
};

namespace detail {

using MeshNumbers = std::array<double, QDR_MESH_NUMBER_COUNT>;

inline MeshNumbers numbersOf(const Mesh& m)
{
    return {1.0 * m.size[0],   1.0 * m.size[1],   1.0 * m.size[2],  1.0 * m.order, m.cutoff,
            m.ewaldRtol,       1.0 * m.terms,     m.bandwidth,      m.thickness,   m.height,
            1.0 * m.copies[0], 1.0 * m.copies[1], 1.0 * m.copies[2]};
}

inline Mesh meshOf(const MeshNumbers& n)
{
    const auto whole = [&](qdr_mesh_number which) { return static_cast<int>(n[which]); };
    return {.size = {whole(QDR_MESH_SIZE_A), whole(QDR_MESH_SIZE_B), whole(QDR_MESH_SIZE_C)},
            .order = whole(QDR_MESH_ORDER),
            .cutoff = n[QDR_MESH_CUTOFF],
            .ewaldRtol = n[QDR_MESH_EWALD_RTOL],
            .terms = whole(QDR_MESH_TERMS),
            .bandwidth = n[QDR_MESH_BANDWIDTH],
            .thickness = n[QDR_MESH_THICKNESS],
            .height = n[QDR_MESH_HEIGHT],
            .copies = {whole(QDR_MESH_COPIES_A), whole(QDR_MESH_COPIES_B), whole(QDR_MESH_COPIES_C)}};
}

} // namespace detail

} // namespace v1
} // namespace quadrille
