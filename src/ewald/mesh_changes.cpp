#include "ewald/mesh_changes.h"

#include "ewald/kernels/mesh_changes.h"

namespace quadrille {

MeshChanges::Change::Change(Device& device)
    : density(device), weighted(device, 0), ends(device, 0),
      totals(device, coulombSlopeSlot, "the energy of the PME mesh")
{
}

MeshChanges::MeshChanges(const ForceSetup& setup, int order)
    : device_(setup.device), settings_(setup.input.settings), domain_(setup.domain), order_(order)
{
}

void MeshChanges::layOut(Int4 mesh, const MeshOwners& owners)
{
    if (domain_.ranks().isAlone() && device_.traits().backend == Backend::Cuda)
        transform_.emplace(device_, mesh, owners, domain_.ranks());
}

void MeshChanges::makeRoom(std::span<const MeshDensity> mixed, const MeshWindow& window)
{
    while (changes_.size() < mixed.size())
        changes_.emplace_back(device_);
    for (size_t n = 0; n < mixed.size(); ++n) {
        MeshDensity& density = changes_[n].density;
        density.term = mixed[n].term;
        density.term.scale = density.term.changeScale;
        if (density.term.changes()) density.makeRoom(window, !domain_.ranks().isAlone());
    }
}

void MeshChanges::adopt(std::span<const MeshDensity> mixed)
{
    const Topology& share = domain_.topology();
    std::vector<int> atoms;
    for (int atom = 0; atom < share.homeCount(); ++atom)
        if (share.atoms[atom].isPerturbed()) atoms.push_back(atom);
    atoms_.store(atoms);
    atomCount_ = static_cast<int>(atoms.size());
    for (size_t n = 0; n < mixed.size(); ++n) {
        std::vector<float> differences(share.homeCount());
        std::vector<Float2> ends;
        for (const int atom : atoms) {
            const auto [inA, inB] = mixed[n].term.endsOf(share.endsOf(share.atoms[atom]));
            ends.push_back({inA, differences[atom] = inB - inA});
        }
        changes_[n].density.sources.store(differences);
        changes_[n].weighted.makeRoom(differences.size());
        changes_[n].ends.store(ends);
    }
    isMixed_ = false;
}

void MeshChanges::mix(const Particles& particles, std::span<MeshDensity> mixed)
{
    if (std::exchange(isMixed_, true) && !settings_.lambdasMove()) return;
    for (size_t n = 0; n < mixed.size(); ++n)
        program_.launch(NAMED(mixSources), atomCount_, mixed[n].term.isDispersion(), lambdas_.ring(), atoms_,
                        changes_[n].ends, mixed[n].sources, changes_[n].weighted, particles.status);
}

bool MeshChanges::isNeeded(const Change& change, const ForceWork& work) const
{
    const MeshTerm& term = change.density.term;
    const double lambda =
        settings_.lambdasAt(settings_.firstStep)[term.isDispersion() ? LambdaKind::Vdw : LambdaKind::Coulomb];
    return term.changes() &&
           (lambda * (1 - lambda) != 0 || settings_.lambdasMove() || (work.energies && !work.skipsReport));
}

void MeshChanges::start(const ForceCall& call, const MeshWindow& window, const Buffer<MeshWindow>* ownWindow)
{
    onMesh_.locate(call.particles, {&atoms_, atomCount_}, window, ownWindow);
    if (transform_) device_.fork(stream());
    device_.onStream(stream(), [&] {
        for (Change& change : changes_)
            if (isNeeded(change, call.work)) onMesh_.spread(change.density);
    });
}

void MeshChanges::proceed(const ForceCall& call, MeshTransform& shared, const InfluenceTables& tables)
{
    device_.onStream(stream(), [&] {
        for (Change& change : changes_) {
            if (!isNeeded(change, call.work)) continue;
            if (call.work.energies) change.totals.zero();
            MeshDensity& own = change.density;
            (transform_ ? *transform_ : shared)
                .solve(own.term, own.sums, call.particles, tables, call.work.energies, change.totals,
                       own.potential);
        }
    });
}

void MeshChanges::add(const ForceCall& call, std::span<const MeshDensity> mixed, Totals& totals)
{
    device_.join(stream());
    for (size_t n = 0; n < mixed.size(); ++n) {
        const Change& change = changes_[n];
        if (!isNeeded(change, call.work)) continue;
        onMesh_.gather(change.weighted, change.density.potential);
        if (!call.work.energies) continue;
        program_.launch(NAMED(addMeshChanges), coulombSlopeSlot + (call.work.skipsReport ? 0 : atomCount_),
                        mixed[n].term.isDispersion(), order_, !domain_.ranks().isAlone(), onMesh_.whole(),
                        onMesh_.ownWindow(), lambdas_.ring(), atoms_, change.ends, call.particles.box,
                        call.particles.positions, mixed[n].potential, change.totals.buffer(), totals.buffer(),
                        call.particles.status);
    }
}

} // namespace quadrille
