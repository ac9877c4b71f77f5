#pragma once

#include "dynamics/kernels/atom_groups.h"

#include <optional>
#include <vector>

namespace quadrille {

/// A constraint network, as kernels/lincs_network.h takes it.
struct NetworkTables {
    std::vector<Link> links;
    std::vector<int> couplingStarts{0}; ///< by link
    std::vector<LinkCoupling> couplings;
    std::vector<int> atoms;         ///< ascending
    std::vector<int> linkStarts{0}; ///< by place in `atoms`
    std::vector<int> linksOfAtom;
};

/// The same, as kernels/lincs_pieces.h takes it: `size` links and atoms for each piece.
struct NetworkPieces {
    int size = 0;
    int couplingCount = 0; ///< the most that any link has
    std::vector<PieceLink> links;
    std::vector<PieceAtom> atoms;
};

/// Each piece has the links within `reach` couplings of its own atoms' links. Empty if the network is too
/// densely connected for that.
std::optional<NetworkPieces> cutIntoPieces(const NetworkTables& network, int reach, int size);

} // namespace quadrille
