// Files as GROMACS 4.6 to 2018 wrote them. No such release is at hand, so the tests write their own, and have
// `gmx dump` confirm them.
#pragma once

#include <string>

namespace quadrille::test {

struct OldTpr {
    enum Content {
        Plain,
        Rare,   ///< what `gmx dump` misreads: a pulsed field, direction-relative, and any pulling of
                ///< GROMACS 4.6
        Refused ///< the group scheme, and the methods that Quadrille or GROMACS has no longer
    };

    int version = 83; ///< up to 115
    Content content = Plain;
    bool isDouble = false;
};

/// A rigid water with a virtual site, and a chain of four atoms, with PME, free energy, pulling and a field.
std::string encode(const OldTpr& file);

/// GROMACS's checkpoint of version 22 or 23 without AWH, as an older version. Its log must be md.log.
std::string agedCheckpoint(const std::string& bytes, int version);

} // namespace quadrille::test
