#include "nbnxm/halo/pair_halo.h"

#include "core/errors.h"
#include "gpu_utils/timeline.h"
#include "nbnxm/halo/halo_plan.h"

namespace quadrille {

PairHalo::PairHalo(Device& device, const Domain& domain, Nonbonded& nonbonded, std::int64_t firstStep)
    : device_(device), domain_(domain), nonbonded_(nonbonded), descriptions_(device, domain.ranks()),
      positions_(device, domain.ranks()), forces_(device, domain.ranks()), migrationStep_(firstStep)
{
    // They must agree on the size of a cluster, and on the plan, which follows from the kind of device.
    const int kind = 2 * device.traits().clusterSize + (device.traits().backend == Backend::Host ? 1 : 0);
    const std::vector<int> kinds = domain.ranks().allGather(std::span(&kind, 1));
    if (std::ranges::count(kinds, kind) != std::ssize(kinds))
        throw DeviceError(
            "The ranks have different kinds of device. Choose one with -nb, and with -cluster-size for "
            "GPUs of different makes.");
}

void PairHalo::search(Particles& particles, double radius)
{
    const Phase phase(device_, "search");
    if (domain_.ranks().isAlone()) return nonbonded_.search(particles, radius);
    nonbonded_.sort(particles, domain_.region(), radius);
    exchangeClusters(particles, radius);
    nonbonded_.listPairs(particles, radius, stray_);

    // All else that a step does for an atom costs about as much as this many pairs of the outer list.
    constexpr std::int64_t pairsPerAtom = 50;
    const std::int64_t work = nonbonded_.searchedPairCount() + pairsPerAtom * particles.count();
    work_ = static_cast<double>(work);
    workSum_ += work;
    ++searchCount_;
}

void PairHalo::exchangeClusters(Particles& particles, double radius)
{
    const Communicator& ranks = domain_.ranks();
    HaloClusters& halo = nonbonded_.halo();
    const Box box = particles.readBox();
    const std::vector<ClusterBounds> clusters = halo.homeBounds();

    // The last search's work rides on the same vote.
    std::array votes{strayOf(clusters, domain_.region(), box), work_, -work_};
    ranks.maximise(votes);
    stray_ = votes[0];
    greatestWorkSum_ += votes[1];
    constexpr double tolerableSpread = 1.05;
    isUneven_ = domain_.balances() && votes[1] > tolerableSpread * -votes[2];
    // Strays make the halo thicker, though not the pairs more.
    constexpr double strayPerRadius = 0.4;
    if (std::exchange(isFresh_, false)) strayAllowed_ = stray_ + strayPerRadius * radius;

    const HaloPlan plan = planHalo(clusters, domain_.grid(), ranks.rank(), box, radius, stray_);
    const ByRank<ShiftSet> arriving = ranks.exchange(plan.shifts);
    halo.arrange(particles, joined(plan.clusters), joined(arriving));

    const int clusterSize = device_.traits().clusterSize;
    const std::vector<Route> out = routesOf(plan.clusters, clusterSize), in = routesOf(arriving, clusterSize);
    descriptions_.setRoutes(out, in);
    positions_.setRoutes(out, routesOf(arriving, clusterSize, halo.firstSlot()));
    forces_.setRoutes(in, out);
    descriptions_.run(halo.packDescriptions(), halo.descriptions());
    halo.unpackDescriptions();
    for (const Route& route : in)
        haloSlotSum_ += static_cast<std::int64_t>(route.count);
}

void PairHalo::follow(Particles& particles, const MoveGuard* guard)
{
    if (guard != nullptr)
        nonbonded_.follow(particles, *guard);
    else
        nonbonded_.follow(particles);
    if (domain_.ranks().isAlone()) return;
    HaloClusters& halo = nonbonded_.halo();
    device_.fork(Stream::Halo);
    device_.onStream(Stream::Halo, [&] { positions_.start(halo.packPositions(), halo.positionsBySlot()); });
}

void PairHalo::prune(double radius)
{
    nonbonded_.prune(radius, Rows::Home);
    radiusToPrune_ = radius;
}

void PairHalo::compute(Particles& particles, PairOutputs outputs)
{
    if (domain_.ranks().isAlone()) return nonbonded_.compute(particles, outputs);
    HaloClusters& halo = nonbonded_.halo();
    nonbonded_.beginForces(outputs);
    device_.fork(Stream::Halo);
    // A GPU works on half of its own pairs while positions travel, and on the rest while forces return.
    const bool splits = device_.traits().backend != Backend::Host;
    nonbonded_.addForces(particles, outputs, splits ? Rows::FirstHalfOfHome : Rows::Home);
    device_.onStream(Stream::Halo, [&] {
        positions_.finish();
        if (radiusToPrune_) nonbonded_.prune(*radiusToPrune_, Rows::Halo);
        nonbonded_.addForces(particles, outputs, Rows::Halo);
        forces_.start(halo.takeForces(), halo.returnedForces());
    });
    if (splits) nonbonded_.addForces(particles, outputs, Rows::SecondHalfOfHome);
    device_.onStream(Stream::Halo, [&] {
        forces_.finish();
        halo.addReturnedForces(particles);
    });
    radiusToPrune_.reset();
    device_.join(Stream::Halo);
    nonbonded_.collectForces(particles);
}

bool PairHalo::wantsMigration(std::int64_t step) const
{
    // Boundaries move only at a migration, which costs as much as a hundred steps on a GPU.
    constexpr int balancingInterval = 1000; // steps
    return !domain_.ranks().isAlone() && !isFresh_ &&
           (stray_ > strayAllowed_ || (isUneven_ && step - migrationStep_ >= balancingInterval));
}

void PairHalo::adopt(std::int64_t step)
{
    nonbonded_.adopt(domain_.topology());
    migrationStep_ = step;
    ++migrationCount_;
    isFresh_ = true;
}

HaloStatistics PairHalo::statistics() const
{
    const Communicator& ranks = domain_.ranks();
    const double greatest = greatestWorkSum_ + ranks.maximumOf(work_);
    const auto work = static_cast<double>(ranks.sumOf(workSum_));
    const auto haloSlots = static_cast<double>(ranks.sumOf(haloSlotSum_));
    if (work == 0) return {};
    return {greatest * ranks.size() / work - 1, haloSlots / static_cast<double>(searchCount_),
            migrationCount_};
}

} // namespace quadrille
