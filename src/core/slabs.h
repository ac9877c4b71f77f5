// A system that is periodic in x and y alone.
#pragma once

#include <array>

namespace quadrille {

/// The powers of the distance in a wall's potential.
enum class WallKind { NineThree, TenFour, TwelveSix };

struct Wall {
    int type = 0;       ///< wall-atomtype: its row in the LennardJonesTable
    double density = 0; ///< 1/nm^3 for 9-3, and 1/nm^2 for 10-4
};

struct SlabSettings {
    std::array<Wall, 2> walls{}; ///< the first is at z = 0, and the second at the top of the box
    WallKind wallKind = WallKind::NineThree;
    double linearBelow = -1; ///< wall-r-linpot, nm; if it is not positive, an atom beyond a wall is a fault
    double meshStretch = 1;  ///< wall-ewald-zfac: the mesh's cell is so many times as high as the box
};

} // namespace quadrille
