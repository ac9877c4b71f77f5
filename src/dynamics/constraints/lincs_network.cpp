#include "dynamics/constraints/lincs_network.h"

#include "core/errors.h"
#include "dynamics/kernels/lincs_network.h"
#include "dynamics/kernels/moving_constraints.h"
#include "generated/dynamics_kernels.h"

namespace quadrille {

LincsNetwork::LincsNetwork(Device& device, const Topology& topology,
                           std::span<const DistanceConstraint> constraints, const RunSettings& settings)
    : device_(device), homeCount_(topology.homeCount()), linkCount_(constraints.size())
{
    NetworkTables tables;
    auto& [links, couplingStarts, couplings, atoms, linkStarts, linksOfAtom] = tables;
    const std::vector<std::vector<int>> byAtom = constraintsByAtom(topology.atomCount(), constraints);
    const auto inverseMass = [&](int atom) { return static_cast<float>(topology.atoms[atom].inverseMass()); };
    const auto formTriangle = [&](const DistanceConstraint& one, const DistanceConstraint& other,
                                  int shared) {
        const int a = partnerIn(one, shared), b = partnerIn(other, shared);
        const auto third =
            std::ranges::find(byAtom[a], b, [&](int n) { return partnerIn(constraints[n], a); });
        if (third == byAtom[a].end()) return false;
        if (constraints[*third].length > 1.001 * (one.length + other.length))
            throw InputError("The constraint between {} and {} is longer than the two that join them to {}.",
                             topology.describe(a), topology.describe(b), topology.describe(shared));
        return true;
    };

    for (int i = 0; i < std::ssize(constraints); ++i) {
        const DistanceConstraint& own = constraints[i];
        const float mu = reducedMass(inverseMass(own.from), inverseMass(own.to));
        links.push_back({own.from, own.to, static_cast<float>(own.length), mu, own.ends});
        for (const int shared : {own.from, own.to})
            for (const int j : byAtom[shared]) {
                if (j == i) continue;
                couplings.push_back(
                    {j,
                     couplingWith(own.from, own.to, inverseMass(own.from), inverseMass(own.to),
                                  constraints[j].from, constraints[j].to),
                     formTriangle(own, constraints[j], shared)});
            }
        couplingStarts.push_back(static_cast<int>(couplings.size()));
    }

    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        if (byAtom[atom].empty()) continue;
        atoms.push_back(atom);
        linksOfAtom.insert(linksOfAtom.end(), byAtom[atom].begin(), byAtom[atom].end());
        linkStarts.push_back(static_cast<int>(linksOfAtom.size()));
    }
    hasTriangles_ = std::ranges::any_of(couplings, &LinkCoupling::inTriangle);
    links_.write(links);
    couplingStarts_.assign(couplingStarts);
    couplings_.assign(couplings);
    atoms_.assign(atoms);
    linkStarts_.assign(linkStarts);
    linksOfAtom_.assign(linksOfAtom);

    if (device.traits().backend == Backend::Host) return;
    const int stageCount = (settings.lincsIterations + 1) * (termCountAt(settings.lincsOrder) + 1),
              reach = stageCount - 1;
    std::optional<NetworkPieces> pieces;
    if (settings.integrator == IntegratorKind::Stochastic && topology.globalNumbers.empty())
        pieces = cutIntoPieces(tables, reach + stageCount, 256);
    takesImpulses_ = pieces.has_value();
    if (!pieces) pieces = cutIntoPieces(tables, reach, 256);
    // Not every OpenCL device has groups so large.
    if (!pieces && device.traits().backend == Backend::Cuda) pieces = cutIntoPieces(tables, reach, 512);
    if (!pieces) return;
    pieces_ = {{device,
                "dynamics/kernels/lincs_pieces.h",
                {{"PIECE_SIZE", pieces->size}, {"COUPLINGS", (pieces->couplingCount + 1) / 2 * 2}}},
               pieces->size,
               {device, pieces->links},
               {device, pieces->atoms}};
    staged_.reset(atoms.back() + 1);
}

void LincsNetwork::follow(const Program& program, const Buffer<StepLambdas>& lambdas,
                          const Particles& particles, const Buffer<Float4>& velocities)
{
    program.launch(NAMED(followLinks), static_cast<int>(links_.size()), lambdas, velocities, couplingStarts_,
                   links_, couplings_, particles.status);
    if (pieces_)
        program.launch(NAMED(followPieces), static_cast<int>(pieces_->links.size()), pieces_->size, lambdas,
                       velocities, pieces_->atoms, pieces_->links, particles.status);
}

void LincsNetwork::advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals,
                           const TimeStep& step, const ImpulseArrays& impulses)
{
    const int atomCount = static_cast<int>(atoms_.size()), linkCount = static_cast<int>(links_.size());
    const int termCount = termCountAt(step.lincsOrder);
    if (pieces_)
        return pieces_->program.launchGroups(
            lincsInPieces, static_cast<int>(pieces_->links.size()) / pieces_->size, pieces_->size, step,
            termCount, homeCount_, pieces_->links, pieces_->atoms, particles.positions, velocities,
            particles.forces, particles.box, axes_, staged_, totals.buffer(), impulses.seed,
            impulses.bathCount, impulses.forecast, impulses.traits, impulses.globalNumbers, particles.status);

    program_.launch(NAMED(kickNetwork), atomCount, step, homeCount_, atoms_, velocities, particles.forces,
                    particles.status);
    for (int pass = 0; pass <= step.lincsIterations; ++pass) {
        program_.launch(NAMED(lincsBeginPass), linkCount, step, homeCount_, pass, links_, particles.positions,
                        velocities, particles.box, axes_, terms_, sums_, particles.status);
        for (int term = 0; term < termCount; ++term)
            program_.launch(NAMED(lincsExpand), linkCount, term >= step.lincsOrder, couplingStarts_,
                            couplings_, axes_, term % 2 == 0 ? terms_ : otherTerms_,
                            term % 2 == 0 ? otherTerms_ : terms_, sums_);
        program_.launch(NAMED(lincsEndPass), atomCount, step, homeCount_, pass, atoms_, linkStarts_,
                        linksOfAtom_, links_, axes_, sums_, particles.positions, velocities, totals.buffer(),
                        particles.status);
    }
}

} // namespace quadrille
