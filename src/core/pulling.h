// Coordinates between the centres of mass of groups, and the potentials on them: GROMACS's pull code.
#pragma once

#include "core/vectors.h"

#include <string>
#include <vector>

namespace quadrille {

// Both are in GROMACS's order.
enum class PullType { Umbrella, Constraint, ConstantForce, FlatBottom, FlatBottomHigh, ExternalPotential };
enum class PullGeometry {
    Distance,
    Direction,
    Cylinder,
    DirectionPeriodic,
    DirectionRelative,
    Angle,
    Dihedral,
    AngleAxis,
    Transformation
};

struct PullGroup {
    std::vector<int> atoms;      ///< none in group 0, which stands for PullCoordinate::origin
    std::vector<double> weights; ///< by which the masses are multiplied; empty if all are 1
    int pbcAtom = -1;            ///< each atom is taken in its image nearest to this; -1 for cosine weights
};

/// Its unit is the nm, the radian or, for a transformation, whatever its expression gives.
struct PullCoordinate {
    PullType type = PullType::Umbrella;
    PullGeometry geometry = PullGeometry::Distance;
    std::vector<int> groups; ///< each two give a vector, from the first to the second
    int axes = 7;            ///< pull-coord-dim: 1 for x, 2 for y and 4 for z
    Vec3 origin, direction;
    double start = 0, rate = 0;            ///< the reference value at time zero, and its change in a ps
    std::array<double, 2> forceConstant{}; ///< in the states A and B
    std::string expression;                ///< of a transformation

    [[nodiscard]] bool isAngle() const
    {
        return geometry == PullGeometry::Angle || geometry == PullGeometry::Dihedral ||
               geometry == PullGeometry::AngleAxis;
    }
    /// What files show for a value of 1: they have angles in degrees.
    [[nodiscard]] double shownUnit() const;
    /// A dihedral's lies between -pi and pi.
    [[nodiscard]] double referenceAt(double time) const;
};

/// One of pullx.xvg and pullf.xvg.
struct PullOutput {
    int interval = 0; ///< steps; 0 means never
    bool isAveraged = false;
};

struct PullSettings {
    std::vector<PullGroup> groups;
    std::vector<PullCoordinate> coordinates;
    double cylinderRadius = 1.5;       ///< nm
    double constraintTolerance = 1e-6; ///< nm
    bool followsCentres = false;       ///< pull-pbc-ref-prev-step-com
    PullOutput positions, forces;
    bool printsCentres = false, printsReference = false, printsComponents = false;

    [[nodiscard]] bool has(PullType type) const;
};

} // namespace quadrille
