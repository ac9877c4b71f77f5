#include "nbnxm/list/pair_atoms.h"

namespace quadrille {
namespace {

/// The local number of a home atom, or -1. Home atoms are in the order of their global numbers, so the
/// distance from `near`, which is one of them, is mostly the same in both.
int findAtHome(const Topology& share, int globalNumber, int near)
{
    const int guess = near + (globalNumber - share.globalNumber(near));
    if (guess >= 0 && guess < share.homeCount() && share.globalNumber(guess) == globalNumber) return guess;
    const std::span home = std::span(share.globalNumbers).first(share.homeCount());
    const auto found = std::ranges::lower_bound(home, globalNumber);
    return found != home.end() && *found == globalNumber ? static_cast<int>(found - home.begin()) : -1;
}

} // namespace

PairAtoms::PairAtoms(const PairModel& model, const Topology& whole, const Topology& share)
    : charges(share.atomCount()), types(share.atomCount())
{
    struct Crossing {
        int partner, atom;
        size_t place; ///< in the atom's list
    };
    std::vector<Crossing> crossings;
    std::vector<int>& partners = exclusions.partners;
    const auto endList = [&] { exclusions.starts.push_back(static_cast<int>(partners.size())); };

    activeAtoms.reserve(share.homeCount());
    exclusions.starts.reserve(share.atomCount() + 2);
    for (int atom = 0; atom < share.atomCount(); ++atom, endList()) {
        const int number = share.globalNumber(atom);
        if (atom >= share.homeCount() || !model.isActive[number]) continue;
        activeAtoms.push_back(atom);
        charges[atom] = model.charges[number];
        types[atom] = model.types[number];
        for (const int partner : whole.exclusions.of(number)) {
            if (!model.isActive[partner]) continue;
            partners.push_back(findAtHome(share, partner, atom));
            if (partners.back() < 0) crossings.push_back({partner, atom, partners.size() - 1});
        }
    }

    std::ranges::stable_sort(crossings, {}, &Crossing::partner);
    for (size_t n = 0; n < crossings.size(); ++n) {
        partners[crossings[n].place] = firstRemotePartner() + static_cast<int>(remotePartners.size());
        partners.push_back(crossings[n].atom);
        if (n + 1 < crossings.size() && crossings[n + 1].partner == crossings[n].partner) continue;
        remotePartners.push_back(crossings[n].partner);
        endList();
    }
    endList();
}

} // namespace quadrille
