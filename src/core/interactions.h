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
    Bond,              ///< b0, k: k/2 (r - b0)^2
    G96Bond,           ///< b0^2, k: k/4 (r^2 - b0^2)^2
    Connection,        ///< none: a chemical bond without a potential
    HarmonicPotential, ///< as Bond, but no chemical bond
    RestraintBond,     ///< low, up1, up2, k: harmonic below low and from up1 to up2, and linear beyond up2
    Angle,             ///< theta0, k: k/2 (theta - theta0)^2
    G96Angle,          ///< cos theta0, k: k/2 (cos theta - cos theta0)^2
    RestrictedBending, ///< cos theta0, k: a G96Angle, divided by sin^2 theta
    UreyBradley,       ///< theta0, k, r13, kUB: an Angle, and a Bond between its ends
    ProperDihedral,    ///< phi0, k, n: k (1 + cos(n phi - phi0))
    RyckaertBellemans, ///< C0 to C5: the sum of Cn cos^n(phi - pi)
    FourierDihedral,   ///< as RyckaertBellemans
    Improper,          ///< xi0, k: k/2 (xi - xi0)^2
    PeriodicImproper,  ///< as ProperDihedral
    Cmap,              ///< its index in Topology::correctionMaps; five atoms make two dihedrals
    Pair14,            ///< C6, C12; its Coulomb term is scaled by Topology::coulomb14Scale
    ChargedPair14,     ///< C6, C12, and the scaled product of charges (e^2) that replaces the atoms' own
    NonbondedPair,     ///< as ChargedPair14, but its energies count as LJ (SR) and Coulomb (SR)
    DihedralRestraint, ///< phi0, k, width: k/2 (|phi - phi0| - width)^2, where that is beyond the width
    LooseExclusion,    ///< none: under PME, an excluded pair that may part beyond the cut-off
    Constraint,        ///< length
    Settle,            ///< O-H length, H-H length; the atoms are O, H, H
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
    VirtualSite4fdn, ///< a, b, distance
    VirtualSiteN, ///< weight, n: one of the n atoms that the site is the weighted mean of; they are adjacent
};

using InteractionParameters = std::array<double, 9>;

enum class InteractionRole { Potential, Pair, Restraint, PositionRestraint, Constraint, Site, Exclusion };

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
    case Connection: return {2, Role::Potential, true, "Connect Bonds"};
    case HarmonicPotential: return {2, Role::Potential, false, "Harmonic Pot.", harmonic};
    case RestraintBond: return {2, Role::Potential, false, "Restraint Pot."};
    case Angle: return {3, Role::Potential, false, "Angle"};
    case G96Angle: return {3, Role::Potential, false, "G96Angle"};
    case RestrictedBending: return {3, Role::Potential, false, "Restr. Angles"};
    case UreyBradley: return {3, Role::Potential, false, "U-B"};
    case ProperDihedral: return {4, Role::Potential, false, "Proper Dih."};
    case RyckaertBellemans: return {4, Role::Potential, false, "Ryckaert-Bell."};
    case FourierDihedral: return {4, Role::Potential, false, "Fourier Dih."};
    case Improper: return {4, Role::Potential, false, "Improper Dih."};
    case PeriodicImproper: return {4, Role::Potential, false, "Per. Imp. Dih."};
    case Cmap: return {5, Role::Potential, false, "CMAP Dih."};
    case Pair14:
    case ChargedPair14:
    case NonbondedPair: return {2, Role::Pair};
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
