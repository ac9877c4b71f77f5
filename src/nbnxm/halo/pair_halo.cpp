#include "nbnxm/halo/pair_halo.h"

#include "core/errors.h"
#include "nbnxm/kernels/halo.h"

namespace quadrille {

PairHalo::PairHalo(Device& device, const Domain& domain, ClusterGrid& grid, PairKernels& kernels,
                   const RunInput& input)
    : device_(device), domain_(domain), grid_(grid), kernels_(kernels),
      program_(device, "nbnxm/kernels/halo.h", {}, {.isLight = true}), choice_(device, domain, grid),
      descriptions_(device, domain.ranks(), bytesOfDescription(device.traits().clusterSize)),
      positions_(device, domain.ranks(), sizeof(Float4)), forces_(device, domain.ranks(), sizeof(FixedForce)),
      leaving_(device), arriving_(device), globalNumbers_(device, 0), remotePartners_(device, 0),
      arrivals_(device, 0), migrations_(input, domain, device.traits().backend != Backend::Host)
{
    // They must agree on the size of a cluster, and on the plan, which follows from the kind of device.
    const int kind = 2 * device.traits().clusterSize + (device.traits().backend == Backend::Host ? 1 : 0);
    const std::vector<int> kinds = domain.ranks().allGather(std::span(&kind, 1));
    if (std::ranges::count(kinds, kind) != std::ssize(kinds))
        throw DeviceError(
            "The ranks have different kinds of device. Choose one with -nb, and with -cluster-size for "
            "GPUs of different makes.");
    if (!exchangesNeedHost(device, domain.ranks())) positions_.shareFaults({staleListFault, fullListFault});
}

void PairHalo::adopt(const PairAtoms& atoms)
{
    firstRemotePartner_ = atoms.firstRemotePartner();
    remotePartnerCount_ = static_cast<int>(atoms.remotePartners.size());
    remotePartners_.store(atoms.remotePartners);
    globalNumbers_.store(domain_.topology().globalNumbers);
}

void PairHalo::plan(Particles& particles, double radius, bool sparesRoom)
{
    const Communicator& ranks = domain_.ranks();
    // The last search's work rides on the same vote.
    std::array votes{choice_.measureStray(particles), work_, -work_};
    ranks.maximise(votes);
    greatestWorkSum_ += votes[1];
    constexpr double tolerableSpread = 1.05;
    migrations_.observe(
        {votes[0], radius, votes[1], domain_.balances() && votes[1] > tolerableSpread * -votes[2]});

    // In a liquid, the furthest atom gains less than this on the rest in some hundreds of steps.
    // It is fastest just after a migration.
    stray_ = sparesRoom ? std::max(votes[0] + 0.35 * radius, 0.5 * radius) : votes[0];
    std::vector<Route> out = choice_.plan(particles, radius, stray_, sparesRoom), in;
    ByRank<size_t> counts;
    for (const auto [rank, count] : out)
        if (count > 0) counts[rank] = {count};
    for (const auto& [rank, count] : ranks.exchange(counts))
        in.push_back({rank, count.front()});
    descriptions_.setRoutes(out, in);
    leaving_.layOut(std::move(out));
    arriving_.layOut(std::move(in));
    setRoutes();

    const int clusterSize = grid_.clusters().clusterSize;
    grid_.expectHalo(particles, arriving_.placeCount());
    arrivals_.makeRoom(size_t{1} * descriptions_.receiveRoom() * clusterSize);
    haloSlotSum_ += std::int64_t{1} * arriving_.placeCount() * clusterSize;
}

void PairHalo::exchangeClusters(Particles& particles)
{
    Clusters& c = grid_.clusters();
    program_.launch(NAMED(vacatePlaces), static_cast<int>(leaving_.clusters.size()), leaving_.clusters);
    choice_.choose(particles, leaving_.clusters);
    program_.launch(NAMED(describeHalo), descriptions_.sendRoom() * c.clusterSize, c.clusterSize,
                    leaving_.clusters, choice_.shiftSets(), leaving_.uses, c.positionsAndCharges,
                    c.ljParameters, c.types, c.atomInSlot, globalNumbers_, descriptions_.routing(),
                    descriptions_.mail());
    descriptions_.start();
    program_.launch(NAMED(forgetRemotePartners), remotePartnerCount_, firstRemotePartner_, c.slotOfAtom);
    descriptions_.finish();
    program_.launch(NAMED(unpackHalo), descriptions_.receiveRoom() * c.clusterSize, c.clusterSize,
                    c.firstHaloCluster, firstRemotePartner_, remotePartnerCount_, descriptions_.routing(),
                    descriptions_.mail(), remotePartners_, arriving_.clusters, arriving_.uses,
                    grid_.haloShifts(), arrivals_, c.positionsAndCharges, c.ljParameters, c.types,
                    c.atomInSlot, c.slotOfAtom);
    grid_.bound();
}

void PairHalo::setRoutes()
{
    const int clusterSize = grid_.clusters().clusterSize;
    const std::vector<Route> out = leaving_.routes(clusterSize), in = arriving_.routes(clusterSize);
    positions_.setRoutes(out, in);
    forces_.setRoutes(in, out);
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
    leastUse_ = work.lists != ListNeed::Nothing || work.energies ? inOuterList : inInnerList;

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
