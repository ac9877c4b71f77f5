#include "nbnxm/halo/halo_clusters.h"

#include "nbnxm/kernels/halo.h"
#include "nbnxm/list/cluster_grid.h"

namespace quadrille {

HaloClusters::HaloClusters(Device& device, ClusterGrid& grid, PairKernels& kernels)
    : program_(device, "nbnxm/kernels/halo.h"), grid_(grid), kernels_(kernels), globalNumbers_(device, 0),
      remotePartners_(device, 0), leaving_(device, 0), departures_(device, 0), arrivals_(device, 0),
      packedPositions_(device, 0), takenForces_(device, 0), returnedForces_(device, 0)
{
}

HaloClusters::~HaloClusters() = default;

void HaloClusters::adopt(const PairAtoms& atoms, const Topology& share)
{
    firstRemotePartner_ = atoms.firstRemotePartner();
    remotePartnerCount_ = static_cast<int>(atoms.remotePartners.size());
    remotePartners_.store(atoms.remotePartners);
    globalNumbers_.store(share.globalNumbers);
}

std::vector<ClusterBounds> HaloClusters::homeBounds() const
{
    return grid_.bounds().read(grid_.homeClusterCount());
}

void HaloClusters::arrange(const Particles& particles, std::span<const int> leaving,
                           std::span<const ShiftSet> arriving)
{
    grid_.expectHalo(particles, arriving);
    leavingSlots_ = static_cast<int>(leaving.size()) * grid_.clusters().clusterSize;
    arrivingSlots_ = static_cast<int>(arriving.size()) * grid_.clusters().clusterSize;
    leaving_.store(leaving);
    departures_.makeRoom(leavingSlots_);
    packedPositions_.makeRoom(leavingSlots_);
    returnedForces_.makeRoom(leavingSlots_);
    arrivals_.makeRoom(arrivingSlots_);
    takenForces_.makeRoom(arrivingSlots_);
}

const Buffer<HaloAtom>& HaloClusters::packDescriptions()
{
    const Clusters& c = grid_.clusters();
    program_.launch(NAMED(describeHalo), leavingSlots_, c.clusterSize, leaving_, c.positionsAndCharges,
                    c.ljParameters, c.types, c.atomInSlot, globalNumbers_, departures_);
    return departures_;
}

void HaloClusters::unpackDescriptions()
{
    Clusters& c = grid_.clusters();
    program_.launch(NAMED(forgetRemotePartners), remotePartnerCount_, firstRemotePartner_, c.slotOfAtom);
    program_.launch(NAMED(unpackHalo), arrivingSlots_, firstSlot(), firstRemotePartner_, remotePartnerCount_,
                    arrivals_, remotePartners_, c.positionsAndCharges, c.ljParameters, c.types, c.atomInSlot,
                    c.slotOfAtom);
    grid_.bound();
}

const Buffer<Float4>& HaloClusters::packPositions()
{
    const Clusters& c = grid_.clusters();
    program_.launch(NAMED(packHaloPositions), leavingSlots_, c.clusterSize, leaving_, c.positionsForForces(),
                    packedPositions_);
    return packedPositions_;
}

Buffer<Float4>& HaloClusters::positionsBySlot()
{
    return grid_.clusters().positionsForForces();
}

int HaloClusters::firstSlot() const
{
    return grid_.clusters().firstHaloSlot();
}

const Buffer<FixedForce>& HaloClusters::takeForces()
{
    kernels_.takeHaloForces(grid_.clusters(), arrivingSlots_, takenForces_);
    return takenForces_;
}

void HaloClusters::addReturnedForces(Particles& particles)
{
    kernels_.addReturnedForces(grid_.clusters(), leaving_, leavingSlots_, returnedForces_, particles);
}

} // namespace quadrille
