#include "nbnxm/cluster_grid.h"

#include "core/errors.h"
#include "nbnxm/density.h"
#include "nbnxm/kernels/clustering.h"

namespace quadrille {
namespace {

/// Columns as wide as a cubic cluster, where the atoms are. In a box that is nearly all vacuum the cells
/// grow, first in height, so that there are never many more of them than atoms.
Grid chooseGrid(const PairModel& model, const Frame& start, double cutoff, int clusterSize)
{
    std::vector<Vec3> positions;
    positions.reserve(model.activeAtoms.size());
    for (const int atom : model.activeAtoms)
        positions.push_back(start.positions[atom]);
    const Box& box = start.box;
    const double side =
        std::cbrt(clusterSize / std::max(localDensity(positions, box, cutoff), 1 / box.volume()));

    const double mostCells = static_cast<double>(positions.size()) + (1 << 17);
    const double width = std::max(side, std::sqrt(box.a.x * box.b.y / mostCells));
    const auto cellsAlong = [](double length, double size, double most) {
        return static_cast<int>(std::max(std::min(std::rint(length / size), most), 1.0));
    };
    const int nx = cellsAlong(box.a.x, width, mostCells);
    const int ny = cellsAlong(box.b.y, width, mostCells / nx);
    return {nx, ny, cellsAlong(box.c.z, side / 2, mostCells / nx / ny), clusterSize};
}

} // namespace

ClusterGrid::ClusterGrid(Device& device, const PairModel& model, const Frame& start, double cutoff)
    : program_(device, "nbnxm/kernels/clustering.h"),
      grid_(chooseGrid(model, start, cutoff, device.traits().clusterSize)),
      activeAtoms_(device, model.activeAtoms), typeOfAtom_(device, model.types),
      chargeOfAtom_(device, model.charges), ljOfType_(device, model.ljOfType),
      cellStarts_(device, firstCellOf(grid_, grid_.nx * grid_.ny)),
      columnStarts_(device, static_cast<size_t>(grid_.nx) * grid_.ny), clustersAtX_(device, grid_.nx + 1),
      byHeight_(device, 0), unsorted_(device, model.activeAtoms.size()),
      byCell_(device, 0), clusters_{.clusterSize = grid_.clusterSize,
                                    .capacity = 0,
                                    .positionsAndCharges{device, 0},
                                    .ljParameters{device, 0},
                                    .types{device, 0},
                                    .atomInSlot{device, 0},
                                    .slotOfAtom{device, std::vector(model.types.size(), -1)},
                                    .shifts{device, shiftCount}},
      imagesAndCharges_(device, 0), bounds_(device, 0)
{
}

ClusterGrid::~ClusterGrid() = default;

void ClusterGrid::makeRoomFor(int clusterCount)
{
    if (clusterCount < clusters_.capacity) return;
    // A multiple of 32, so that GPUs launch whole groups of rows.
    clusters_.capacity = (clusterCount + clusterCount / 100 + 48) / 32 * 32;
    const int slots = clusters_.slotCount();
    if (slots > slotLimit)
        throw UnsupportedError(
            "{} interacting atoms need {} places in clusters, but one device holds at most {}.",
            activeAtoms_.size(), slots, int{slotLimit});
    byCell_.reset(slots);
    byHeight_.reset(slots);
    imagesAndCharges_.reset(slots);
    clusters_.positionsAndCharges.reset(slots);
    clusters_.ljParameters.reset(slots);
    clusters_.types.reset(slots);
    clusters_.atomInSlot.reset(slots);
    bounds_.reset(clusters_.capacity);
}

void ClusterGrid::sort(Particles& particles)
{
    const auto atoms = static_cast<int>(activeAtoms_.size());
    const int columns = grid_.nx * grid_.ny;
    cellStarts_.zero();
    clustersAtX_.zero();
    program_.launch(NAMED(countAtomsInCells), atoms, grid_, particles.box, activeAtoms_, particles.positions,
                    cellStarts_, unsorted_, particles.status);
    program_.launch(NAMED(sumColumns), columns, grid_, cellStarts_, clustersAtX_);
    makeRoomFor(clustersAtX_.read().back());

    Clusters& c = clusters_;
    byHeight_.zero();
    program_.launch(NAMED(placeColumns), columns, grid_, cellStarts_, clustersAtX_, columnStarts_);
    program_.launch(NAMED(groupByCell), atoms, grid_, columnStarts_, cellStarts_, unsorted_, byCell_);
    program_.launch(NAMED(sortWithinCells), atoms, grid_, columnStarts_, cellStarts_, unsorted_, byCell_,
                    byHeight_);
    program_.launch(NAMED(fillSlots), c.slotCount(), c.clusterSize, c.fillerSlot(), particles.box, byHeight_,
                    particles.positions, chargeOfAtom_, typeOfAtom_, ljOfType_, c.atomInSlot, c.slotOfAtom,
                    c.types, c.ljParameters, imagesAndCharges_, c.positionsAndCharges);
    follow(particles);
    program_.launch(NAMED(boundClusters), c.capacity, c.clusterSize, c.atomInSlot, c.types,
                    c.positionsAndCharges, bounds_);
    program_.launch(NAMED(tabulateShifts), shiftCount, particles.box, c.shifts);
}

void ClusterGrid::follow(const Particles& particles)
{
    program_.launch(NAMED(followAtoms), clusters_.fillerSlot(), particles.box, particles.positions,
                    clusters_.atomInSlot, imagesAndCharges_, clusters_.positionsAndCharges);
}

} // namespace quadrille
