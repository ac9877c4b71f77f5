#include "domdec/atom_copies.h"

#include "domdec/kernels/copies.h"

#include <unordered_map>

namespace quadrille {
namespace {

/// "This atom is at home here", or "a copy of it is wanted here".
struct Notice {
    int atom, isWanted;
};

/// "This atom goes to that rank", or "it comes from that rank".
struct Introduction {
    int atom, rank, isOutgoing;
};

/// Each rank keeps the directory of some of the atoms. Runs of numbers keep the messages few, and dealing
/// them round keeps one large molecule from falling to one rank.
int directoryOf(int atom, const Communicator& ranks)
{
    constexpr int runLength = 256;
    return atom / runLength % ranks.size();
}

ByRank<Introduction> introduce(const ByRank<Notice>& notices)
{
    std::unordered_map<int, std::vector<int>> ranksWanting;
    for (const auto& [rank, fromRank] : notices)
        for (const Notice notice : fromRank)
            if (notice.isWanted != 0) ranksWanting[notice.atom].push_back(rank);

    ByRank<Introduction> introductions;
    for (const auto& [home, fromRank] : notices)
        for (const Notice notice : fromRank) {
            const auto found = notice.isWanted != 0 ? ranksWanting.end() : ranksWanting.find(notice.atom);
            if (found == ranksWanting.end()) continue;
            for (const int rank : found->second) {
                introductions[home].push_back({notice.atom, rank, 1});
                introductions[rank].push_back({notice.atom, home, 0});
            }
        }
    return introductions;
}

} // namespace

AtomCopies::AtomCopies(Device& device, const Communicator& ranks, Cargo cargo)
    : ranks_(ranks), cargo_(cargo), program_(device, "domdec/kernels/copies.h"),
      out_(device, ranks, width_ * sizeof(Float4)),
      back_(device, ranks, cargo == Cargo::PositionsAndSums ? sizeof(ForceSum) : sizeof(Float4)),
      homes_{.atoms{device, 0}}, copies_{.atoms{device, 0}}, firstPlaces_(device, 0), nextPlaces_(device, 0)
{
}

std::vector<int> AtomCopies::End::assign(const ByRank<int>& globalNumbers, const LocalTopology& local)
{
    std::vector<int> numbers = joined(globalNumbers);
    for (int& atom : numbers)
        atom = local.find(atom);
    count = static_cast<int>(numbers.size());
    atoms.store(numbers);
    return numbers;
}

void AtomCopies::connect(const LocalTopology& local, std::span<const int> copies)
{
    ByRank<int> outgoing, incoming;
    isIdle_ = ranks_.sumOf(std::ssize(copies)) == 0;
    if (!isIdle_) {
        ByRank<Notice> notices;
        const Topology& topology = local.topology();
        for (const int atom : std::span(topology.globalNumbers).first(topology.homeCount()))
            if (local.links().mayBeCopied(atom)) notices[directoryOf(atom, ranks_)].push_back({atom, 0});
        for (const int atom : copies)
            notices[directoryOf(atom, ranks_)].push_back({atom, 1});

        // Both ends hear of their atoms in the same order.
        for (const auto& [directory, introductions] : ranks_.exchange(introduce(ranks_.exchange(notices))))
            for (const auto [atom, rank, isOutgoing] : introductions)
                (isOutgoing != 0 ? outgoing : incoming)[rank].push_back(atom);
    }
    out_.setRoutes(routesOf(outgoing), routesOf(incoming));
    if (cargo_ != Cargo::Motion) back_.setRoutes(routesOf(incoming), routesOf(outgoing));
    copies_.assign(incoming, local);
    assert(copies_.count == std::ssize(copies));
    const std::vector<int> sent = homes_.assign(outgoing, local);

    std::vector<int> firstPlaces, nextPlaces(sent.size(), -1);
    std::unordered_map<int, int> lastPlaces;
    for (int place = 0; place < std::ssize(sent); ++place) {
        const auto [last, isFirst] = lastPlaces.try_emplace(sent[place], place);
        if (isFirst)
            firstPlaces.push_back(place);
        else
            nextPlaces[std::exchange(last->second, place)] = place;
    }
    copiedAtomCount_ = static_cast<int>(firstPlaces.size());
    firstPlaces_.store(firstPlaces);
    nextPlaces_.store(nextPlaces);
}

void AtomCopies::startUpdate(std::span<Buffer<Float4>* const> arrays)
{
    assert(std::ssize(arrays) <= width_);
    program_.launch(NAMED(sendAtoms), homes_.count, width_, static_cast<int>(arrays.size()), homes_.atoms,
                    *arrays.front(), *arrays[arrays.size() / 2], *arrays.back(), out_.routing(), out_.mail());
    out_.start();
}

void AtomCopies::finishUpdate(std::span<Buffer<Float4>* const> arrays)
{
    if (isIdle_) return;
    out_.finish();
    program_.launch(NAMED(receiveAtoms), copies_.count, width_, static_cast<int>(arrays.size()),
                    copies_.atoms, out_.routing(), out_.mail(), *arrays.front(), *arrays[arrays.size() / 2],
                    *arrays.back());
}

void AtomCopies::startReturn(Buffer<Float4>& values)
{
    assert(cargo_ == Cargo::PositionsAndForces);
    program_.launch(NAMED(returnValues), copies_.count, copies_.atoms, values, back_.routing(), back_.mail());
    back_.start();
}

void AtomCopies::finishReturn()
{
    if (!isIdle_) back_.finish();
}

void AtomCopies::addReturned(Buffer<Float4>& values)
{
    program_.launch(NAMED(addReturnedValues), copiedAtomCount_, firstPlaces_, nextPlaces_, homes_.atoms,
                    back_.routing(), back_.mail(), values);
}

void AtomCopies::addToHomes(Buffer<ForceSum>& sums)
{
    assert(cargo_ == Cargo::PositionsAndSums);
    if (isIdle_) return;
    program_.launch(NAMED(returnForceSums), copies_.count, copies_.atoms, sums, back_.routing(),
                    back_.mail());
    back_.run();
    program_.launch(NAMED(addReturnedForceSums), homes_.count, homes_.atoms, back_.routing(), back_.mail(),
                    sums);
}

} // namespace quadrille
