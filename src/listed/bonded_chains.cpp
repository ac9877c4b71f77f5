#include "listed/bonded_chains.h"

#include "core/energies.h"
#include "core/units.h"
#include "listed/correction_chains.h"
#include "listed/kernel_forms.h"

namespace quadrille {
namespace {

/// A chain has two to four atoms, unless it is a position restraint's. CMAP alone reaches a fifth.
constexpr bool fitsAChain(Interaction kind)
{
    if (isPositionRestraint(kind)) return atomsIn(kind) == 1;
    return atomsIn(kind) >= 2 &&
           atomsIn(kind) <= longestChain + (isVirtualSite(kind) || kind == Interaction::Cmap ? 1 : 0);
}
static_assert(std::ranges::all_of(interactionKinds, fitsAChain));

constexpr bool lacksEnergyName(Interaction kind)
{
    using enum InteractionRole;
    const InteractionRole role = traitsOf(kind).role;
    return !traitsOf(kind).energyName &&
           (role == Potential || role == Restraint || role == PositionRestraint);
}
static_assert(std::ranges::none_of(interactionKinds, lacksEnergyName));

/// Gives each term to a chain that already has its atoms, or else to a new one. Longer terms must come first.
class ChainBuilder {
public:
    ChainBuilder(const Topology& topology, bool mayReverse)
        : chainsFrom_(topology.atoms.size()), pairsMayJoin_(!topology.periodicMolecules),
          mayReverse_(mayReverse)
    {
    }

    void add(std::span<const int> atoms, const KernelForm& form, int slot)
    {
        addTerm(atoms, false, form.form, form.parameters, slot);
        addTerm(std::array{atoms.front(), atoms.back()}, true, form.endsForm, form.endsParameters, slot);
    }

    std::vector<ListedChain> take() { return std::move(chains_); }

private:
    void addTerm(std::span<const int> atoms, bool onEnds, int form, const std::vector<double>& parameters,
                 int slot)
    {
        // Such a term is zero wherever its atoms are, even on top of each other.
        if (std::ranges::all_of(parameters, [](double p) { return p == 0; })) return;

        ChainTerm term{form, {parameters.begin(), parameters.end()}, slot};
        std::vector<ChainTerm>& terms = chainFor(atoms, onEnds).terms;
        const auto series = std::ranges::find(terms, slot, &ChainTerm::energySlot);
        if (form != fourierSeriesForm || series == terms.end()) {
            terms.push_back(std::move(term));
            return;
        }
        series->parameters.resize(std::max(series->parameters.size(), term.parameters.size()));
        for (size_t n = 0; n < term.parameters.size(); ++n)
            series->parameters[n] += term.parameters[n];
    }

    [[nodiscard]] bool fits(const std::vector<int>& chain, std::span<const int> atoms, bool onEnds) const
    {
        // In a periodic molecule, the way along a chain need not lead to the nearest image of its end.
        if (onEnds) return chain.back() == atoms.back() && (pairsMayJoin_ || chain.size() == 2);
        return chain.size() >= atoms.size() && std::equal(atoms.begin(), atoms.end(), chain.begin());
    }

    ListedChain& chainFor(std::span<const int> atoms, bool onEnds)
    {
        // Every term reads the same from either end.
        const std::vector<int> reversed(atoms.rbegin(), atoms.rend());
        const std::array<std::span<const int>, 2> ways{atoms, reversed};
        for (const std::span<const int> way : std::span(ways).first(mayReverse_ ? 2 : 1))
            for (const int chain : chainsFrom_[way.front()])
                if (fits(chains_[chain].atoms, way, onEnds)) return chains_[chain];

        chainsFrom_[atoms.front()].push_back(static_cast<int>(chains_.size()));
        return chains_.emplace_back(ListedChain{{atoms.begin(), atoms.end()}});
    }

    std::vector<ListedChain> chains_;
    std::vector<std::vector<int>> chainsFrom_; ///< for each atom, the chains that start at it
    bool pairsMayJoin_, mayReverse_;
};

void addPairs(ChainBuilder& builder, const InteractionList& list, int firstSlot, const Topology& topology,
              const NonbondedSettings& settings)
{
    const double coulombScale = settings.epsilonR == 0 ? 0 : coulombConstant / settings.epsilonR;
    const auto groupCount = static_cast<int>(topology.energyGroups.size());
    for (int n = 0; n < list.size(); ++n) {
        const std::span<const int> atoms = list.atomsOf(n);
        const InteractionParameters& p = list.parametersOf(n);
        const Atom &one = topology.atoms[atoms[0]], &other = topology.atoms[atoms[1]];
        const double charges =
            list.kind == Interaction::Pair14 ? topology.coulomb14Scale * one.charge * other.charge : p[2];
        const int slot = firstSlot + 2 * groupPairIndex(one.energyGroup, other.energyGroup, groupCount);
        builder.add(atoms, kernelFormOf(list.kind, p), slot);
        builder.add(atoms, {.endsForm = coulombEndsForm, .endsParameters = {coulombScale * charges}},
                    slot + 1);
    }
}

using ListsAndSlots = std::vector<std::pair<const InteractionList*, int>>;

ListsAndSlots assignSlots(const Topology& topology, BondedSlots& slots)
{
    using enum InteractionRole;
    ListsAndSlots lists;
    const auto groupCount = static_cast<int>(topology.energyGroups.size());
    for (const InteractionRole role : {Potential, Pair, PositionRestraint, Restraint})
        for (const Interaction kind : interactionKinds) {
            const InteractionList* list = topology.find(kind);
            if (list == nullptr || traitsOf(kind).role != role) continue;
            std::vector<std::string>& names = role == Potential ? slots.potentials : slots.restraints;
            lists.emplace_back(list, role == Pair ? std::ssize(slots.potentials) : slots.count());
            if (role == Pair)
                slots.groupPairCount = std::max(1, groupPairCount(groupCount));
            else
                names.emplace_back(traitsOf(kind).energyName);
        }
    return lists;
}

} // namespace

BondedSlots bondedSlotsOf(const Topology& topology)
{
    BondedSlots slots;
    assignSlots(topology, slots);
    return slots;
}

BondedChains chainBondedTerms(const Topology& topology, const NonbondedSettings& settings, bool reproducible)
{
    BondedChains result;
    const ListsAndSlots lists = assignSlots(topology, result.slots);
    ChainBuilder builder(topology, !reproducible);
    for (int length = longestChain; length >= 2; --length)
        for (const auto& [list, slot] : lists) {
            if (atomsIn(list->kind) != length) continue;
            if (isPair(list->kind))
                addPairs(builder, *list, slot, topology, settings);
            else
                for (int n = 0; n < list->size(); ++n)
                    builder.add(list->atomsOf(n), kernelFormOf(list->kind, list->parametersOf(n)), slot);
        }
    result.chains = builder.take();

    for (const auto& [list, slot] : lists) {
        if (list->kind == Interaction::Cmap)
            result.mapPoints = chainCorrectionMaps(*list, topology.correctionMaps, slot, result.chains);
        for (int n = 0; isPositionRestraint(list->kind) && n < list->size(); ++n) {
            const KernelForm well = kernelFormOf(list->kind, list->parametersOf(n));
            result.chains.push_back({{list->atomsOf(n)[0]},
                                     {{well.form, {well.parameters.begin(), well.parameters.end()}, slot}}});
        }
    }
    return result;
}

} // namespace quadrille
