#include "nbnxm/list/pair_atoms.h"

#include "domdec/local_topology.h"

namespace quadrille {

PairAtoms::PairAtoms(const PairModel& model, const Domain& domain)
    : charges(domain.topology().atomCount()), types(charges.size())
{
    activeAtoms.reserve(domain.topology().homeCount());
    exclusions.starts.reserve(charges.size() + 2);
    if (const LocalTopology* local = domain.local())
        takeShare(model, *local);
    else
        takeWhole(model, domain.topology());
    endList();
}

void PairAtoms::takeWhole(const PairModel& model, const Topology& whole)
{
    for (int atom = 0; atom < whole.atomCount(); ++atom, endList()) {
        if (!model.isActive[atom]) continue;
        activeAtoms.push_back(atom);
        charges[atom] = model.charges[atom];
        types[atom] = model.types[atom];
        for (const int partner : whole.exclusions.of(atom))
            if (model.isActive[partner]) exclusions.partners.push_back(partner);
    }
}

void PairAtoms::takeShare(const PairModel& model, const LocalTopology& local)
{
    const Topology& share = local.topology();
    const int atomCount = share.atomCount(), homeCount = share.homeCount();
    std::vector<char> isActive(atomCount);
    for (int atom = 0; atom < homeCount; ++atom) {
        const Atom& own = share.atoms[atom];
        charges[atom] = model.chargeOf(own);
        types[atom] = model.typeOf(own);
        isActive[atom] = model.hasBeenActive(share.globalNumbers[atom], own) ? 1 : 0;
    }

    struct Crossing {
        int partner, atom;
        size_t place; ///< in the atom's list
    };
    std::vector<Crossing> crossings;
    std::vector<int>& partners = exclusions.partners;
    for (int atom = 0; atom < atomCount; ++atom, endList()) {
        if (isActive[atom] == 0) continue;
        activeAtoms.push_back(atom);
        for (const int offset : local.links().toExcluded(local.patternOf(atom))) {
            const int atHome = local.findAtHome(atom, offset), number = share.globalNumbers[atom] + offset;
            if (atHome >= 0 ? isActive[atHome] == 0 : !model.hasBeenActive(number, local.atomOf(number)))
                continue;
            if (atHome < 0) crossings.push_back({number, atom, partners.size()});
            partners.push_back(atHome);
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
}

} // namespace quadrille
