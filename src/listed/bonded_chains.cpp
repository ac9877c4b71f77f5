#include "listed/bonded_chains.h"

#include "core/energies.h"
#include "core/errors.h"
#include "core/units.h"
#include "listed/special_chains.h"

#include <numbers>

namespace quadrille {
namespace {

using enum Interaction;

struct NamedKind {
    Interaction kind;
    const char* name;
};

constexpr std::array<NamedKind, 14> potentialKinds{{{Bond, "Bond"},
                                                    {G96Bond, "G96Bond"},
                                                    {Connection, "Connect Bonds"},
                                                    {HarmonicPotential, "Harmonic Pot."},
                                                    {Angle, "Angle"},
                                                    {G96Angle, "G96Angle"},
                                                    {RestrictedBending, "Restr. Angles"},
                                                    {UreyBradley, "U-B"},
                                                    {ProperDihedral, "Proper Dih."},
                                                    {RyckaertBellemans, "Ryckaert-Bell."},
                                                    {FourierDihedral, "Fourier Dih."},
                                                    {Improper, "Improper Dih."},
                                                    {PeriodicImproper, "Per. Imp. Dih."},
                                                    {Cmap, "CMAP Dih."}}};
constexpr std::array<NamedKind, 3> restraintKinds{{{PositionRestraint, "Position Rest."},
                                                   {FlatBottomedRestraint, "Flat-b. P-R."},
                                                   {DihedralRestraint, "Dih. Rest."}}};

/// k (1 + cos(n phi - phi0)) as the parameters of fourierSeriesForm.
std::vector<double> fourierCoefficients(double phase, double k, double multiplicity)
{
    constexpr double greatestMultiplicity = 1000;
    if (!(std::abs(multiplicity) <= greatestMultiplicity))
        throw UnsupportedError("A dihedral has the multiplicity {:g}. Quadrille takes up to {:g}.",
                               multiplicity, greatestMultiplicity);
    const auto n = static_cast<size_t>(std::abs(multiplicity));
    const size_t order =
        n <= lowFourierOrder ? size_t{lowFourierOrder} : std::max(n, size_t{highFourierOrder});
    std::vector<double> coefficients(2 * order + 1);
    coefficients[0] = n == 0 ? k * (1 + std::cos(phase)) : k;
    if (n > 0) {
        coefficients[2 * n - 1] = k * std::cos(phase);
        coefficients[2 * n] = k * std::sin(multiplicity > 0 ? phase : -phase);
    }
    return coefficients;
}

/// Gives each term to a chain that already has its atoms, or else to a new one. Longer terms must come first.
class ChainBuilder {
public:
    ChainBuilder(const Topology& topology, bool mayReverse)
        : chainsFrom_(topology.atoms.size()), pairsMayJoin_(!topology.periodicMolecules),
          mayReverse_(mayReverse)
    {
    }

    void add(std::span<const int> atoms, BondedForm form, const std::vector<double>& parameters, int slot)
    {
        // Such a term is zero wherever its atoms are, even on top of each other.
        if (std::ranges::all_of(parameters, [](double p) { return p == 0; })) return;

        ChainTerm term{form, {parameters.begin(), parameters.end()}, slot};
        std::vector<ChainTerm>& terms = chainFor(atoms, form).terms;
        const auto series = std::ranges::find(terms, slot, &ChainTerm::energySlot);
        if (form != fourierSeriesForm || series == terms.end()) {
            terms.push_back(std::move(term));
            return;
        }
        series->parameters.resize(std::max(series->parameters.size(), term.parameters.size()));
        for (size_t n = 0; n < term.parameters.size(); ++n)
            series->parameters[n] += term.parameters[n];
    }

    std::vector<ListedChain> take() { return std::move(chains_); }

private:
    [[nodiscard]] bool fits(const std::vector<int>& chain, std::span<const int> atoms, BondedForm form) const
    {
        const bool onEnds =
            form == harmonicEndsForm || form == lennardJonesEndsForm || form == coulombEndsForm;
        // In a periodic molecule, the way along a chain need not lead to the nearest image of its end.
        if (onEnds) return chain.back() == atoms.back() && (pairsMayJoin_ || chain.size() == 2);
        return chain.size() >= atoms.size() && std::equal(atoms.begin(), atoms.end(), chain.begin());
    }

    ListedChain& chainFor(std::span<const int> atoms, BondedForm form)
    {
        // Every term reads the same from either end.
        const std::vector<int> reversed(atoms.rbegin(), atoms.rend());
        const std::array<std::span<const int>, 2> ways{atoms, reversed};
        for (const std::span<const int> way : std::span(ways).first(mayReverse_ ? 2 : 1))
            for (const int chain : chainsFrom_[way.front()])
                if (fits(chains_[chain].atoms, way, form)) return chains_[chain];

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
            list.kind == Pair14 ? topology.coulomb14Scale * one.charge * other.charge : p[2];
        const int slot = firstSlot + 2 * groupPairIndex(one.energyGroup, other.energyGroup, groupCount);
        builder.add(atoms, lennardJonesEndsForm, {p[0], p[1]}, slot);
        builder.add(atoms, coulombEndsForm, {coulombScale * charges}, slot + 1);
    }
}

void addList(ChainBuilder& builder, const InteractionList& list, int slot)
{
    for (int n = 0; n < list.size(); ++n) {
        const std::span<const int> atoms = list.atomsOf(n);
        const InteractionParameters& p = list.parametersOf(n);
        switch (list.kind) {
        case Bond:
        case HarmonicPotential: builder.add(atoms, harmonicBondForm, {p[0], p[1]}, slot); break;
        case G96Bond: builder.add(atoms, quarticBondForm, {p[0], p[1]}, slot); break;
        case UreyBradley:
            builder.add(atoms, harmonicAngleForm, {std::numbers::pi - p[0], p[1]}, slot);
            if (p[3] != 0) builder.add(std::array{atoms[0], atoms[2]}, harmonicEndsForm, {p[2], p[3]}, slot);
            break;
        case Angle: builder.add(atoms, harmonicAngleForm, {std::numbers::pi - p[0], p[1]}, slot); break;
        case G96Angle: builder.add(atoms, cosineAngleForm, {p[0], p[1]}, slot); break;
        case RestrictedBending: builder.add(atoms, restrictedAngleForm, {p[0], p[1]}, slot); break;
        case ProperDihedral:
        case PeriodicImproper:
            builder.add(atoms, fourierSeriesForm, fourierCoefficients(p[0], p[1], p[2]), slot);
            break;
        case RyckaertBellemans:
        case FourierDihedral: builder.add(atoms, cosinePowersForm, {p.begin(), p.begin() + 6}, slot); break;
        case Improper: builder.add(atoms, harmonicDihedralForm, {p[0], p[1], 0}, slot); break;
        case DihedralRestraint: builder.add(atoms, harmonicDihedralForm, {p[0], p[1], p[2]}, slot); break;
        default: break; // a Connection has no potential
        }
    }
}

using ListsAndSlots = std::vector<std::pair<const InteractionList*, int>>;

ListsAndSlots assignSlots(const Topology& topology, BondedSlots& slots)
{
    ListsAndSlots lists;
    const auto assign = [&](std::span<const NamedKind> kinds, std::vector<std::string>& names) {
        for (const auto& [kind, name] : kinds)
            if (const InteractionList* list = topology.find(kind)) {
                lists.emplace_back(list, slots.count());
                names.emplace_back(name);
            }
    };
    assign(potentialKinds, slots.potentials);
    for (const Interaction kind : {Pair14, ChargedPair14})
        if (const InteractionList* list = topology.find(kind)) {
            lists.emplace_back(list, static_cast<int>(slots.potentials.size()));
            slots.groupPairCount =
                std::max(1, groupPairCount(static_cast<int>(topology.energyGroups.size())));
        }
    assign(restraintKinds, slots.restraints);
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
            if (list->kind == Pair14 || list->kind == ChargedPair14)
                addPairs(builder, *list, slot, topology, settings);
            else
                addList(builder, *list, slot);
        }
    result.chains = builder.take();

    for (const auto& [list, slot] : lists) {
        if (list->kind == Cmap)
            result.mapPoints = chainCorrectionMaps(*list, topology.correctionMaps, slot, result.chains);
        if (isPositionRestraint(list->kind)) chainPositionRestraints(*list, slot, result.chains);
    }
    return result;
}

} // namespace quadrille
