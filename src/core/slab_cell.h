// Every kernel takes all three axes as periodic. So under pbc = xy a run has a cell that is taller than the
// user's box, in which no atom meets an image along z. A Frame has the cell. Files, callers and whatever
// depends on the volume have the box. See docs/slabs.md.
#pragma once

#include "core/errors.h"
#include "core/run_input.h"

namespace quadrille {

/// How many times as high as the box the cell is.
inline double cellStretch(const RunSettings& settings)
{
    constexpr double withoutMesh = 8;
    return !settings.slab ? 1 : settings.nonbonded.hasMesh() ? settings.slab->meshStretch : withoutMesh;
}

inline Box boxOfCell(Box cell, const RunSettings& settings)
{
    cell.c.z /= cellStretch(settings);
    return cell;
}

/// Whether the z of position restraints is held as a fraction of a slab's cell, which gives them the virial
/// that they have in GROMACS. The cell must then keep its height.
inline bool anchorsRestraints(const RunInput& input)
{
    const BarostatSettings& barostat = input.settings.barostat;
    return input.settings.slab && (barostat.kind == BarostatKind::None || barostat.compressibility.z == 0) &&
           input.topology.has(isPositionRestraint);
}

/// For a box from a file. Throws InputError if the input's walls can't take it.
inline Box cellOfBox(Box box, const RunInput& input)
{
    if (!input.settings.slab) return box;
    if (box.c.x != 0 || box.c.y != 0) throw InputError("With walls, the third box vector must lie along z.");
    box.c.z *= cellStretch(input.settings);
    if (box.c.z < 2 * input.settings.nonbonded.cutoff())
        throw InputError("The walls are too near for the cut-off. With PME, raise wall-ewald-zfac.");
    if (anchorsRestraints(input) && std::abs(box.c.z / input.start.box.c.z - 1) > 1e-4)
        throw InputError("With walls and position restraints, the box must be as high as the run input's.");
    return box;
}

/// The axes along which atoms are not wrapped one by one: they are not periodic, or the dipole would jump.
inline int unwrappedAxes(const RunSettings& settings)
{
    const MeshSettings& mesh = settings.nonbonded.mesh;
    return mesh.surfacePermittivity != 0 ? allAxes : settings.slab || mesh.correctsSlab ? 1 << 2 : 0;
}

} // namespace quadrille
