// The interactions that a topology lists atom by atom.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace quadrille {

/// Each comment gives the parameters in order. Lengths are in nm, angles in radians, energies in kJ/mol.
enum class Interaction {
    Bond,              ///< b0, k: k/2 (r - b0)^2
    G96Bond,           ///< b0^2, k: k/4 (r^2 - b0^2)^2
    Connection,        ///< none: a chemical bond without a potential
    HarmonicPotential, ///< as Bond, but no chemical bond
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

constexpr bool isPositionRestraint(Interaction kind)
{
    return kind == Interaction::PositionRestraint || kind == Interaction::FlatBottomedRestraint;
}

constexpr bool isVirtualSite(Interaction kind)
{
    return kind >= Interaction::VirtualSite1;
}

constexpr int atomsIn(Interaction kind)
{
    using enum Interaction;
    switch (kind) {
    case PositionRestraint:
    case FlatBottomedRestraint: return 1;
    case Bond:
    case G96Bond:
    case Connection:
    case HarmonicPotential:
    case Pair14:
    case ChargedPair14:
    case LooseExclusion:
    case Constraint:
    case VirtualSiteN:
    case VirtualSite1: return 2;
    case Angle:
    case G96Angle:
    case RestrictedBending:
    case UreyBradley:
    case Settle:
    case VirtualSite2:
    case VirtualSite2fd: return 3;
    case Cmap:
    case VirtualSite4fdn: return 5;
    default: return 4;
    }
}

using InteractionParameters = std::array<double, 9>;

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

    [[nodiscard]] int size() const { return static_cast<int>(parameterSet.size()); }
    [[nodiscard]] const InteractionParameters& parametersOf(int n) const
    {
        return parameterSets[parameterSet[n]];
    }
    [[nodiscard]] std::span<const int> atomsOf(int n) const
    {
        const size_t width = atomsIn(kind);
        return std::span(atoms).subspan(n * width, width);
    }
};

} // namespace quadrille
