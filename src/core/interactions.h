// The interactions that a topology lists atom by atom.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace quadrille {

/// Each comment gives the parameters in order. Lengths are in nm, angles in radians, energies in kJ/mol.
/// The kinds of one role stand in the order of their energies in an .edr file.
enum class Interaction {
    Bond,                 ///< b0, k: k/2 (r - b0)^2
    G96Bond,              ///< b0^2, k: k/4 (r^2 - b0^2)^2
    MorseBond,            ///< b0, D, beta: D (1 - exp(-beta (r - b0)))^2
    CubicBond,            ///< b0, k, kcub: k (r - b0)^2 (1 + kcub (r - b0))
    Connection,           ///< none: a chemical bond without a potential
    HarmonicPotential,    ///< as Bond, but no chemical bond
    FeneBond,             ///< bm, k: -k/2 bm^2 ln(1 - r^2/bm^2)
    TabulatedBond,        ///< k, then the table: k times its value at r. See `tableParameter`
    TabulatedPotential,   ///< as TabulatedBond, but no chemical bond
    RestraintBond,        ///< low, up1, up2, k: harmonic below low and from up1 to up2, and linear beyond up2
    Angle,                ///< theta0, k: k/2 (theta - theta0)^2
    G96Angle,             ///< cos theta0, k: k/2 (cos theta - cos theta0)^2
    RestrictedBending,    ///< cos theta0, k: a G96Angle, divided by sin^2 theta
    LinearAngle,          ///< k, a: k/2 |xj - a xi - (1 - a) xk|^2
    BondBondCross,        ///< r1, r2, k: k (rij - r1) (rjk - r2)
    BondAngleCross,       ///< r1, r2, r3, k: k (rik - r3) (rij - r1 + rjk - r2)
    UreyBradley,          ///< theta0, k, r13, kUB: an Angle, and a Bond between its ends
    QuarticAngle,         ///< theta0, C0 to C4: the sum of Cn (theta - theta0)^n
    TabulatedAngle,       ///< as TabulatedBond, at theta
    ProperDihedral,       ///< phi0, k, n: k (1 + cos(n phi - phi0))
    RyckaertBellemans,    ///< C0 to C5: the sum of Cn cos^n(phi - pi)
    RestrictedDihedral,   ///< cos phi0, k: k/2 (cos phi - cos phi0)^2 / sin^2 phi
    BendingTorsion,       ///< k, a0 to a4: k sin^3 theta1 sin^3 theta2 times the sum of an cos^n phi
    FourierDihedral,      ///< as RyckaertBellemans
    Improper,             ///< xi0, k: k/2 (xi - xi0)^2
    PeriodicImproper,     ///< as ProperDihedral
    TabulatedDihedral,    ///< as TabulatedBond, at phi + pi
    Cmap,                 ///< its index in Topology::correctionMaps; five atoms make two dihedrals
    Pair14,               ///< C6, C12; its Coulomb term is scaled by Topology::coulomb14Scale
    ChargedPair14,        ///< C6, C12, and the scaled product of charges (e^2) that replaces the atoms' own
    NonbondedPair,        ///< as ChargedPair14, but its energies count as LJ (SR) and Coulomb (SR)
    DistanceRestraint,    ///< low, up1, up2, weight, type': one pair of it. See nmr_restraints.h
    OrientationRestraint, ///< experiment from 0, alpha, c, observed value, weight. See nmr_restraints.h
    AngleRestraint,       ///< theta0, k, n: k (1 - cos(n (theta - theta0))), between xj - xi and xl - xk
    AngleRestraintZ,      ///< the same between xj - xi and the z axis
    DihedralRestraint,    ///< phi0, k, width: k/2 (|phi - phi0| - width)^2, where that is beyond the width
    LooseExclusion,       ///< none: under PME, an excluded pair that may part beyond the cut-off
    Constraint,           ///< length
    Settle,               ///< O-H length, H-H length; the atoms are O, H, H
    // Position restraints start with an anchor, in fractions of the box vectors a, b and c, and an offset
    // along x, y and z. Those add up to the reference position, from which the atom is displaced by d.
    PositionRestraint,     ///< then kx, ky, kz: the sum of k/2 d^2 over the axes
    FlatBottomedRestraint, ///< then R, k, axes: k/2 (|d| - |R|)^2, outside R or inside -R; x is 1, y 2, z 4
    // The first atom of a virtual site is the site. Parameters are those of the GROMACS manual.
    VirtualSite1,    ///< none
    VirtualSite2,    ///< a
    VirtualSite2fd,  ///< distance
    VirtualSite3,    ///< a, b
    VirtualSite3fd,  ///< a, distance
    VirtualSite3fad, ///< distance cos theta, distance sin theta
    VirtualSite3out, ///< a, b, c (1/nm)
    VirtualSite4fd,  ///< a, b, distance
    VirtualSite4fdn, ///< a, b, distance
    VirtualSiteN, ///< weight, n: one of the n atoms that the site is the weighted mean of; they are adjacent
};

using InteractionParameters = std::array<double, 9>;

/// The lists of `Nmr` are kept in the RunSettings, as no rank works on just a share of them.
enum class InteractionRole {
    Potential,
    Pair,
    Restraint,
    PositionRestraint,
    Constraint,
    Site,
    Exclusion,
    Nmr
};

/// What holds an interaction's first atom to each of its others, close to the minimum of the energy.
struct Spring {
    double restLength = 0; ///< nm
    double stiffness = 0;  ///< kJ/mol/nm^2
};

struct InteractionTraits {
    int atomCount = 0;
    InteractionRole role{};
    bool isChemicalBond = false;      ///< and so makes its atoms one molecule
    const char* energyName = nullptr; ///< in an .edr file, for potentials and restraints
    Spring (*spring)(const InteractionParameters&) = nullptr; ///< if it keeps its atoms at a distance
};

/// The table of all kinds. Two columns belong to higher layers, which don't compile while a kind lacks them:
/// its form in a kernel (listed/kernel_forms.cpp) and in a .tpr file (fileio/tpr/interactions.cpp).
constexpr InteractionTraits traitsOf(Interaction kind)
{
    using enum Interaction;
    using Role = InteractionRole;
    using P = const InteractionParameters&;
    constexpr auto harmonic = [](P p) { return Spring{p[0], p[1]}; };
    constexpr auto quartic = [](P p) { return Spring{std::sqrt(p[0]), 2 * p[0] * p[1]}; };
    constexpr auto rigid = [](P p) { return Spring{p[0], HUGE_VAL}; };
    switch (kind) {
    case Bond: return {2, Role::Potential, true, "Bond", harmonic};
    case G96Bond: return {2, Role::Potential, true, "G96Bond", quartic};
    case MorseBond: return {2, Role::Potential, true, "Morse"};
    case CubicBond: return {2, Role::Potential, true, "Cubic Bonds"};
    case Connection: return {2, Role::Potential, true, "Connect Bonds"};
    case HarmonicPotential: return {2, Role::Potential, false, "Harmonic Pot.", harmonic};
    case FeneBond: return {2, Role::Potential, true, "FENE Bonds"};
    case TabulatedBond: return {2, Role::Potential, true, "Tab. Bonds"};
    case TabulatedPotential: return {2, Role::Potential, false, "Tab. Bonds NC"};
    case RestraintBond: return {2, Role::Potential, false, "Restraint Pot."};
    case Angle: return {3, Role::Potential, false, "Angle"};
    case G96Angle: return {3, Role::Potential, false, "G96Angle"};
    case RestrictedBending: return {3, Role::Potential, false, "Restr. Angles"};
    case LinearAngle: return {3, Role::Potential, false, "Lin. Angle"};
    case BondBondCross: return {3, Role::Potential, false, "Bond-Cross"};
    case BondAngleCross: return {3, Role::Potential, false, "BA-Cross"};
    case UreyBradley: return {3, Role::Potential, false, "U-B"};
    case QuarticAngle: return {3, Role::Potential, false, "Quartic Angles"};
    case TabulatedAngle: return {3, Role::Potential, false, "Tab. Angles"};
    case ProperDihedral: return {4, Role::Potential, false, "Proper Dih."};
    case RyckaertBellemans: return {4, Role::Potential, false, "Ryckaert-Bell."};
    case RestrictedDihedral: return {4, Role::Potential, false, "Restr. Dih."};
    case BendingTorsion: return {4, Role::Potential, false, "CBT Dih."};
    case FourierDihedral: return {4, Role::Potential, false, "Fourier Dih."};
    case Improper: return {4, Role::Potential, false, "Improper Dih."};
    case PeriodicImproper: return {4, Role::Potential, false, "Per. Imp. Dih."};
    case TabulatedDihedral: return {4, Role::Potential, false, "Tab. Dih."};
    case Cmap: return {5, Role::Potential, false, "CMAP Dih."};
    case Pair14:
    case ChargedPair14:
    case NonbondedPair: return {2, Role::Pair};
    case DistanceRestraint: return {2, Role::Nmr, false, "Dis. Rest."};
    case OrientationRestraint: return {2, Role::Nmr, false, "Orient. Rest."};
    case AngleRestraint: return {4, Role::Restraint, false, "Angle Rest."};
    case AngleRestraintZ: return {2, Role::Restraint, false, "Angle Rest. Z"};
    case DihedralRestraint: return {4, Role::Restraint, false, "Dih. Rest."};
    case LooseExclusion: return {2, Role::Exclusion};
    case Constraint: return {2, Role::Constraint, true, nullptr, rigid};
    case Settle: return {3, Role::Constraint, true, nullptr, rigid};
    case PositionRestraint: return {1, Role::PositionRestraint, false, "Position Rest."};
    case FlatBottomedRestraint: return {1, Role::PositionRestraint, false, "Flat-b. P-R."};
    case VirtualSite1:
    case VirtualSiteN: return {2, Role::Site};
    case VirtualSite2:
    case VirtualSite2fd: return {3, Role::Site};
    case VirtualSite3:
    case VirtualSite3fd:
    case VirtualSite3fad:
    case VirtualSite3out: return {4, Role::Site};
    case VirtualSite4fd:
    case VirtualSite4fdn: return {5, Role::Site};
    }
    return {};
}

// clang-format off
constexpr int atomsIn(Interaction kind) { return traitsOf(kind).atomCount; }
constexpr bool isPair(Interaction kind) { return traitsOf(kind).role == InteractionRole::Pair; }
constexpr bool isConstraint(Interaction kind) { return traitsOf(kind).role == InteractionRole::Constraint; }
constexpr bool isVirtualSite(Interaction kind) { return traitsOf(kind).role == InteractionRole::Site; }
constexpr bool isPositionRestraint(Interaction kind) { return traitsOf(kind).role == InteractionRole::PositionRestraint; }
// clang-format on

constexpr bool isTabulated(Interaction kind)
{
    using enum Interaction;
    return kind == TabulatedBond || kind == TabulatedPotential || kind == TabulatedAngle ||
           kind == TabulatedDihedral;
}

inline constexpr auto interactionKinds = [] {
    constexpr size_t count = [] {
        int n = 0;
        while (atomsIn(Interaction{n}) > 0)
            ++n;
        return n;
    }();
    std::array<Interaction, count> kinds{};
    for (size_t n = 0; n < count; ++n)
        kinds[n] = static_cast<Interaction>(n);
    return kinds;
}();

/// Where the parts of a position restraint's parameters begin.
inline constexpr int anchorParameter = 0, offsetParameter = 3, springParameter = 6;

/// Where a tabulated interaction has the number of its table. Once that has been read, there follow its first
/// index in Topology::splinePieces, its number of pieces, and their number in one nm or radian.
inline constexpr int tableParameter = 1;

/// The coefficients of 1, t, t^2 and t^3, where t goes from 0 to 1 between two rows of a table.
using SplinePiece = std::array<double, 4>;

/// A CMAP surface V(phi, psi), on a square grid that starts at -pi, and is bicubic between its points.
struct CorrectionMap {
    struct Point {
        double energy = 0, byPhi = 0, byPsi = 0, byBoth = 0; ///< V, and its derivatives by radians
    };

    int width = 0;
    std::vector<Point> points; ///< a row for each phi
};

/// Every interaction of one kind in a system.
struct InteractionList {
    Interaction kind = Interaction::Bond;
    std::vector<int> atoms;        ///< atomsIn(kind) for each interaction
    std::vector<int> parameterSet; ///< for each interaction, an index into `parameterSets`
    std::vector<InteractionParameters> parameterSets;
    std::vector<InteractionParameters> parameterSetsB; ///< the same in state B; empty if none differs

    [[nodiscard]] int size() const { return static_cast<int>(parameterSet.size()); }
    [[nodiscard]] const InteractionParameters& parametersOf(int n) const
    {
        return parameterSets[parameterSet[n]];
    }
    [[nodiscard]] const InteractionParameters& parametersInB(int n) const
    {
        return (parameterSetsB.empty() ? parameterSets : parameterSetsB)[parameterSet[n]];
    }
    [[nodiscard]] std::span<const int> atomsOf(int n) const
    {
        const size_t width = atomsIn(kind);
        return std::span(atoms).subspan(n * width, width);
    }
};

} // namespace quadrille
