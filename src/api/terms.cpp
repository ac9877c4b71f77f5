#include "api/terms.h"

#include "api/failure.h"

#include <fmt/format.h>

namespace quadrille::api {

Terms::Terms(Device& device, const RunInput& input, const Communicator& ranks, std::int64_t& searchCount)
    : device_(device), input_(input), domain_(device, input, {ranks}),
      particles_(device, domain_.select(input.start)),
      nonbonded_(device, input.topology, input.settings.nonbonded, input.start, domain_.topology()),
      pairs_(device, domain_, nonbonded_, 0), box_(input.start.box), searchCount_(searchCount)
{
    nonbonded_.watchLists();
    if (!input.settings.nonbonded.hasMesh()) return;
    mesh_.emplace(device, input.topology, input.settings.nonbonded, box_, ranks);
    mesh_->adopt(domain_.topology());
}

void Terms::recharge(const Box& box)
{
    ++rechargeCount_;
    if (!nonbonded_.recharge(domain_.topology())) isListed_ = false;
    if (mesh_) mesh_->recharge(input_.topology, domain_.topology(), box);
}

void Terms::compute(Transfer& transfer, const Cell& cell, bool wantsEnergies)
{
    ++callCount_;
    if (std::exchange(box_, cell.box) != cell.box) particles_.box.write(std::array{toPeriodicBox(box_)});
    std::optional<Status> status;
    if (isListed_) status = computeWithOldLists(transfer, cell, wantsEnergies);
    if (!status) {
        search(transfer, cell);
        addUp(Pruning::Always, wantsEnergies);
        isListed_ = true;
        status = transfer.finish(particles_, cell);
    }
    throwIfFaulty(*status);
    transfer.deliver(particles_, cell);
}

std::optional<Status> Terms::computeWithOldLists(Transfer& transfer, const Cell& cell, bool wantsEnergies)
{
    // Which image is rounded shows in the last bits, so there it must not depend on earlier calls.
    const bool wraps = device_.traits().reproducible;
    transfer.load(particles_, domain_.topology(), cell, wraps);
    if (wraps) nonbonded_.unwrap(particles_);

    // A GPU that waited to be told would lose more than it does by a void pass now and then.
    if (device_.traits().backend != Backend::Host && domain_.ranks().isAlone() && singleUses_ == 0) {
        const std::string key = fmt::format("{} {} {}", wantsEnergies, innerRadius_, rechargeCount_);
        recordings_.replay(key, [&] { addUp(Pruning::IfNeeded, wantsEnergies); });
        const Status status = transfer.finish(particles_, cell);
        if (status.faultCount == 0 || status.fault != staleListFault) return status;
        clearStatus();
        return std::nullopt;
    }

    nonbonded_.follow(particles_);
    const auto own = static_cast<double>(nonbonded_.listNeed(particles_));
    const auto need = static_cast<ListNeed>(domain_.ranks().maximumOf(own));
    if (need == ListNeed::Search) return std::nullopt;
    singleUses_ = 0;
    domain_.updateCopies(particles_);
    addUp(need == ListNeed::Pruning ? Pruning::Always : Pruning::Never, wantsEnergies);
    return transfer.finish(particles_, cell);
}

void Terms::search(Transfer& transfer, const Cell& cell)
{
    const bool hadLists = std::exchange(isListed_, false);
    transfer.load(particles_, domain_.topology(), cell, /*wraps=*/true);
    throwIfFaulty(particles_.status.read().front());
    if (pairs_.wantsMigration(callCount_) || hasManyStrays(cell.box)) {
        domain_.migrate(particles_, {}, pairs_.work());
        transfer.forgetHomes();
        pairs_.adopt(callCount_);
        if (mesh_) mesh_->adopt(domain_.topology());
        transfer.load(particles_, domain_.topology(), cell, /*wraps=*/true);
    }
    domain_.updateCopies(particles_);

    singleUses_ = hadLists && callCount_ == callOfSearch_ + 1 ? singleUses_ + 1 : 0;
    callOfSearch_ = callCount_;
    chooseRadii(cell.box);
    nonbonded_.followBox(cell.box);
    pairs_.search(particles_, outerRadius_);
    ++searchCount_;
}

/// The halo learns of strays by a search, which is too late for a caller whose atoms jump.
bool Terms::hasManyStrays(const Box& box) const
{
    const Communicator& ranks = domain_.ranks();
    if (ranks.isAlone()) return false;
    const std::int64_t strays =
        std::ranges::count_if(particles_.positions.read(domain_.topology().homeCount()), [&](Float4 x) {
            return domain_.grid().ownerOf(fractionsOf(toVec3(x), box)) != ranks.rank();
        });
    return 4 * ranks.sumOf(strays) > input_.topology.atomCount();
}

/// The buffers suit molecular dynamics of a liquid. They are wasted on configurations that have nothing to do
/// with each other, and are then only tried now and again.
void Terms::chooseRadii(const Box& box)
{
    constexpr double innerBuffer = 0.1, outerBuffer = 0.45; // nm, at a cut-off of 1 nm or more
    constexpr int trialPeriod = 8;
    const double cutoff = input_.settings.nonbonded.cutoff();
    const double scale = std::min(cutoff, 1.0) * (singleUses_ % trialPeriod > 1 ? 0.01 : 1);
    outerRadius_ = std::max(std::min(cutoff + scale * outerBuffer, 0.98 * box.smallestHeight()), cutoff);
    innerRadius_ = std::min(cutoff + scale * innerBuffer, outerRadius_);
}

void Terms::addUp(Pruning pruning, bool wantsEnergies)
{
    if (mesh_) mesh_->spread(particles_, nonbonded_.atomOrder());
    pairs_.follow(particles_);
    if (pruning == Pruning::Always) pairs_.prune(innerRadius_);
    if (pruning == Pruning::IfNeeded) nonbonded_.upholdLists(particles_);
    // Only the kernel with energies has a checksum, which sums that may have jumped need.
    pairs_.compute(particles_,
                   wantsEnergies || !isListed_ ? PairOutputs::EnergiesAndVirial : PairOutputs::Forces);
    if (!mesh_) return;
    mesh_->addForces(particles_, nonbonded_.atomOrder(), wantsEnergies, domain_.forceSums());
    domain_.returnForces(particles_);
}

void Terms::clearStatus()
{
    particles_.status.zero();
}

void Terms::throwIfFaulty(const Status& status)
{
    failTogether(domain_.ranks(), [&] {
        if (status.faultCount == 0) return;
        clearStatus();
        if (status.fault == positionFault) throw badPosition(status.faultyAtom);
        const Topology& share = domain_.topology();
        if (status.faultyAtom < 0 || status.faultyAtom >= share.atomCount())
            throw SimulationError(
                "positions has so many atoms in one place that the sums of forces overflow.");
        throw SimulationError(
            "positions has atom {} so close to another that its force is too large to hold.",
            share.globalNumber(status.faultyAtom));
    });
}

TermEnergies Terms::energies() const
{
    const PairEnergies pairs = nonbonded_.energies(domain_.ranks().pooling());
    const MeshEnergies mesh = mesh_ ? mesh_->energies() : MeshEnergies();
    return {.ljReal = pairs.lennardJones + mesh.excluded.lennardJones,
            .ljMesh = mesh.dispersion,
            .coulombReal = pairs.coulomb + mesh.excluded.coulomb,
            .coulombMesh = mesh.coulomb,
            .virial = pairs.virial + mesh.virial + mesh.excluded.virial};
}

} // namespace quadrille::api
