#include "listed/bonded_chains.h"

#include "core/energies.h"
#include "core/units.h"
#include "listed/correction_chains.h"
#include "listed/kernel_forms.h"

#include <unordered_map>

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

/// Numbers the distinct terms, and the distinct lists of them that chains come to have.
class TermTable {
public:
    static constexpr int noTerm = -1, emptyList = 0;

    /// A term whose parameters are all zero is none, since it is zero even for atoms on top of each other.
    int term(int form, std::span<const double> parameters, int slot)
    {
        if (std::ranges::all_of(parameters, [](double p) { return p == 0; })) return noTerm;
        terms_.push_back({form, {parameters.begin(), parameters.end()}, slot});
        return static_cast<int>(terms_.size()) - 1;
    }

    int withTerm(int list, int term)
    {
        const auto [known, isNew] =
            extended_.try_emplace(std::int64_t{list} << 32 | term, static_cast<int>(lists_.size()));
        if (isNew) lists_.push_back(std::make_shared<const ChainTerms>(joined(*lists_[list], terms_[term])));
        return known->second;
    }

    [[nodiscard]] bool isDirected(int term) const { return terms_[term].form >= firstDirectedForm; }
    [[nodiscard]] const std::shared_ptr<const ChainTerms>& list(int number) const { return lists_[number]; }

private:
    static ChainTerms joined(ChainTerms terms, const ChainTerm& term)
    {
        const auto series = std::ranges::find(terms, term.energySlot, &ChainTerm::energySlot);
        if (term.form != fourierSeriesForm || series == terms.end()) {
            terms.push_back(term);
            return terms;
        }
        series->parameters.resize(std::max(series->parameters.size(), term.parameters.size()));
        for (size_t n = 0; n < term.parameters.size(); ++n)
            series->parameters[n] += term.parameters[n];
        return terms;
    }

    std::vector<ChainTerm> terms_;
    std::vector<std::shared_ptr<const ChainTerms>> lists_{std::make_shared<const ChainTerms>()};
    std::unordered_map<std::int64_t, int> extended_; ///< by a list and a term
};

/// Gives each term to a chain that already has its atoms, or else to a new one. Longer terms must come first.
class ChainBuilder {
public:
    ChainBuilder(const Topology& topology, const NonbondedSettings& settings, bool mayReverse)
        : topology_(topology),
          coulombScale_(settings.epsilonR == 0 ? 0 : coulombConstant / settings.epsilonR),
          mayReverse_(mayReverse), firstFrom_(topology.atoms.size(), -1)
    {
    }

    void add(const InteractionList& list, int firstSlot)
    {
        const auto groupCount = static_cast<int>(topology_.energyGroups.size());
        std::vector<Terms> bySet(list.parameterSets.size());
        for (int n = 0; n < list.size(); ++n) {
            if (topology_.isPerturbed(list, n)) continue;
            const std::span<const int> atoms = list.atomsOf(n);
            const InteractionParameters& p = list.parametersOf(n);
            const Atom &one = topology_.atoms[atoms.front()], &other = topology_.atoms[atoms.back()];
            const int slot =
                firstSlot + (isPair(list.kind) && groupCount > 0
                                 ? 2 * groupPairIndex(one.energyGroup, other.energyGroup, groupCount)
                                 : 0);
            Terms& terms = bySet[list.parameterSet[n]];
            if (terms.slot != slot) {
                const KernelForm form = kernelFormOf(list.kind, p);
                terms = {slot, table_.term(form.form, form.parameters, slot),
                         table_.term(form.endsForm, form.endsParameters, slot)};
            }
            addTerm(atoms, false, terms.onAll);
            const std::array ends{atoms.front(), atoms.back()};
            addTerm(ends, true, terms.onEnds);
            if (!isPair(list.kind)) continue;
            const double charges = list.kind == Interaction::Pair14
                                       ? topology_.coulomb14Scale * one.charge * other.charge
                                       : p[2];
            addTerm(ends, true, coulombTerm(coulombScale_ * charges, slot + 1));
        }
    }

    [[nodiscard]] std::vector<ListedChain> chains() const
    {
        std::vector<ListedChain> chains(drafts_.size());
        for (size_t n = 0; const Draft& draft : drafts_) {
            chains[n].atoms.assign(draft.atoms.begin(), draft.atoms.begin() + draft.length);
            chains[n++].terms = table_.list(draft.terms);
        }
        return chains;
    }

private:
    /// Those of one set of parameters.
    struct Terms {
        int slot = -1, onAll = TermTable::noTerm, onEnds = TermTable::noTerm;
    };

    struct Draft {
        std::array<int, longestChain> atoms{};
        int length = 0, terms = TermTable::emptyList;
        int next = -1; ///< that starts at the same atom
    };

    int coulombTerm(double strength, int slot)
    {
        const auto [known, isNew] = coulombTerms_[slot].try_emplace(strength);
        if (isNew) known->second = table_.term(coulombEndsForm, {&strength, 1}, slot);
        return known->second;
    }

    void addTerm(std::span<const int> atoms, bool onEnds, int term)
    {
        if (term == TermTable::noTerm) return;
        Draft& chain = chainFor(atoms, onEnds, mayReverse_ && !table_.isDirected(term));
        chain.terms = table_.withTerm(chain.terms, term);
    }

    [[nodiscard]] bool fits(const Draft& chain, std::span<const int> atoms, bool onEnds) const
    {
        // In a periodic molecule, the way along a chain need not lead to the nearest image of its end.
        if (onEnds)
            return chain.atoms[chain.length - 1] == atoms.back() &&
                   (!topology_.periodicMolecules || chain.length == 2);
        return chain.length >= std::ssize(atoms) &&
               std::ranges::mismatch(atoms, chain.atoms).in1 == atoms.end();
    }

    Draft& chainFor(std::span<const int> atoms, bool onEnds, bool mayReverse)
    {
        std::array<int, longestChain> reversed{};
        std::ranges::reverse_copy(atoms, reversed.begin());
        const std::array<std::span<const int>, 2> ways{atoms, std::span(reversed).first(atoms.size())};
        for (const std::span<const int> way : std::span(ways).first(mayReverse ? 2 : 1))
            for (int chain = firstFrom_[way.front()]; chain >= 0; chain = drafts_[chain].next)
                if (fits(drafts_[chain], way, onEnds)) return drafts_[chain];

        int* last = &firstFrom_[atoms.front()];
        while (*last >= 0)
            last = &drafts_[*last].next;
        *last = static_cast<int>(drafts_.size());
        Draft& chain = drafts_.emplace_back(Draft{.length = static_cast<int>(atoms.size())});
        std::ranges::copy(atoms, chain.atoms.begin());
        return chain;
    }

    const Topology& topology_;
    double coulombScale_;
    bool mayReverse_;
    TermTable table_;
    std::map<int, std::unordered_map<double, int>> coulombTerms_; ///< by slot and strength
    std::vector<Draft> drafts_;
    std::vector<int> firstFrom_; ///< for each atom, the first chain that starts at it
};

using ListsAndSlots = std::vector<std::pair<const InteractionList*, int>>;

ListsAndSlots assignSlots(const Topology& topology, BondedSlots& slots)
{
    using enum InteractionRole;
    ListsAndSlots lists;
    const auto groupCount = static_cast<int>(topology.energyGroups.size());
    for (const InteractionRole role : {Potential, Pair, PositionRestraint, Restraint})
        for (const Interaction kind : interactionKinds) {
            const InteractionList* list = topology.find(kind);
            if (list == nullptr || traitsOf(kind).role != role || kind == Interaction::NonbondedPair)
                continue;
            std::vector<std::string>& names = role == Potential ? slots.potentials : slots.restraints;
            lists.emplace_back(list, role == Pair ? std::ssize(slots.potentials) : slots.count());
            if (role == PositionRestraint) ++slots.positionRestraintCount;
            if (role == Pair)
                slots.groupPairCount = std::max(1, groupPairCount(groupCount));
            else
                names.emplace_back(traitsOf(kind).energyName);
        }
    if (const InteractionList* list = topology.find(Interaction::NonbondedPair)) {
        lists.emplace_back(list, slots.count());
        slots.shortRangePairCount = std::max(1, groupPairCount(groupCount));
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
    ChainBuilder builder(topology, settings, !reproducible);
    for (int length = longestChain; length >= 2; --length)
        for (const auto& [list, slot] : lists)
            if (atomsIn(list->kind) == length) builder.add(*list, slot);
    result.chains = builder.chains();

    for (const auto& [list, slot] : lists) {
        if (list->kind == Interaction::Cmap)
            result.mapPoints = chainCorrectionMaps(*list, topology.correctionMaps, slot, result.chains);
        for (int n = 0; isPositionRestraint(list->kind) && n < list->size(); ++n) {
            if (topology.isPerturbed(*list, n)) continue;
            const KernelForm well = kernelFormOf(list->kind, list->parametersOf(n));
            result.chains.push_back(
                {{list->atomsOf(n)[0]},
                 onlyTerm({well.form, {well.parameters.begin(), well.parameters.end()}, slot})});
        }
    }
    return result;
}

} // namespace quadrille
