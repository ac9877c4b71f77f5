#include "nbnxm/halo/pair_halo.h"

#include "core/errors.h"
#include "nbnxm/halo/halo_plan.h"
#include "nbnxm/kernels/halo.h"

namespace quadrille {

PairHalo::PairHalo(Device& device, const Domain& domain, ClusterGrid& grid, PairKernels& kernels,
                   std::int64_t firstStep)
    : device_(device), domain_(domain), grid_(grid), kernels_(kernels),
      program_(device, "nbnxm/kernels/halo.h"), descriptions_(device, domain.ranks()),
      positions_(device, domain.ranks()), forces_(device, domain.ranks()), globalNumbers_(device, 0),
      remotePartners_(device, 0), leaving_(device, 0), departures_(device, 0), arrivals_(device, 0),
      packedPositions_(device, 0), takenForces_(device, 0), returnedForces_(device, 0),
      migrationStep_(firstStep)
{
    // They must agree on the size of a cluster, and on the plan, which follows from the kind of device.
    const int kind = 2 * device.traits().clusterSize + (device.traits().backend == Backend::Host ? 1 : 0);
    const std::vector<int> kinds = domain.ranks().allGather(std::span(&kind, 1));
    if (std::ranges::count(kinds, kind) != std::ssize(kinds))
        throw DeviceError(
            "The ranks have different kinds of device. Choose one with -nb, and with -cluster-size for "
            "GPUs of different makes.");
}

void PairHalo::adopt(const PairAtoms& atoms)
{
    firstRemotePartner_ = atoms.firstRemotePartner();
    remotePartnerCount_ = static_cast<int>(atoms.remotePartners.size());
    remotePartners_.store(atoms.remotePartners);
    globalNumbers_.store(domain_.topology().globalNumbers);
}

double PairHalo::exchangeClusters(Particles& particles, double radius)
{
    const Communicator& ranks = domain_.ranks();
    const Box box = particles.readBox();
    const std::vector<ClusterBounds> clusters = grid_.bounds().read(grid_.homeClusterCount());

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
    const std::vector<int> leaving = joined(plan.clusters);
    const std::vector<ShiftSet> shifts = joined(arriving);
    grid_.expectHalo(particles, shifts);
    Clusters& c = grid_.clusters();
    leavingSlots_ = static_cast<int>(leaving.size()) * c.clusterSize;
    arrivingSlots_ = static_cast<int>(shifts.size()) * c.clusterSize;
    haloSlotSum_ += arrivingSlots_;
    leaving_.store(leaving);
    departures_.makeRoom(leavingSlots_);
    packedPositions_.makeRoom(leavingSlots_);
    returnedForces_.makeRoom(leavingSlots_);
    arrivals_.makeRoom(arrivingSlots_);
    takenForces_.makeRoom(arrivingSlots_);

    const std::vector<Route> out = routesOf(plan.clusters, c.clusterSize),
                             in = routesOf(arriving, c.clusterSize);
    descriptions_.setRoutes(out, in);
    positions_.setRoutes(out, routesOf(arriving, c.clusterSize, c.firstHaloSlot()));
    forces_.setRoutes(in, out);

    program_.launch(NAMED(describeHalo), leavingSlots_, c.clusterSize, leaving_, c.positionsAndCharges,
                    c.ljParameters, c.types, c.atomInSlot, globalNumbers_, departures_);
    descriptions_.run(departures_, arrivals_);
    program_.launch(NAMED(forgetRemotePartners), remotePartnerCount_, firstRemotePartner_, c.slotOfAtom);
    program_.launch(NAMED(unpackHalo), arrivingSlots_, c.firstHaloSlot(), firstRemotePartner_,
                    remotePartnerCount_, arrivals_, remotePartners_, c.positionsAndCharges, c.ljParameters,
                    c.types, c.atomInSlot, c.slotOfAtom);
    grid_.bound();
    return stray_;
}

void PairHalo::countWork(std::int64_t listedPairs, int atomCount)
{
    // All else that a step does for an atom costs about as much as this many pairs of the outer list.
    constexpr std::int64_t pairsPerAtom = 50;
    const std::int64_t work = listedPairs + pairsPerAtom * atomCount;
    work_ = static_cast<double>(work);
    workSum_ += work;
    ++searchCount_;
}

void PairHalo::sendPositions()
{
    Clusters& c = grid_.clusters();
    device_.fork(Stream::Halo);
    device_.onStream(Stream::Halo, [&] {
        program_.launch(NAMED(packHaloPositions), leavingSlots_, c.clusterSize, leaving_,
                        c.positionsForForces(), packedPositions_);
        positions_.start(packedPositions_, c.positionsForForces());
    });
}

void PairHalo::overlap(Particles& particles, const std::function<void(Rows)>& addRows)
{
    device_.fork(Stream::Halo);
    // A GPU works on half of its own pairs while positions travel, and on the rest while forces return.
    const bool splits = device_.traits().backend != Backend::Host;
    addRows(splits ? Rows::FirstHalfOfHome : Rows::Home);
    device_.onStream(Stream::Halo, [&] {
        positions_.finish();
        addRows(Rows::Halo);
        kernels_.takeHaloForces(grid_.clusters(), arrivingSlots_, takenForces_);
        forces_.start(takenForces_, returnedForces_);
    });
    if (splits) addRows(Rows::SecondHalfOfHome);
    device_.onStream(Stream::Halo, [&] {
        forces_.finish();
        kernels_.addReturnedForces(grid_.clusters(), leaving_, leavingSlots_, returnedForces_, particles);
    });
    device_.join(Stream::Halo);
}

bool PairHalo::wantsMigration(std::int64_t step) const
{
    // Boundaries move only at a migration, which costs as much as a hundred steps on a GPU.
    constexpr int balancingInterval = 1000; // steps
    return !isFresh_ && (stray_ > strayAllowed_ || (isUneven_ && step - migrationStep_ >= balancingInterval));
}

void PairHalo::noteMigration(std::int64_t step)
{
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
