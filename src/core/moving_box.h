// How the box of a run can change its shape.
#pragma once

#include "core/settings.h"

namespace quadrille {

/// The elements b.x, c.x and c.y. They go with the elements xy, xz and yz of a pressure.
inline Vec3 leansOf(const Box& box)
{
    return {box.b.x, box.c.x, box.c.y};
}

/// Whether the input asks for any of those to move on its own.
inline bool drivesLeans(const RunSettings& settings)
{
    return settings.barostat.shearCompressibility != Vec3{} ||
           leansOf(settings.driving.deformation) != Vec3{};
}

/// Whether the box may do anything but stretch along the axes, with the atoms following. Parrinello-Rahman
/// holds the leans that have no compressibility, which shears a leaning box as its heights change.
inline bool boxMayShear(const RunSettings& settings)
{
    const BarostatSettings& barostat = settings.barostat;
    return drivesLeans(settings) || settings.driving.deforms() ||
           (barostat.kind == BarostatKind::ParrinelloRahman && barostat.type == CouplingType::Anisotropic &&
            leansOf(barostat.shape) != Vec3{});
}

/// The same lattice, with whole vectors taken from those that lean too far. GROMACS has the same limit.
inline Box folded(Box box)
{
    const auto reduce = [](Vec3& vector, Vec3 by, int axis) {
        if (const double lean = vector[axis] / by[axis]; std::abs(lean) > 0.5005)
            vector -= std::rint(lean) * by;
    };
    reduce(box.c, box.b, 1);
    reduce(box.c, box.a, 0);
    reduce(box.b, box.a, 0);
    return box;
}

} // namespace quadrille
