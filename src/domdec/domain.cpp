#include "domdec/domain.h"

#include "core/errors.h"
#include "domdec/atom_copies.h"
#include "domdec/first_rank.h"
#include "domdec/kernels/force_sums.h"

#include <optional>

namespace quadrille {
namespace {

GridShape shapeFor(const Decomposition& decomposition, const RunInput& input)
{
    const auto [x, y, z] = decomposition.shape;
    const int rankCount = decomposition.ranks.size();
    input.start.box.check(input.settings.nonbonded.cutoff());
    // Most of a slab's cell is empty. It counts as flat, so that it is not cut along z.
    Box filled = input.start.box;
    if (input.settings.slab) filled.c.z = 1e-3;
    if (decomposition.shape == GridShape{})
        return chooseShape(rankCount, filled, input.settings.nonbonded.cutoff());
    if (std::min({x, y, z}) < 1 || static_cast<double>(x) * y * z != rankCount)
        throw InputError("-dd {} {} {} does not make one domain for each of the {} ranks that were started.",
                         x, y, z, rankCount);
    return decomposition.shape;
}

bool hasListedForces(const Topology& topology)
{
    return topology.hasPerturbedForces() ||
           !std::ranges::all_of(topology.interactions, isConstraint, &InteractionList::kind);
}

/// Whether anything but bonded terms may read a copy's position, or put a force on it.
bool hasForcesBesidesBonds(const Topology& topology)
{
    return topology.hasPerturbedForces() ||
           std::ranges::any_of(topology.interactions, [](const InteractionList& list) {
               using enum InteractionRole;
               constexpr std::array harmless{Potential, Pair, Restraint, PositionRestraint, Constraint};
               return std::ranges::count(harmless, traitsOf(list.kind).role) == 0;
           });
}

/// An atom on its way to another rank is a row of Float4s: its global number in the bits of the first, and
/// then its value in each array.
Float4 numberAsValue(int atom)
{
    return std::bit_cast<Float4>(std::array{atom, 0, 0, 0});
}

int valueAsNumber(Float4 value)
{
    return std::bit_cast<std::array<int, 4>>(value)[0];
}

/// Home atoms that follow each other and one leader, and so are dealt with at once.
struct Run {
    int begin, end;
    Vec3 place;
};

/// Home atoms that stay and whose global numbers follow each other, or else one atom that arrives.
struct Stretch {
    int firstNumber; ///< global
    int begin, count;
    const Float4* row = nullptr; ///< of the one that arrives
};

/// Calls `visit(atom, owner, place)` for each atom of the whole system.
template <typename Visit>
void forEachPlace(const Frame& whole, const AtomPatterns& patterns, const DomainGrid& grid,
                  const Visit& visit)
{
    Vec3 place;
    for (int atom = 0, leader = -1, owner = 0; atom < std::ssize(whole.positions); ++atom) {
        if (const int own = patterns.leaderOf(atom); std::exchange(leader, own) != own) {
            place = fractionsOf(whole.positions[leader], whole.box);
            owner = grid.ownerOf(place);
        }
        visit(atom, owner, place);
    }
}

} // namespace

struct Domain::Shared {
    Shared(const RunInput& input, bool sitesReturnForces, const Communicator& ranks)
        : local(input, sitesReturnForces, ranks)
    {
    }

    LocalTopology local;
    std::optional<AtomCopies> forForces, forConstraints; ///< unless no atom is ever copied
    bool leavesCopiesToBonds = false;

    /// For a GPU, a migration's arrays are kept for the next, as fresh memory takes longer to get than to
    /// fill.
    struct Scratch {
        std::vector<std::vector<Float4>> values;
        std::vector<Float4> column;
        std::vector<Run> runs;
        std::vector<int> homeAtoms;
    } scratch;
};

struct Domain::Sums {
    Program program;
    Buffer<ForceSum> byAtom;
};

Domain::Domain(Device& device, const RunInput& input, const Decomposition& decomposition)
    : whole_(input.topology), baths_(input.settings.thermostat.groupOfAtom), ranks_(decomposition.ranks),
      balances_(decomposition.balances), grid_(shapeFor(decomposition, input))
{
    if (ranks_.isAlone()) return;
    if (device.traits().reproducible && hasListedForces(whole_))
        sums_ = std::make_unique<Sums>(Sums{{device, "domdec/kernels/force_sums.h"}, {device, 0}});
    shared_ = std::make_unique<Shared>(input, sums_ != nullptr, ranks_);
    if (shared_->local.links().anyMayBeCopied()) {
        using enum AtomCopies::Cargo;
        shared_->forForces.emplace(device, ranks_, sums_ ? PositionsAndSums : PositionsAndForces);
        shared_->forConstraints.emplace(device, ranks_, Motion);
        shared_->leavesCopiesToBonds = device.traits().backend != Backend::Host && !sums_ &&
                                       hasListedForces(whole_) && !hasForcesBesidesBonds(whole_);
    }
    load(input.start);
}

Domain::~Domain() = default;

const Topology& Domain::topology() const
{
    return shared_ ? shared_->local.topology() : whole_;
}

void Domain::recharge()
{
    if (shared_) shared_->local.recharge();
}

const LocalTopology* Domain::local() const
{
    return shared_ ? &shared_->local : nullptr;
}

int Domain::homeNumberOf(int globalNumber) const
{
    const int atom = local() != nullptr ? local()->find(globalNumber) : globalNumber;
    return atom < topology().homeCount() ? atom : -1;
}

int Domain::bathOf(int atom) const
{
    if (shared_) return shared_->local.patternOf(atom).bath;
    return baths_.empty() ? 0 : baths_[atom];
}

std::vector<Vec3> Domain::select(std::span<const Vec3> whole) const
{
    if (fromFirst(ranks_, [&] { return whole.empty(); })) return {};
    if (!shared_) return {whole.begin(), whole.begin() + whole_.atomCount()};
    ByRank<Vec3> parts;
    for (const auto& [rank, atoms] : ranks_.gather(topology().globalNumbers)) {
        parts[rank].resize(atoms.size());
        std::ranges::transform(atoms, parts[rank].begin(), [&](int atom) { return whole[atom]; });
    }
    return std::move(ranks_.exchange(parts)[0]);
}

Frame Domain::select(const Frame& whole) const
{
    return {whole.step,          whole.time, whole.box, select(whole.positions), select(whole.velocities),
            select(whole.forces)};
}

void Domain::assign(std::span<const int> homeAtoms)
{
    auto& [local, forForces, forConstraints, leavesCopiesToBonds, scratch] = *shared_;
    local.assign(homeAtoms, ranks_);
    if (sums_) sums_->byAtom.makeRoom(topology().atomCount());
    if (forForces) forForces->connect(local, local.copiesForForces());
    if (forConstraints) forConstraints->connect(local, local.copiesForConstraints());
}

void Domain::load(const Frame& whole)
{
    if (!shared_) return;
    const AtomPatterns& patterns = shared_->local.links();
    // No work has been counted yet, so atoms stand for it. Each round settles one more axis.
    for (int round = 0; round < 3 && balances_; ++round)
        grid_.balance(fromFirst(ranks_, [&] {
            std::vector<Region> regions(ranks_.size());
            for (int rank = 0; rank < ranks_.size(); ++rank)
                regions[rank] = grid_.regionOf(rank);
            std::vector<WorkProfile> profiles(regions.size());
            forEachPlace(whole, patterns, grid_,
                         [&](int, int owner, Vec3 place) { profiles[owner].add(regions[owner], place, 1); });
            return profiles;
        }));
    ByRank<int> homeAtoms;
    if (ranks_.isFirst())
        forEachPlace(whole, patterns, grid_,
                     [&](int atom, int owner, Vec3) { homeAtoms[owner].push_back(atom); });
    assign(ranks_.exchange(homeAtoms)[0]);
}

void Domain::migrate(Particles& particles, std::span<Buffer<Float4>* const> carried, double work)
{
    if (!shared_) return;
    const LocalTopology& local = shared_->local;
    const std::vector<int>& numbers = topology().globalNumbers;
    const int homeCount = topology().homeCount();
    std::vector<Buffer<Float4>*> arrays{&particles.positions};
    arrays.insert(arrays.end(), carried.begin(), carried.end());
    auto& [values, column, runs, homeAtoms] = shared_->scratch;
    values.resize(arrays.size());
    for (size_t n = 0; n < arrays.size(); ++n) {
        values[n].resize(homeCount);
        arrays[n]->readInto(values[n]);
    }

    const Box box = particles.readBox();
    const Region own = region();
    const auto leaderOf = [&](int atom) { return numbers[atom] + local.patternOf(atom).toLeader; };
    WorkProfile profile;
    runs.clear();
    for (int begin = 0, end = 0; begin < homeCount; begin = end) {
        const int leader = leaderOf(end++);
        while (end < homeCount && leaderOf(end) == leader)
            ++end;
        const Float4 position = values[0][local.findAtHome(begin, leader - numbers[begin])];
        runs.push_back({begin, end, fractionsOf(toVec3(position), box)});
        const double share = static_cast<double>(end - begin) / homeCount;
        if (balances_) profile.add(own, runs.back().place, static_cast<float>(share * work));
    }
    if (balances_) grid_.balance(ranks_.allGather(std::span(&std::as_const(profile), 1)));

    std::vector<Stretch> stretches;
    ByRank<Float4> leaving;
    for (const auto& [begin, end, place] : runs) {
        if (const int owner = grid_.ownerOf(place); owner != ranks_.rank()) {
            std::vector<Float4>& rows = leaving[owner];
            for (int atom = begin; atom < end; ++atom) {
                rows.push_back(numberAsValue(numbers[atom]));
                for (const std::vector<Float4>& array : values)
                    rows.push_back(array[atom]);
            }
            continue;
        }
        for (int atom = begin; atom < end; ++atom)
            if (!stretches.empty() && stretches.back().firstNumber + stretches.back().count == numbers[atom])
                ++stretches.back().count;
            else
                stretches.push_back({numbers[atom], atom, 1});
    }
    const ByRank<Float4> arriving = ranks_.exchange(leaving);
    const auto stayed = std::ssize(stretches);
    for (const auto& [rank, rows] : arriving)
        for (size_t row = 0; row < rows.size(); row += 1 + arrays.size())
            stretches.push_back({valueAsNumber(rows[row]), 0, 1, &rows[row + 1]});
    std::ranges::sort(stretches.begin() + stayed, stretches.end(), {}, &Stretch::firstNumber);
    std::ranges::inplace_merge(stretches, stretches.begin() + stayed, {}, &Stretch::firstNumber);

    homeAtoms.clear();
    for (const Stretch& stretch : stretches)
        for (int n = 0; n < stretch.count; ++n)
            homeAtoms.push_back(stretch.firstNumber + n);
    assign(homeAtoms);
    column.resize(homeAtoms.size());
    for (size_t n = 0; n < arrays.size(); ++n) {
        auto next = column.begin();
        for (const auto& [firstNumber, begin, count, row] : stretches)
            next = std::copy_n(row != nullptr ? row + n : &values[n][begin], count, next);
        arrays[n]->reset(topology().atomCount());
        arrays[n]->write(column);
    }
    particles.forces.reset(topology().atomCount());
    if (particles.forces.device().traits().backend == Backend::Host) shared_->scratch = {};
}

void Domain::updateCopies(Particles& particles)
{
    if (hasCopiesForAll()) shared_->forForces->update(std::array{&particles.positions});
}

bool Domain::hasCopiesForAll() const
{
    return shared_ && shared_->forForces && !shared_->leavesCopiesToBonds;
}

AtomCopies* Domain::copiesOfBonds()
{
    return shared_ && shared_->leavesCopiesToBonds ? &*shared_->forForces : nullptr;
}

void Domain::returnForces(Particles& particles)
{
    const bool hasCopies = hasCopiesForAll();
    if (sums_) {
        if (hasCopies) shared_->forForces->addToHomes(sums_->byAtom);
        sums_->program.launch(NAMED(takeForceSums), particles.count(), topology().homeCount(), sums_->byAtom,
                              particles.forces);
    } else if (hasCopies) {
        shared_->forForces->addToHomes(particles.forces);
    }
}

Buffer<ForceSum>* Domain::forceSums()
{
    return sums_ ? &sums_->byAtom : nullptr;
}

void Domain::updateNetworks(std::span<Buffer<Float4>* const> arrays)
{
    if (shared_ && shared_->forConstraints) shared_->forConstraints->update(arrays);
}

std::vector<Vec3> Domain::gather(const Buffer<Float4>& values) const
{
    return gatherFirst(topology().homeCount(), values);
}

std::vector<Vec3> Domain::gatherWithCopies(const Buffer<Float4>& values) const
{
    return gatherFirst(topology().atomCount(), values);
}

std::function<std::vector<Vec3>()> Domain::gatherLazily(const Buffer<Float4>& values)
{
    if (shared_) return [whole = gather(values)] { return whole; };
    if (snapshot_.use_count() != 1) snapshot_ = std::make_shared<std::vector<Float4>>(whole_.atomCount());
    values.readInto(*snapshot_);
    return [snapshot = snapshot_] { return toVec3s(*snapshot); };
}

std::vector<Vec3> Domain::gatherFirst(int count, const Buffer<Float4>& values) const
{
    std::vector<Float4> own = values.read(count);
    if (!shared_) return toVec3s(own);
    const std::vector<int>& numbers = topology().globalNumbers;
    const ByRank<int> atoms = ranks_.gather(std::vector(numbers.begin(), numbers.begin() + count));
    // Only to a negative zero can a zero of either sign be added without changing its bits.
    std::vector<Vec3> whole(ranks_.isFirst() ? whole_.atomCount() : 0, -Vec3{});
    for (const auto& [rank, part] : ranks_.gather(std::move(own)))
        for (size_t n = 0; n < part.size(); ++n)
            whole[atoms.at(rank)[n]] += toVec3(part[n]);
    return whole;
}

} // namespace quadrille
