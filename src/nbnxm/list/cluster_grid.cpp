#include "nbnxm/list/cluster_grid.h"

#include "core/errors.h"
#include "nbnxm/kernels/clustering.h"

namespace quadrille {
namespace {

/// A multiple of 32, so that GPUs launch whole groups of rows.
int roomFor(int clusterCount, int spare)
{
    return (clusterCount + spare + 48) / 32 * 32;
}

} // namespace

ClusterGrid::ClusterGrid(Device& device, const PairModel& model, const Box& box, double density)
    : device_(device), heights_(box.heights()),
      clusterSide_(std::cbrt(device.traits().clusterSize / density)),
      sideOverBox_(clusterSide_ / std::cbrt(box.volume())),
      leastUnit_(leastCoordinateUnit(
          std::sqrt(std::max(model.constants.coulombCutoff2, model.constants.ljCutoff2)))),
      ljOfType_(device, model.ljOfType), unsorted_(device, 0), byCell_(device, 0)
{
}

ClusterGrid::~ClusterGrid() = default;

void ClusterGrid::adopt(const PairAtoms& atoms)
{
    activeCount_ = static_cast<int>(atoms.activeAtoms.size());
    activeAtoms_.store(atoms.activeAtoms);
    typeOfAtom_.store(atoms.types);
    chargeOfAtom_.store(atoms.charges);
    unsorted_.makeRoom(activeCount_);
    clusters_.slotOfAtom.store(std::vector(atoms.numberCount(), -1));
}

void ClusterGrid::recharge(std::span<const float> charges)
{
    chargeOfAtom_.write(charges);
    program_.launch(NAMED(rechargeSlots), clusters_.firstHaloSlot(), clusters_.atomInSlot, chargeOfAtom_,
                    imagesAndCharges_);
}

void ClusterGrid::takeCharges(const Buffer<float>& charges, float scale)
{
    program_.launch(NAMED(takeChargesOfAtoms), activeCount_, scale, charges, clusters_.slotOfAtom,
                    chargeOfAtom_, imagesAndCharges_, clusters_.positionsAndCharges);
}

void ClusterGrid::followBox(const Box& box)
{
    heights_ = box.heights();
    clusterSide_ = sideOverBox_ * std::cbrt(box.volume());
}

/// Columns as wide as a cubic cluster. In a region that is nearly all vacuum the cells grow, first in height,
/// so that there are never many more of them than atoms.
void ClusterGrid::layOut(const Region& region)
{
    const Vec3 share = region.high - region.low;
    const Vec3 size{share.x * heights_.x, share.y * heights_.y, share.z * heights_.z};
    const double mostCells = activeCount_ + (1 << 17);
    const double width = std::max(clusterSide_, std::sqrt(size.x * size.y / mostCells));
    const auto cellsAlong = [](double length, double cell, double most) {
        return static_cast<int>(std::max(std::min(std::rint(length / cell), most), 1.0));
    };
    const int nx = cellsAlong(size.x, width, mostCells);
    const int ny = cellsAlong(size.y, width, mostCells / nx);
    const int nz = cellsAlong(size.z, clusterSide_ / 2, mostCells / nx / ny);
    grid_ = {toFloat4(region.low), toFloat4(share), nx, ny, nz, clusters_.clusterSize};
    cellStarts_.makeRoom(firstCellOf(grid_, nx * ny));
    columnStarts_.makeRoom(static_cast<size_t>(nx) * ny);
    clustersAtX_.makeRoom(nx + 1);
}

void ClusterGrid::resize(int homeRoom, int haloRoom)
{
    clusters_.firstHaloCluster = homeRoom;
    clusters_.capacity = homeRoom + haloRoom;
    const int slots = clusters_.slotCount();
    if (slots > slotLimit)
        throw UnsupportedError(
            "{} interacting atoms need {} places in clusters, but one device holds at most {}.", activeCount_,
            slots, int{slotLimit});
    byCell_.reset(slots);
    byHeight_.reset(slots);
    imagesAndCharges_.reset(slots);
    clusters_.positionsAndCharges.reset(slots);
    if (clusters_.isFixed) clusters_.fixedPositions.reset(slots);
    clusters_.ljParameters.reset(slots);
    clusters_.types.reset(slots);
    clusters_.atomInSlot.reset(slots);
    bounds_.reset(clusters_.capacity);
}

void ClusterGrid::sort(Particles& particles, const Region& region, float radius, bool keepsRoom)
{
    layOut(region);
    radius_ = radius;
    cellStarts_.zero();
    clustersAtX_.zero();
    program_.launch(NAMED(countAtomsInCells), activeCount_, grid_, radius, particles.box, activeAtoms_,
                    particles.positions, cellStarts_, unsorted_, particles.status);
    program_.launch(NAMED(sumColumns), grid_.nx * grid_.ny, grid_, cellStarts_, clustersAtX_);
    if (!keepsRoom) homeClusterCount_ = clustersAtX_.read()[grid_.nx];
    // The count varies more in a domain, whose atoms stray beyond its columns.
    const bool isWhole = dot(region.high - region.low, {1, 1, 1}) >= 3;
    int margin = isWhole ? 0 : homeClusterCount_ / 100 + 8;
    // At worst every column ends in a cluster of one atom.
    if (clusters_.keepsReserve)
        margin = std::min(activeCount_ / clusters_.clusterSize + grid_.nx * grid_.ny - homeClusterCount_,
                          homeClusterCount_ / 2 + 64);
    if (homeClusterCount_ + margin >= clusters_.firstHaloCluster)
        resize(roomFor(homeClusterCount_, margin + homeClusterCount_ / 100),
               clusters_.capacity - clusters_.firstHaloCluster);
    fillClusters(particles);
}

void ClusterGrid::expectHalo(Particles& particles, int clusterCount)
{
    if (clusterCount <= clusters_.capacity - clusters_.firstHaloCluster) return;
    resize(clusters_.firstHaloCluster, roomFor(clusterCount, clusterCount / 8));
    haloShifts_.reset(clusters_.capacity - clusters_.firstHaloCluster);
    fillClusters(particles);
}

void ClusterGrid::fillClusters(Particles& particles)
{
    const int atoms = activeCount_, columns = grid_.nx * grid_.ny;
    Clusters& c = clusters_;
    byHeight_.zero();
    program_.launch(NAMED(placeColumns), columns, grid_, c.firstHaloCluster, cellStarts_, clustersAtX_,
                    columnStarts_, particles.status);
    program_.launch(NAMED(groupByCell), atoms, grid_, columnStarts_, cellStarts_, unsorted_, byCell_);
    program_.launch(NAMED(sortWithinCells), atoms, grid_, columnStarts_, cellStarts_, unsorted_, byCell_,
                    byHeight_);
    program_.launch(NAMED(fillSlots), c.slotCount(), grid_, radius_, c.fillerSlot(), particles.box, byHeight_,
                    particles.positions, chargeOfAtom_, typeOfAtom_, ljOfType_, c.atomInSlot, c.slotOfAtom,
                    c.types, c.ljParameters, imagesAndCharges_, c.positionsAndCharges);
    follow(particles);
    bound();
}

void ClusterGrid::bound()
{
    const Clusters& c = clusters_;
    program_.launch(NAMED(boundClusters), c.capacity, c.clusterSize, c.atomInSlot, c.types,
                    c.positionsAndCharges, bounds_);
}

void ClusterGrid::unwrap(const Particles& particles)
{
    program_.launch(NAMED(undoWrapping), clusters_.firstHaloSlot(), particles.box, particles.positions,
                    clusters_.atomInSlot, clusters_.positionsAndCharges, imagesAndCharges_);
}

void ClusterGrid::follow(const Particles& particles)
{
    Clusters& c = clusters_;
    const int slots = c.firstHaloSlot();
    if (c.isFixed)
        program_.launch(NAMED(followAtomsExactly), slots + shiftCount, slots, leastUnit_, particles.box,
                        particles.positions, c.atomInSlot, imagesAndCharges_, c.positionsAndCharges, c.shifts,
                        c.fixedPositions, c.fixedShifts);
    else
        program_.launch(NAMED(followAtoms), slots + shiftCount, slots, particles.box, particles.positions,
                        c.atomInSlot, imagesAndCharges_, c.positionsAndCharges, c.shifts);
}

void ClusterGrid::follow(Particles& particles, const MoveGuard& guard)
{
    Clusters& c = clusters_;
    const int slots = c.firstHaloSlot();
    atSearch_.makeRoom(slots + 1);
    atPruning_.makeRoom(slots);
    program_.launch(NAMED(followAndGuardAtoms), slots + shiftCount, slots, guard, particles.box,
                    particles.positions, c.atomInSlot, imagesAndCharges_, c.positionsAndCharges, c.shifts,
                    atSearch_, atPruning_, particles.status);
}

void ClusterGrid::followHalo()
{
    Clusters& c = clusters_;
    if (c.isFixed)
        program_.launch(NAMED(floatHalo), c.fillerSlot() - c.firstHaloSlot(), c.firstHaloSlot(), c.atomInSlot,
                        c.fixedPositions, c.fixedShifts, c.positionsAndCharges);
}

} // namespace quadrille
