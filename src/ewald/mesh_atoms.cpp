#include "ewald/mesh_atoms.h"

#include "ewald/kernels/mesh_potentials.h"
#include "generated/ewald_kernels.h"

namespace quadrille {

void MeshDensity::makeRoom(const MeshWindow& window, bool mayGrow, bool sharesBuffers)
{
    const size_t pointCount = size_t{1} * window.size.x * window.size.y * window.size.z;
    const auto fit = [&](auto& density, size_t needed) {
        if (needed <= density.sums.size()) return;
        density.sums.reset(mayGrow ? needed + needed / 4 : needed);
        density.potential.reset(density.sums.size());
    };
    fit(*this, sharesBuffers ? 2 * pointCount : pointCount);
    if (!change) return;
    change->firstPoint = sharesBuffers ? static_cast<int>(pointCount) : 0;
    if (!sharesBuffers && term.changes) fit(*change, pointCount);
}

MeshAtoms::MeshAtoms(const ForceSetup& setup, int order) : order_(order), noWindow_(setup.device, 0)
{
    const auto& [device, input, domain, links] = setup;
    if (input.settings.nonbonded.listsAllAtoms)
        potentials_.emplace(device, "ewald/kernels/mesh_potentials.h");
    Defines defines{{"ORDER", order_}};
    if (!domain.ranks().isAlone()) defines["HAS_OWN_WINDOW"] = 1;
    if (!input.topology.perturbations.empty()) defines["HAS_CHANGES"] = 1;
    if (device.traits().backend == Backend::Host) {
        onHost_.emplace();
    } else {
        gathering_.emplace(device, "ewald/kernels/gathering.h", defines);
        if (input.start.box.c.x != 0 || input.start.box.c.y != 0) defines["IS_LEANING"] = 1;
        spreading_.emplace(device, "ewald/kernels/spreading.h", defines);
    }
}

void MeshAtoms::locate(Particles& particles, const AtomOrder& atoms, const MeshWindow& window,
                       const Buffer<MeshWindow>* ownWindow)
{
    particles_ = &particles;
    atoms_ = atoms;
    const bool hasCharges = atoms.positionsAndCharges != nullptr;
    positions_ = hasCharges ? atoms.positionsAndCharges : &particles.positions;
    sourcePerCharge_ = hasCharges ? static_cast<float>(1 / atoms.chargeScale) : 0;
    mesh_ = window.mesh;
    ownWindow_ = ownWindow;
    if (onHost_) onHost_->locate(particles, atoms, order_, window);
}

void MeshAtoms::spread(MeshDensity& density)
{
    auto& [term, sources, sums, potential, change] = density;
    const bool changes = change && change->isNeeded;
    if (onHost_) {
        onHost_->spread(sources, term.scale, sums);
        if (changes) onHost_->spread(change->sources, term.scale, change->sums);
        return;
    }
    spreading_->launchGroups(spreadOnMesh, (atoms_.slotCount + atomsSpreadTogether - 1) / atomsSpreadTogether,
                             int{spreadLanes} * atomsSpreadTogether, atoms_.slotCount, whole(), ownWindow(),
                             term.scale, sourcePerCharge_, particles_->box, *atoms_.atomInSlot, *positions_,
                             sources, sums, changes ? term.scale : 0, change ? change->sources : sources,
                             change && change->firstPoint == 0 ? change->sums : sums,
                             change ? change->firstPoint : 0);
}

void MeshAtoms::gather(const MeshDensity& density, Buffer<Float4>* bySlot)
{
    const auto& [term, sources, sums, potential, change] = density;
    if (onHost_) {
        if (change && change->isNeeded)
            onHost_->gather(sources, potential, *particles_, &change->weighted, &change->potential);
        else
            onHost_->gather(sources, potential, *particles_);
        return;
    }
    gathering_->launchGroups(
        gatherFromMesh, (atoms_.slotCount + atomsGatheredTogether - 1) / atomsGatheredTogether,
        order_ * atomsInTurn, atoms_.slotCount, bySlot != nullptr, whole(), ownWindow(), sourcePerCharge_,
        particles_->box, *atoms_.atomInSlot, *positions_, sources, potential,
        change ? change->weighted : sources,
        change && change->firstPoint == 0 ? change->potential : potential, change ? change->firstPoint : 0,
        bySlot != nullptr ? *bySlot : particles_->forces);
}

void MeshAtoms::addPotentials(const MeshDensity& density, const PotentialSums& potentials)
{
    potentials_->launch(NAMED(gatherPotentials), atoms_.slotCount, order_, whole(), ownWindow_ != nullptr,
                        ownWindow(), particles_->box, *atoms_.atomInSlot, particles_->positions,
                        density.potential, potentials.numbers, potentials.sums);
}

} // namespace quadrille
