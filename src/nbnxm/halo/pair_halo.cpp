#include "nbnxm/halo/pair_halo.h"

#include "core/errors.h"
#include "nbnxm/halo/halo_plan.h"
#include "nbnxm/kernels/halo.h"

#include <numeric>

namespace quadrille {

PairHalo::PairHalo(Device& device, const Domain& domain, ClusterGrid& grid, PairKernels& kernels,
                   const RunInput& input)
    : device_(device), domain_(domain), grid_(grid), kernels_(kernels),
      program_(device, "nbnxm/kernels/halo.h"), descriptions_(device, domain.ranks(), sizeof(HaloAtom)),
      positions_(device, domain.ranks(), sizeof(Float4)), forces_(device, domain.ranks(), sizeof(FixedForce)),
      leaving_(device), arriving_(device), globalNumbers_(device, 0), remotePartners_(device, 0),
      arrivals_(device, 0),
      migrations_(input, domain.grid().shape(), device.traits().backend != Backend::Host)
{
    // They must agree on the size of a cluster, and on the plan, which follows from the kind of device.
    const int kind = 2 * device.traits().clusterSize + (device.traits().backend == Backend::Host ? 1 : 0);
    const std::vector<int> kinds = domain.ranks().allGather(std::span(&kind, 1));
    if (std::ranges::count(kinds, kind) != std::ssize(kinds))
        throw DeviceError(
            "The ranks have different kinds of device. Choose one with -nb, and with -cluster-size for "
            "GPUs of different makes.");
    if (!exchangesNeedHost(device, domain.ranks())) positions_.shareFault(staleListFault);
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
    box_ = particles.readBox();
    const std::vector<ClusterBounds> clusters = grid_.bounds().read(grid_.homeClusterCount());
    hull_ = hullOf(clusters);

    // The last search's work rides on the same vote.
    std::array votes{strayOf(hull_, domain_.region(), box_), work_, -work_};
    ranks.maximise(votes);
    const double stray = votes[0];
    greatestWorkSum_ += votes[1];
    constexpr double tolerableSpread = 1.05;
    migrations_.observe(stray, radius, domain_.balances() && votes[1] > tolerableSpread * -votes[2]);

    HaloPlan plan = planHalo(clusters, domain_.grid(), ranks.rank(), box_, radius, stray);
    const ByRank<ShiftSet> announced = ranks.exchange(plan.shifts);
    const std::vector<ShiftSet> shifts = joined(announced);
    grid_.expectHalo(particles, shifts);
    Clusters& c = grid_.clusters();
    ByRank<int> places;
    int next = c.firstHaloCluster;
    for (const auto& [rank, ofRank] : announced) {
        std::vector<int>& own = places[rank] = std::vector<int>(ofRank.size());
        std::iota(own.begin(), own.end(), std::exchange(next, next + std::ssize(own)));
    }
    leaving_.assign(std::move(plan.clusters));
    arriving_.assign(std::move(places));
    descriptions_.setRoutes(leaving_.routes(c.clusterSize), arriving_.routes(c.clusterSize));
    setRoutes();

    const int arrivingSlots = static_cast<int>(shifts.size()) * c.clusterSize;
    haloSlotSum_ += arrivingSlots;
    arrivals_.makeRoom(descriptions_.receiveRoom());
    program_.launch(NAMED(describeHalo), descriptions_.sendRoom(), c.clusterSize, leaving_.clusters,
                    c.positionsAndCharges, c.ljParameters, c.types, c.atomInSlot, globalNumbers_,
                    descriptions_.routing(), descriptions_.mail());
    descriptions_.run();
    descriptions_.emptyInto(arrivals_);
    program_.launch(NAMED(forgetRemotePartners), remotePartnerCount_, firstRemotePartner_, c.slotOfAtom);
    program_.launch(NAMED(unpackHalo), arrivingSlots, c.firstHaloSlot(), firstRemotePartner_,
                    remotePartnerCount_, arrivals_, remotePartners_, c.positionsAndCharges, c.ljParameters,
                    c.types, c.atomInSlot, c.slotOfAtom);
    grid_.bound();
    return stray;
}

void PairHalo::setRoutes()
{
    const int clusterSize = grid_.clusters().clusterSize;
    const std::vector<Route> out = leaving_.routes(clusterSize), in = arriving_.routes(clusterSize);
    positions_.setRoutes(out, in);
    forces_.setRoutes(in, out);
}

Region PairHalo::extent(double move) const
{
    return extentOf(hull_, box_, move);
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

void PairHalo::sendPositions(const ForceWork& work)
{
    // MPI sends a message whole, so the host cuts it down once the search's verdict has come back.
    const bool searches = work.lists == ListNeed::Search;
    if (std::exchange(mayNarrow_, searches && exchangesNeedHost(device_, domain_.ranks())) && !searches) {
        leaving_.narrow();
        arriving_.narrow();
        setRoutes();
    }
    // The energies of groups are summed over the outer list.
    leastUse_ = searches                                           ? inNoList
                : work.lists == ListNeed::Pruning || work.energies ? inOuterList
                                                                   : inInnerList;

    Clusters& c = grid_.clusters();
    device_.fork(Stream::Halo);
    device_.onStream(Stream::Halo, [&] {
        program_.launch(NAMED(sendHaloPositions), positions_.sendRoom(), c.clusterSize, leastUse_,
                        leaving_.clusters, leaving_.uses, c.positionsForForces(), positions_.routing(),
                        positions_.mail());
        positions_.start();
    });
}

void PairHalo::receivePositions(Particles& particles)
{
    Clusters& c = grid_.clusters();
    device_.onStream(Stream::Halo, [&] {
        positions_.finish(&particles.status);
        program_.launch(NAMED(receiveHaloPositions), positions_.receiveRoom(), c.clusterSize, leastUse_,
                        arriving_.clusters, arriving_.uses, positions_.routing(), positions_.mail(),
                        c.positionsForForces());
    });
}

void PairHalo::sendForces(const PairList& list)
{
    device_.onStream(Stream::Halo, [&] {
        kernels_.sendHaloForces(grid_.clusters(), list, arriving_, forces_);
        forces_.start();
    });
}

void PairHalo::receiveForces(Particles& particles)
{
    device_.onStream(Stream::Halo, [&] {
        forces_.finish();
        kernels_.addReturnedForces(grid_.clusters(), leaving_, forces_, particles);
    });
    device_.join(Stream::Halo);
}

HaloStatistics PairHalo::statistics() const
{
    const Communicator& ranks = domain_.ranks();
    const double greatest = greatestWorkSum_ + ranks.maximumOf(work_);
    const auto work = static_cast<double>(ranks.sumOf(workSum_));
    const auto haloSlots = static_cast<double>(ranks.sumOf(haloSlotSum_));
    const auto used = static_cast<double>(ranks.sumOf(arriving_.usedCount() * grid_.clusters().clusterSize));
    if (work == 0) return {};
    return {greatest * ranks.size() / work - 1, haloSlots / static_cast<double>(searchCount_), used,
            migrations_.count()};
}

} // namespace quadrille
