#include "alchemy/perturbed_list.h"

#include "alchemy/kernels/perturbed_search.h"
#include "domdec/local_topology.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

#include <numeric>

namespace quadrille {
namespace {

/// In nm. The plan of the other pairs counts on the atoms that its clusters bring in from beyond the radius.
constexpr double clusterAllowance = 0.05;

Float2 scaled(LennardJones lj)
{
    return {static_cast<float>(6 * lj.c6), static_cast<float>(12 * lj.c12)};
}

} // namespace

PerturbedList::PerturbedList(const ForceSetup& setup)
    : settings_(setup.input.settings.nonbonded), domain_(setup.domain),
      program_(setup.device, "alchemy/kernels/perturbed_search.h"), ljTable_(setup.device, 0),
      meshOfType_(setup.device, 0), atoms_(setup.device, 0), perturbedAtoms_(setup.device, 0),
      placeOfAtom_(setup.device, 0), starts_(setup.device, 0), excluded_(setup.device, 0),
      foundCount_(setup.device, 1), packs_(setup.device, 0)
{
    const LennardJonesTable& table = setup.input.topology.lennardJones;
    std::vector<Float2> pairs(table.pairs.size()), onMesh(table.typeCount);
    std::ranges::transform(table.pairs, pairs.begin(), scaled);
    for (int type = 0; type < table.typeCount; ++type) {
        const MeshDispersion own(table(type, type), settings_.mesh.dispersion);
        onMesh[type] = {static_cast<float>(own.radius), static_cast<float>(own.strength)};
    }
    ljTable_.assign(pairs);
    meshOfType_.assign(onMesh);
}

PerturbedList::~PerturbedList() = default;

void PerturbedList::adopt()
{
    const Topology& share = domain_.topology();
    const double chargeScale = std::sqrt(coulombFactor(settings_));
    std::vector<AtomEnds> atoms(share.atomCount());
    std::vector<int> perturbed, placeOfAtom(share.atomCount(), -1);
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        const auto [mass, charge, type] = share.endsOf(share.atoms[atom]);
        atoms[atom] = {{float(chargeScale * charge[0]), float(chargeScale * charge[1])}, {type[0], type[1]}};
        if (share.atoms[atom].isPerturbed()) perturbed.push_back(atom);
    }
    std::ranges::sort(perturbed, {}, [&](int atom) { return share.globalNumber(atom); });
    perturbedCount_ = static_cast<int>(perturbed.size());
    for (int place = 0; place < perturbedCount_; ++place)
        placeOfAtom[perturbed[place]] = place;
    atoms_.store(atoms);
    perturbedAtoms_.store(perturbed);
    placeOfAtom_.store(placeOfAtom);
    listExclusions(placeOfAtom);
    packPairs14();
    makeRoom(0);
    isListed_ = false;
}

void PerturbedList::listExclusions(std::span<const int> placeOfAtom)
{
    const Topology& share = domain_.topology();
    const LocalTopology* local = domain_.local();
    std::vector<std::array<int, 2>> atomsAndPlaces;
    for (int atom = 0; atom < share.atomCount(); ++atom) {
        if (placeOfAtom[atom] < 0) continue;
        const auto partners =
            local != nullptr ? local->links().toExcluded(local->patternOf(atom)) : share.exclusions.of(atom);
        for (const int given : partners) {
            const int partner = local != nullptr ? local->find(share.globalNumber(atom) + given) : given;
            if (partner >= 0 && partner < share.homeCount())
                atomsAndPlaces.push_back({partner, placeOfAtom[atom]});
        }
    }
    std::ranges::sort(atomsAndPlaces);
    std::vector<int> starts(share.homeCount() + 1), excluded;
    for (const auto [atom, place] : atomsAndPlaces) {
        ++starts[atom + 1];
        excluded.push_back(place);
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    starts_.store(starts);
    excluded_.store(excluded);
}

void PerturbedList::packPairs14()
{
    const Topology& share = domain_.topology();
    const InteractionList* list = share.find(Interaction::Pair14);
    const double coulombScale = coulombFactor(settings_) * share.coulomb14Scale;
    pairs14_.clear();
    for (int n = 0; list != nullptr && n < list->size(); ++n) {
        if (!share.isPerturbed(*list, n)) continue;
        const int atom = list->atomsOf(n)[0], partner = list->atomsOf(n)[1];
        if (pairs14_.empty() || pairs14_.back().atom != atom || pairs14_.back().size == packSize)
            std::ranges::fill(pairs14_.emplace_back(PairPack{atom, pair14Pack}).partners, atom);
        PairPack& pack = pairs14_.back();
        const int lane = pack.size++;
        pack.partners[lane] = partner;
        for (const int state : {0, 1}) {
            const InteractionParameters& p = state == 0 ? list->parametersOf(n) : list->parametersInB(n);
            const Float2 lj = scaled({p[0], p[1]});
            pack.qq[state][lane] =
                static_cast<float>(coulombScale * share.endsOf(share.atoms[atom]).charge[state] *
                                   share.endsOf(share.atoms[partner]).charge[state]);
            pack.c6[state][lane] = lj.x;
            pack.c12[state][lane] = lj.y;
        }
    }
}

/// A small molecule's neighbours vary much more in number than a whole system's pairs do.
void PerturbedList::makeRoom(size_t foundCount)
{
    const size_t needed = pairs14_.size() + foundCount;
    if (packs_.size() < needed + needed / 8) packs_.reset(needed + needed / 4 + 16);
    packs_.write(pairs14_);
}

void PerturbedList::update(const ForceCall& call)
{
    if (std::exchange(isListed_, true) && call.work.lists != ListNeed::Search) return;
    search(call);
    if (call.work.keepsRoom) return;
    const size_t found = foundCount_.read().front(), room = packs_.size();
    makeRoom(found);
    if (packs_.size() != room) search(call);
}

int PerturbedList::mostPacks() const
{
    const auto room = static_cast<int>(packs_.size());
    if (packs_.device().traits().backend != Backend::Host) return room;
    return std::min(room, fixedCount() + *foundCount_.handle());
}

void PerturbedList::search(const ForceCall& call)
{
    const Topology& share = domain_.topology();
    const double radius = std::max(call.listRadius, settings_.cutoff()) + clusterAllowance;
    const SearchTask task{static_cast<float>(radius * radius), perturbedCount_,
                          share.lennardJones.typeCount,        fixedCount(),
                          static_cast<int>(packs_.size()),     call.work.keepsRoom};
    foundCount_.zero();
    program_.launch(NAMED(findPerturbedPairs), share.homeCount(), task, perturbedAtoms_, placeOfAtom_,
                    starts_, excluded_, atoms_, ljTable_, meshOfType_, call.particles.box,
                    call.particles.positions, packs_, foundCount_, call.particles.status);
}

} // namespace quadrille
