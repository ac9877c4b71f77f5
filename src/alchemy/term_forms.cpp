#include "alchemy/term_forms.h"

#include "core/errors.h"
#include "listed/kernel_forms.h"

#include <numbers>

namespace quadrille {
namespace {

struct TermForm {
    int coordinate, form;
    InteractionParameters parameters;
    bool isOnEnds = false; ///< between the first atom and the last
};

/// Each form's parameters are linear in the interaction's own.
std::vector<TermForm> termFormsOf(Interaction kind, const InteractionParameters& p)
{
    using enum Interaction;
    const auto wellAt = [](int coordinate, double centre, double k, double width = 0) {
        constexpr double nowhere = 1e30;
        return TermForm{coordinate, wellForm, {centre - width, centre + width, nowhere, k}};
    };
    switch (kind) {
    case Bond:
    case HarmonicPotential: return {wellAt(distanceCoordinate, p[0], p[1])};
    case G96Bond: return {wellAt(squaredDistanceCoordinate, p[0], p[1] / 2)};
    case RestraintBond: return {{distanceCoordinate, wellForm, p}};
    case Angle: return {wellAt(angleCoordinate, std::numbers::pi - p[0], p[1])};
    case G96Angle: return {wellAt(cosineCoordinate, p[0], p[1])};
    case UreyBradley:
        return {termFormsOf(Angle, p).front(),
                {distanceCoordinate, wellForm, wellAt(distanceCoordinate, p[2], p[3]).parameters, true}};
    case ProperDihedral:
    case PeriodicImproper: return {{dihedralCoordinate, periodicForm, p}};
    case RyckaertBellemans:
    case FourierDihedral: return {{dihedralCoordinate, cosinePowersTermForm, p}};
    case Improper: return {wellAt(dihedralCoordinate, p[0], p[1])};
    case DihedralRestraint: return {wellAt(dihedralCoordinate, p[0], p[1], p[2])};
    case PositionRestraint: return {{distanceCoordinate, tetherForm, p}};
    case MorseBond:
    case TabulatedBond:
    case TabulatedPotential:
    case LinearAngle:
    case TabulatedAngle:
    case TabulatedDihedral:
    case AngleRestraint:
    case AngleRestraintZ: {
        const KernelForm own = kernelFormOf(kind, p);
        TermForm form{distanceCoordinate, own.form}; // A rare form finds its coordinate itself.
        std::ranges::copy(own.parameters, form.parameters.begin());
        return {form};
    }
    default:
        throw UnsupportedError("Quadrille can't perturb the terms of \"{}\".", traitsOf(kind).energyName);
    }
}

PerturbedTerm termBetween(const TermForm& a, const TermForm& b, std::span<const int> atoms)
{
    const std::array ends{atoms.front(), atoms.back()};
    if (a.isOnEnds) atoms = ends;
    PerturbedTerm term{
        .atomCount = static_cast<int>(atoms.size()), .coordinate = a.coordinate, .form = a.form};
    std::fill(std::ranges::copy(atoms, term.atoms).out, std::end(term.atoms), atoms.back());
    for (int n = 0; n < termParameterCount; ++n) {
        term.inA[n] = static_cast<float>(a.parameters[n]);
        term.change[n] = static_cast<float>(b.parameters[n] - a.parameters[n]);
    }
    return term;
}

} // namespace

std::vector<PerturbedTerm> perturbedTermsOf(const Topology& share, int firstSlot)
{
    std::vector<PerturbedTerm> terms;
    for (const InteractionList& list : share.interactions)
        for (int n = 0; traitsOf(list.kind).energyName != nullptr && n < list.size(); ++n) {
            if (!share.isPerturbed(list, n)) continue;
            const std::vector inA = termFormsOf(list.kind, list.parametersOf(n)),
                              inB = termFormsOf(list.kind, list.parametersInB(n));
            for (size_t part = 0; part < inA.size(); ++part) {
                PerturbedTerm& term = terms.emplace_back(termBetween(inA[part], inB[part], list.atomsOf(n)));
                term.isRestraint = traitsOf(list.kind).role != InteractionRole::Potential ||
                                           list.kind == Interaction::RestraintBond
                                       ? 1
                                       : 0;
                term.energySlot = firstSlot + static_cast<int>(list.kind);
            }
        }
    // A GPU's neighbouring threads should take the same branches.
    std::ranges::stable_sort(terms, {},
                             [](const PerturbedTerm& term) { return std::pair(term.coordinate, term.form); });
    return terms;
}

} // namespace quadrille
