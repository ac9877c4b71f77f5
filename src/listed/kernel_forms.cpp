#include "listed/kernel_forms.h"

#include "core/errors.h"
#include "listed/kernels/chain_layout.h"

#include <numbers>

namespace quadrille {
namespace {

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

} // namespace

KernelForm kernelFormOf(Interaction kind, const InteractionParameters& p)
{
    static_assert(springParameter == restraintPlaceRows);
    using enum Interaction;
    using std::numbers::pi;
    const auto first = [&](int count) { return std::vector(p.begin(), p.begin() + count); };
    const auto axis = [&](int n) { return static_cast<double>(static_cast<int>(p.back()) >> n & 1); };
    const auto rare = [](int form, std::vector<double> parameters) {
        parameters.resize(rareParameterCount);
        return KernelForm{form, std::move(parameters)};
    };
    const auto table = [&](int form) {
        if (p[tableParameter + 2] == 0)
            throw UnsupportedError("Tabulated bonds, angles and dihedrals need `quadrille mdrun -tableb`.");
        return rare(form, {p[0], p[tableParameter + 1], p[tableParameter + 2], p[tableParameter + 3]});
    };
    switch (kind) {
    case Bond:
    case HarmonicPotential: return {harmonicBondForm, first(2)};
    case G96Bond: return {quarticBondForm, first(2)};
    case RestraintBond: return {restraintBondForm, first(4)};
    case Angle: return {harmonicAngleForm, {pi - p[0], p[1]}};
    case G96Angle: return {cosineAngleForm, first(2)};
    case RestrictedBending: return {restrictedAngleForm, first(2)};
    case UreyBradley:
        return {harmonicAngleForm, {pi - p[0], p[1]}, harmonicEndsForm, {p[3] != 0 ? p[2] : 0, p[3]}};
    case ProperDihedral:
    case PeriodicImproper: return {fourierSeriesForm, fourierCoefficients(p[0], p[1], p[2])};
    case RyckaertBellemans:
    case FourierDihedral: return {cosinePowersForm, first(6)};
    case Improper: return {harmonicDihedralForm, {p[0], p[1], 0}};
    case DihedralRestraint: return {harmonicDihedralForm, first(3)};
    case MorseBond: return rare(morseBondForm, first(3));
    case CubicBond: return rare(polynomialBondForm, {p[0], 0, 0, p[1], p[1] * p[2]});
    case FeneBond: return rare(feneBondForm, first(2));
    case TabulatedBond:
    case TabulatedPotential: return table(tabulatedBondForm);
    case LinearAngle: return rare(linearAngleForm, first(2));
    case BondBondCross: return rare(bondBondForm, first(3));
    case BondAngleCross: return rare(bondAngleForm, first(4));
    case QuarticAngle: return rare(polynomialAngleForm, first(6));
    case TabulatedAngle: return table(tabulatedAngleForm);
    case RestrictedDihedral: return rare(restrictedDihedralForm, first(2));
    case BendingTorsion: return rare(bendingTorsionForm, first(6));
    case TabulatedDihedral: return table(tabulatedDihedralForm);
    case AngleRestraint: return rare(angleRestraintForm, first(3));
    case AngleRestraintZ: return rare(angleToZForm, first(3));
    case Pair14: // The Coulomb term needs the atoms' charges, so chainBondedTerms adds it.
    case ChargedPair14:
    case NonbondedPair: return {.endsForm = lennardJonesEndsForm, .endsParameters = first(2)};
    case PositionRestraint: return {harmonicWellForm, first(9)};
    case FlatBottomedRestraint:
        return {flatBottomedWellForm,
                {p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], axis(0), axis(1), axis(2)}};
    case VirtualSite1: return {linearSiteForm, {0, 0}};
    case VirtualSite2: return {linearSiteForm, {p[0], 0}};
    case VirtualSite2fd: return {site2fdForm, first(1)};
    case VirtualSite3: return {linearSiteForm, first(2)};
    case VirtualSite3fd: return {site3fdForm, first(2)};
    case VirtualSite3fad: return {site3fadForm, first(2)};
    case VirtualSite3out: return {site3outForm, first(3)};
    case VirtualSite4fd: return {site4fdForm, first(3)};
    case VirtualSite4fdn: return {site4fdnForm, first(3)};
    case VirtualSiteN: return {meanSiteForm, first(1)};
    case Cmap: // Its parameters say where its map lies on the device: see correction_chains.h.
    case DistanceRestraint:
    case OrientationRestraint:
    case Connection:
    case LooseExclusion:
    case Constraint:
    case Settle: break;
    }
    return {};
}

bool hasRareForms(const Topology& topology)
{
    return std::ranges::any_of(topology.interactions, [](const InteractionList& list) {
        return !list.parameterSets.empty() &&
               kernelFormOf(list.kind, list.parameterSets[0]).form >= firstRareForm;
    });
}

std::vector<Float4> splinePiecesOf(const Topology& topology)
{
    std::vector<Float4> pieces;
    for (const auto& [a, b, c, d] : topology.splinePieces)
        pieces.push_back({float(a), float(b), float(c), float(d)});
    return pieces;
}

void completeVirial(Tensor& virial, const TotalValues& sums, int firstSlot)
{
    virial[1][0] += sums[firstSlot];
    virial[2][0] += sums[firstSlot + 1];
    virial[2][1] += sums[firstSlot + 2];
}

} // namespace quadrille
