#include "api/calculator/routing.h"

#include "api/failure.h"

#include <algorithm>
#include <bit>

namespace quadrille::api {

Routing::Routing(Communicator ranks, int atomCount, std::vector<int> numbers)
    : ranks_(std::move(ranks)), atomCount_(atomCount), blockSize_((atomCount - 1) / ranks_.size() + 1),
      numbers_(std::move(numbers)), claims_(sendToKeepers(numbers_))
{
    failTogether(ranks_, [&] { requireEachOnce(); });
}

ByRank<int> Routing::sendToKeepers(std::span<const int> numbers) const
{
    ByRank<int> byKeeper;
    for (const int number : numbers)
        byKeeper[keeperOf(number)].push_back(number);
    return ranks_.exchange(byKeeper);
}

void Routing::requireEachOnce() const
{
    std::vector<int> claimants(blockSize_, -1);
    for (const auto& [rank, numbers] : claims_)
        for (const int number : numbers) {
            const int earlier = std::exchange(claimants[number % blockSize_], rank);
            if (earlier < 0) continue;
            if (ranks_.isAlone()) throw InputError("numbers has atom {} twice.", number);
            throw InputError("numbers has atom {} twice, from ranks {} and {}.", number, earlier, rank);
        }
    const std::int64_t first = std::int64_t{ranks_.rank()} * blockSize_;
    for (int place = 0; place < blockSize_ && first + place < atomCount_; ++place)
        if (claimants[place] < 0)
            throw InputError("numbers lacks atom {}{}.", first + place,
                             ranks_.isAlone() ? "" : " on every rank");
}

std::vector<Vec3> Routing::everywhere(std::span<const Vec3> own) const
{
    // Each number has one rank's bits, and the others' zeros.
    std::vector<std::int64_t> bits(size_t{3} * atomCount_);
    for (size_t n = 0; n < 3 * own.size(); ++n)
        bits[size_t{3} * numbers_[n / 3] + n % 3] =
            std::bit_cast<std::int64_t>(own[n / 3][static_cast<int>(n % 3)]);
    ranks_.sum(bits);
    std::vector<Vec3> all(atomCount_);
    for (size_t n = 0; n < bits.size(); ++n)
        all[n / 3][static_cast<int>(n % 3)] = std::bit_cast<double>(bits[n]);
    return all;
}

void Routing::connect(const Topology& share)
{
    std::vector<int> homeAtoms(share.homeCount()); // in rising order
    for (int atom = 0; atom < share.homeCount(); ++atom)
        homeAtoms[atom] = share.globalNumber(atom);
    homeCount_ = homeAtoms.size();

    std::vector<int> homes(blockSize_);
    for (const auto& [rank, numbers] : sendToKeepers(homeAtoms))
        for (const int number : numbers)
            homes[number % blockSize_] = rank;
    ByRank<int> answers = claims_;
    for (auto& [rank, numbers] : answers)
        for (int& number : numbers)
            number = homes[number % blockSize_];
    answers = ranks_.exchange(answers);

    // Each keeper has answered in the order in which it was asked.
    std::map<int, size_t> answersTaken;
    ByRank<int> coming;
    passed_.clear();
    for (int place = 0; place < std::ssize(numbers_); ++place) {
        const int keeper = keeperOf(numbers_[place]), home = answers[keeper][answersTaken[keeper]++];
        passed_[home].push_back(place);
        coming[home].push_back(numbers_[place]);
    }
    atHome_ = ranks_.exchange(coming);
    for (auto& [rank, numbers] : atHome_)
        for (int& number : numbers)
            number = static_cast<int>(std::ranges::lower_bound(homeAtoms, number) - homeAtoms.begin());
}

std::vector<Vec3> Routing::carry(std::span<const Vec3> vectors, const ByRank<int>& from,
                                 const ByRank<int>& to, size_t count) const
{
    ByRank<Vec3> outgoing;
    for (const auto& [rank, places] : from) {
        std::vector<Vec3>& message = outgoing[rank];
        for (const int place : places)
            message.push_back(vectors[place]);
    }
    std::vector<Vec3> arrived(count);
    for (const auto& [rank, message] : ranks_.exchange(outgoing)) {
        const std::vector<int>& places = to.at(rank);
        for (size_t n = 0; n < message.size(); ++n)
            arrived[places[n]] = message[n];
    }
    return arrived;
}

std::vector<Vec3> Routing::toHomes(std::span<const Vec3> own) const
{
    return carry(own, passed_, atHome_, homeCount_);
}

std::vector<Vec3> Routing::fromHomes(std::span<const Vec3> atHome) const
{
    return carry(atHome, atHome_, passed_, numbers_.size());
}

} // namespace quadrille::api
