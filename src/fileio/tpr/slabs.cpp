// The options of slabs and of plain Ewald sums, and what they make of the box and the mesh.
#include "core/slab_cell.h"
#include "fileio/tpr/parts.h"

#include <bit>

namespace quadrille::tpr {

void readWalls(ParameterCursor& in, RunSettings& settings, const Topology& topology, Refusals& refusals)
{
    const int wallCount = in.integer("nwall");
    SlabSettings slab;
    const std::string_view kind = in.choice({"9-3", "10-4", "table", "12-6"}, "wall-type");
    if (kind != "9-3") slab.wallKind = kind == "10-4" ? WallKind::TenFour : WallKind::TwelveSix;
    slab.linearBelow = in.real("wall-r-linpot");
    for (const int wall : {0, 1})
        slab.walls[wall].type = in.integer(wall == 0 ? "wall-atomtype[0]" : "wall-atomtype[1]");
    for (const int wall : {0, 1})
        slab.walls[wall].density = in.real(wall == 0 ? "wall-density[0]" : "wall-density[1]");
    slab.meshStretch = in.real("wall-ewald-zfac");

    // Under the Verlet scheme, grompp allows walls and pbc = xy in no other way.
    refusals.addIf(wallCount != (settings.slab ? 2 : 0),
                   settings.slab ? "pbc = xy with fewer than two walls" : "nwall without pbc = xy");
    if (!settings.slab || wallCount != 2) return;
    settings.slab = slab;
    for (const Wall& wall : slab.walls)
        in.checkIndex(wall.type, topology.lennardJones.typeCount, "wall-atomtype");
    in.require(topology.energyGroups.size() > slab.walls.size(), "the walls lack their energy groups");
    if (settings.nonbonded.hasMesh())
        requireOption(slab.meshStretch >= 2, "wall-ewald-zfac", slab.meshStretch);
    const Vec3 shear = settings.barostat.shearCompressibility;
    refusals.addIf(kind == "table", "wall-type = table");
    refusals.addIf(shear.y != 0 || shear.z != 0, "walls with a compressibility in xz or yz");
    refusals.addIf(settings.driving.deforms(), "walls with deform");
    refusals.addIf(settings.driving.cosineAcceleration != 0, "walls with cos-acceleration");
    refusals.addIf(settings.comMode != ComMode::Linear, "walls with a comm-mode other than Linear or None");
}

void fitCellAndMesh(RunInput& input)
{
    const Box given = input.start.box;
    Box& box = input.start.box;
    box.c.z *= cellStretch(input.settings);
    box = cellOfBox(given, input); // for its checks
    for (InteractionList& list : input.topology.interactions) {
        if (!isPositionRestraint(list.kind) || !anchorsRestraints(input)) continue;
        for (auto* sets : {&list.parameterSets, &list.parameterSetsB})
            for (InteractionParameters& p : *sets)
                p[anchorParameter + 2] = std::exchange(p[offsetParameter + 2], 0) / box.c.z;
    }

    // Splines of order 6 give a wave of 8 points to 1e-5. Where the Gaussian has damped the shortest waves, a
    // spacing of 0.2/beta is as good, and the waves that such a mesh can't hold are damped by e^-60.
    MeshSettings& mesh = input.settings.nonbonded.mesh;
    const double beta = std::sqrt(-std::log(mesh.coulombTolerance)) / input.settings.nonbonded.coulombCutoff;
    const Vec3 enough = 5 * beta * Vec3{norm(box.a), norm(box.b), norm(box.c)};
    for (int axis = 0; axis < 3 && mesh.waveCounts[0] != 0; ++axis) {
        const int waves = mesh.waveCounts[axis];
        requireOption(waves > 0 && waves < 1 << 20, fmt::format("fourier-n{}", "xyz"[axis]), waves);
        const auto least = static_cast<unsigned>(std::fmax(std::fmin(8.0 * waves, enough[axis]), 16));
        const unsigned unit = std::bit_floor(least) / 4; // 4 to 7 times a power of two is quick to transform
        mesh.size[axis] = static_cast<int>((least + unit - 1) / unit * unit);
    }
}

} // namespace quadrille::tpr
