#include "ewald/mesh_changes.h"

#include "ewald/kernels/mesh_changes.h"

namespace quadrille {

MeshChanges::MeshChanges(const ForceSetup& setup, int order)
    : settings_(setup.input.settings), domain_(setup.domain), order_(order),
      program_(setup.device, "ewald/kernels/mesh_changes.h"), lambdas_(setup.device, settings_),
      atoms_(setup.device, 0)
{
}

void MeshChanges::adopt(std::span<MeshDensity> densities)
{
    const Topology& share = domain_.topology();
    std::vector<int> atoms;
    for (int atom = 0; atom < share.homeCount(); ++atom)
        if (share.atoms[atom].isPerturbed()) atoms.push_back(atom);
    atoms_.store(atoms);
    atomCount_ = static_cast<int>(atoms.size());
    for (MeshDensity& density : densities) {
        std::vector<float> differences(share.homeCount());
        std::vector<Float2> ends;
        for (const int atom : atoms) {
            const auto [inA, inB] = density.term.endsOf(share.endsOf(share.atoms[atom]));
            differences[atom] = inB - inA;
            ends.push_back({inA, differences[atom]});
        }
        MeshChange& change = density.change.value();
        change.sources.store(differences);
        change.weighted.store(std::vector<float>(differences.size()));
        change.ends.store(ends);
    }
    isMixed_ = false;
}

void MeshChanges::start(const ForceCall& call, std::span<MeshDensity> densities)
{
    const bool mixes = !std::exchange(isMixed_, true) || settings_.lambdasChange();
    const Lambdas lambdas = settings_.lambdasAt(settings_.firstStep);
    for (auto& [term, sources, sums, potential, change] : densities) {
        if (mixes)
            program_.launch(NAMED(mixSources), atomCount_, term.isDispersion(), lambdas_.ring(), atoms_,
                            change->ends, sources, change->weighted, call.particles.status);
        // At either end of their way, the changes matter only to the derivative.
        const auto lambda =
            static_cast<float>(lambdas[term.isDispersion() ? LambdaKind::Vdw : LambdaKind::Coulomb]);
        change->isNeeded = term.changes && (lambda * (1 - lambda) != 0 || settings_.lambdasChange() ||
                                            (call.work.energies && !call.work.skipsReport));
        if (change->isNeeded && call.work.energies) change->totals.zero();
    }
}

void MeshChanges::addEnergies(const ForceCall& call, const MeshDensity& density, const MeshAtoms& onMesh,
                              Totals& totals) const
{
    const MeshChange& change = density.change.value();
    if (!change.isNeeded || !call.work.energies) return;
    program_.launch(NAMED(addMeshChanges), coulombSlopeSlot + (call.work.skipsReport ? 0 : atomCount_),
                    density.term.isDispersion(), order_, !domain_.ranks().isAlone(), onMesh.whole(),
                    onMesh.ownWindow(), lambdas_.ring(), atoms_, change.ends, call.particles.box,
                    call.particles.positions, density.potential, change.totals.buffer(), totals.buffer(),
                    call.particles.status);
}

} // namespace quadrille
