#pragma once

#include "nbnxm/pair_model.h"

namespace quadrille {

/// What the pair list knows of the atoms of one rank's share, by their local numbers. Only home atoms are
/// active.
///
/// A stranger is an atom that is at home elsewhere, and that a home atom excludes. The numbers from
/// `firstStranger()` on stand for the strangers when they come as guests, and one more for every other guest.
struct PairAtoms {
    PairAtoms(const PairModel& model, const Topology& whole, const Topology& share);

    [[nodiscard]] int firstStranger() const { return static_cast<int>(types.size()); }
    [[nodiscard]] int numberCount() const { return firstStranger() + static_cast<int>(strangers.size()) + 1; }

    std::vector<int> activeAtoms;
    std::vector<float> charges;
    std::vector<int> types;
    std::vector<int> strangers; ///< global numbers, ascending
    Exclusions exclusions;      ///< among the active atoms, and between those and the strangers
};

} // namespace quadrille
