#pragma once

#include "domdec/domain.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {

/// What the pair list knows of the atoms of one rank's share, by their local numbers. Only home atoms are
/// active.
///
/// A remote partner is an atom that is at home elsewhere, and that a home atom excludes. The numbers from
/// `firstRemotePartner()` on stand for the remote partners in the halo, and one more for every other halo
/// atom.
struct PairAtoms {
    PairAtoms(const PairModel& model, const Domain& domain);

    [[nodiscard]] int firstRemotePartner() const { return static_cast<int>(types.size()); }
    [[nodiscard]] int numberCount() const
    {
        return firstRemotePartner() + static_cast<int>(remotePartners.size()) + 1;
    }

    std::vector<int> activeAtoms;
    std::vector<float> charges;
    std::vector<int> types;
    std::vector<int> remotePartners; ///< global numbers, ascending
    Exclusions exclusions;           ///< among the active atoms, and between those and the remote partners

private:
    void takeWhole(const PairModel& model, const Topology& whole);
    void takeShare(const PairModel& model, const LocalTopology& local);
    void endList() { exclusions.starts.push_back(static_cast<int>(exclusions.partners.size())); }
};

} // namespace quadrille
