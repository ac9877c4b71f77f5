#include "api/terms.h"

#include "api/calculator_forces.h"
#include "api/failure.h"

#include <fmt/format.h>

namespace quadrille::api {

Terms::Terms(Device& device, const RunInput& input, const Communicator& ranks, std::int64_t& searchCount)
    : context_(device, input, {ranks}, calculatorForces()), box_(input.start.box), searchCount_(searchCount)
{
}

void Terms::recharge(const Box& box)
{
    ++rechargeCount_;
    context_.forces.recharge(box);
    isListed_ &= context_.pairs.hasLists();
}

void Terms::compute(Transfer& transfer, const Cell& cell, bool wantsEnergies)
{
    ++callCount_;
    if (std::exchange(box_, cell.box) != cell.box) particles_.box.write(std::array{toPeriodicBox(box_)});
    std::optional<Status> status;
    if (isListed_) status = computeWithOldLists(transfer, cell, wantsEnergies);
    if (!status) {
        search(transfer, cell);
        // Only the kernel with energies has a checksum, which sums that may have jumped need.
        context_.forces.compute(particles_, {ListNeed::Search, /*energies=*/true});
        isListed_ = true;
        status = transfer.finish(particles_, cell);
    }
    throwIfFaulty(*status);
    transfer.deliver(particles_, cell);
}

std::optional<Status> Terms::computeWithOldLists(Transfer& transfer, const Cell& cell, bool wantsEnergies)
{
    // Which image is rounded shows in the last bits, so there it must not depend on earlier calls.
    const bool wraps = context_.device.traits().reproducible;
    transfer.load(particles_, domain_.topology(), cell, wraps);
    if (wraps) context_.pairs.unwrap(particles_);

    // A GPU that waited to be told would lose more than it does by a void pass now and then.
    if (context_.device.traits().backend != Backend::Host && domain_.ranks().isAlone() && singleUses_ == 0) {
        const std::string key =
            fmt::format("{} {} {}", wantsEnergies, context_.pairs.plan().innerRadius, rechargeCount_);
        recordings_.replay(key, [&] { context_.forces.compute(particles_, {.energies = wantsEnergies}); });
        const Status status = transfer.finish(particles_, cell);
        if (status.faultCount == 0 || status.fault != staleListFault) return status;
        particles_.status.zero();
        return std::nullopt;
    }

    const ListNeed need = context_.pairs.need(particles_);
    if (need == ListNeed::Search) return std::nullopt;
    singleUses_ = 0;
    context_.forces.compute(particles_, {.lists = need, .energies = wantsEnergies, .isNeedKnown = true});
    return transfer.finish(particles_, cell);
}

void Terms::search(Transfer& transfer, const Cell& cell)
{
    const bool hadLists = std::exchange(isListed_, false);
    transfer.load(particles_, domain_.topology(), cell, /*wraps=*/true);
    throwIfFaulty(particles_.status.read().front());
    if (context_.wantsMigration(callCount_) || hasManyStrays(cell.box)) {
        context_.migrate(callCount_);
        transfer.forgetHomes();
        transfer.load(particles_, domain_.topology(), cell, /*wraps=*/true);
    }

    singleUses_ = hadLists && callCount_ == callOfSearch_ + 1 ? singleUses_ + 1 : 0;
    callOfSearch_ = callCount_;
    context_.pairs.setPlan(planFor(cell.box));
    context_.pairs.followBox(cell.box);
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
    return 4 * ranks.sumOf(strays) > context_.input.topology.atomCount();
}

/// The buffers suit molecular dynamics of a liquid. They are wasted on configurations that have nothing to do
/// with each other, and are then only tried now and again.
ListPlan Terms::planFor(const Box& box) const
{
    constexpr double innerBuffer = 0.1, outerBuffer = 0.45; // nm, at a cut-off of 1 nm or more
    constexpr int trialPeriod = 8;
    const double cutoff = context_.input.settings.nonbonded.cutoff();
    const double scale = std::min(cutoff, 1.0) * (singleUses_ % trialPeriod > 1 ? 0.01 : 1);
    const double outer =
        std::max(std::min(cutoff + scale * outerBuffer, 0.98 * box.smallestHeight()), cutoff);
    return {.outerRadius = outer,
            .innerRadius = std::min(cutoff + scale * innerBuffer, outer),
            .missesNoPair = true};
}

void Terms::throwIfFaulty(const Status& status)
{
    failTogether(domain_.ranks(), [&] {
        if (status.faultCount == 0) return;
        particles_.status.zero();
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

} // namespace quadrille::api
