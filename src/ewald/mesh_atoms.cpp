#include "ewald/mesh_atoms.h"

#include "ewald/kernels/atoms.h"
#include "generated/ewald_kernels.h"

namespace quadrille {

void MeshDensity::makeRoom(const MeshWindow& window, bool mayGrow)
{
    const size_t pointCount = size_t{1} * window.size.x * window.size.y * window.size.z;
    if (pointCount <= sums.size()) return;
    sums.reset(mayGrow ? pointCount + pointCount / 4 : pointCount);
    potential.reset(sums.size());
}

MeshAtoms::MeshAtoms(Device& device, int order, bool isAlone) : order_(order), noWindow_(device, 0)
{
    Defines defines{{"ORDER", order_}};
    if (!isAlone) defines["HAS_OWN_WINDOW"] = 1;
    if (device.traits().backend == Backend::Host) {
        onHost_.emplace();
    } else {
        spreading_.emplace(device, "ewald/kernels/spreading.h", defines);
        gathering_.emplace(device, "ewald/kernels/gathering.h", defines);
    }
}

void MeshAtoms::locate(Particles& particles, const AtomOrder& atoms, const MeshWindow& window,
                       const Buffer<MeshWindow>* ownWindow)
{
    particles_ = &particles;
    atoms_ = atoms;
    mesh_ = window.mesh;
    ownWindow_ = ownWindow;
    if (onHost_) onHost_->locate(particles, atoms, order_, window);
}

void MeshAtoms::spread(MeshDensity& density)
{
    if (atoms_.slotCount == 0) return;
    if (onHost_) return onHost_->spread(density.sources, density.term.scale, density.sums);
    spreading_->launchGroups(spreadOnMesh, (atoms_.slotCount + atomsSpreadTogether - 1) / atomsSpreadTogether,
                             int{spreadLanes} * atomsSpreadTogether, atoms_.slotCount, whole(), ownWindow(),
                             density.term.scale, sourcePerCharge(), particles_->box, *atoms_.atomInSlot,
                             positions(), density.sources, density.sums);
}

void MeshAtoms::gather(const Buffer<float>& sources, const Buffer<float>& potential, Buffer<Float4>* bySlot)
{
    if (atoms_.slotCount == 0) return;
    if (onHost_) return onHost_->gather(sources, potential, *particles_);
    gathering_->launchGroups(gatherFromMesh,
                             (atoms_.slotCount + atomsGatheredTogether - 1) / atomsGatheredTogether,
                             order_ * atomsInTurn, atoms_.slotCount, bySlot != nullptr, whole(), ownWindow(),
                             sourcePerCharge(), particles_->box, *atoms_.atomInSlot, positions(), sources,
                             potential, bySlot != nullptr ? *bySlot : particles_->forces);
}

float MeshAtoms::sourcePerCharge() const
{
    return atoms_.positionsAndCharges != nullptr ? static_cast<float>(1 / atoms_.chargeScale) : 0;
}

const Buffer<Float4>& MeshAtoms::positions() const
{
    return atoms_.positionsAndCharges != nullptr ? *atoms_.positionsAndCharges : particles_->positions;
}

} // namespace quadrille
