#include "domdec/domain.h"

#include "core/errors.h"
#include "domdec/atom_copies.h"
#include "domdec/kernels/force_sums.h"

#include <optional>

namespace quadrille {
namespace {

GridShape shapeFor(const Decomposition& decomposition, const RunInput& input)
{
    const auto [x, y, z] = decomposition.shape;
    const int rankCount = decomposition.ranks.size();
    input.start.box.check(input.settings.nonbonded.cutoff());
    if (decomposition.shape == GridShape{})
        return chooseShape(rankCount, input.start.box, input.settings.nonbonded.cutoff());
    if (std::min({x, y, z}) < 1 || static_cast<double>(x) * y * z != rankCount)
        throw InputError("-dd {} {} {} does not make one domain for each of the {} ranks that were started.",
                         x, y, z, rankCount);
    return decomposition.shape;
}

bool hasListedForces(const Topology& topology)
{
    return !std::ranges::all_of(topology.interactions, isConstraint, &InteractionList::kind);
}

/// Whether anything but bonded terms may read a copy's position, or put a force on it.
bool hasForcesBesidesBonds(const Topology& topology)
{
    return std::ranges::any_of(topology.interactions, [](const InteractionList& list) {
        return isVirtualSite(list.kind) || list.kind == Interaction::LooseExclusion;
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

/// Where to find an atom's values: `from[0]`, `from[stride]` and so on.
struct Resident {
    int atom;
    const Float4* from;
    size_t stride;
};

} // namespace

struct Domain::Shared {
    Shared(const RunInput& input, bool sitesReturnForces) : local(input, sitesReturnForces) {}

    LocalTopology local;
    std::optional<AtomCopies> forForces, forConstraints; ///< unless no atom is ever copied
    bool leavesCopiesToBonds = false;
};

struct Domain::Sums {
    Program program;
    Buffer<ForceSum> byAtom;
};

Domain::Domain(Device& device, const RunInput& input, const Decomposition& decomposition)
    : whole_(input.topology), ranks_(decomposition.ranks), balances_(decomposition.balances),
      grid_(shapeFor(decomposition, input))
{
    if (device.traits().reproducible && hasListedForces(whole_))
        sums_ =
            std::make_unique<Sums>(Sums{Program(device, "domdec/kernels/force_sums.h"),
                                        Buffer<ForceSum>(device, ranks_.isAlone() ? whole_.atomCount() : 0)});
    if (ranks_.isAlone()) return;
    shared_ = std::make_unique<Shared>(input, sums_ != nullptr);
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

std::vector<Vec3> Domain::select(std::span<const Vec3> whole) const
{
    std::vector<Vec3> part(whole.empty() ? 0 : topology().atomCount());
    for (int atom = 0; atom < std::ssize(part); ++atom)
        part[atom] = whole[topology().globalNumber(atom)];
    return part;
}

Frame Domain::select(const Frame& whole) const
{
    return {whole.step,          whole.time, whole.box, select(whole.positions), select(whole.velocities),
            select(whole.forces)};
}

void Domain::assign(std::span<const int> homeAtoms)
{
    auto& [local, forForces, forConstraints, leavesCopiesToBonds] = *shared_;
    local.assign(homeAtoms, ranks_);
    if (sums_) sums_->byAtom.makeRoom(topology().atomCount());
    if (forForces) forForces->connect(local, local.copiesForForces());
    if (forConstraints) forConstraints->connect(local, local.copiesForConstraints());
}

void Domain::balance(const WorkProfile& own)
{
    if (balances_) grid_.balance(ranks_.allGather(std::span(&own, 1)));
}

void Domain::load(const Frame& whole)
{
    if (!shared_) return;
    // No work has been counted yet, so atoms stand for it. Each round settles one more axis.
    for (int roundsLeft = balances_ ? 3 : 0;; --roundsLeft) {
        const Region own = region();
        WorkProfile profile;
        std::vector<int> homeAtoms;
        for (int atom = 0; atom < whole_.atomCount(); ++atom) {
            const Vec3 place = fractionsOf(whole.positions[shared_->local.links().leaderOf(atom)], whole.box);
            if (grid_.ownerOf(place) != ranks_.rank()) continue;
            homeAtoms.push_back(atom);
            profile.add(own, place, 1);
        }
        if (roundsLeft == 0) return assign(homeAtoms);
        balance(profile);
    }
}

void Domain::migrate(Particles& particles, std::span<Buffer<Float4>* const> carried, double work)
{
    if (!shared_) return;
    const LocalTopology& local = shared_->local;
    const std::vector<int>& numbers = topology().globalNumbers;
    const size_t homeCount = topology().homeCount();
    std::vector<Buffer<Float4>*> arrays{&particles.positions};
    arrays.insert(arrays.end(), carried.begin(), carried.end());
    std::vector<Float4> values(arrays.size() * homeCount); // array after array
    for (size_t n = 0; n < arrays.size(); ++n)
        arrays[n]->readInto(std::span(values).subspan(n * homeCount, homeCount));

    // Followers mostly come right after their leader, so each run of them is dealt with at once.
    struct Run {
        size_t begin, end;
        Vec3 place;
    };
    const Box box = particles.readBox();
    const Region own = region();
    std::vector<Run> runs;
    WorkProfile profile;
    for (size_t begin = 0, end = 0; begin < homeCount; begin = end) {
        const int leader = local.links().leaderOf(numbers[begin]);
        while (end < homeCount && local.links().leaderOf(numbers[end]) == leader)
            ++end;
        runs.push_back({begin, end, fractionsOf(toVec3(values[local.find(leader)]), box)});
        const double share = static_cast<double>(end - begin) / static_cast<double>(homeCount);
        profile.add(own, runs.back().place, static_cast<float>(share * work));
    }
    balance(profile);

    std::vector<Resident> residents;
    residents.reserve(homeCount + homeCount / 4);
    ByRank<Float4> leaving;
    for (const Run& run : runs) {
        const int owner = grid_.ownerOf(run.place);
        for (size_t atom = run.begin; atom < run.end; ++atom) {
            if (owner == ranks_.rank()) {
                residents.push_back({numbers[atom], &values[atom], homeCount});
                continue;
            }
            leaving[owner].push_back(numberAsValue(numbers[atom]));
            for (size_t n = 0; n < arrays.size(); ++n)
                leaving[owner].push_back(values[n * homeCount + atom]);
        }
    }
    const ByRank<Float4> arriving = ranks_.exchange(leaving);
    const auto stayed = std::ssize(residents);
    for (const auto& [rank, rows] : arriving)
        for (size_t row = 0; row < rows.size(); row += 1 + arrays.size())
            residents.push_back({valueAsNumber(rows[row]), &rows[row + 1], 1});
    std::ranges::sort(residents.begin() + stayed, residents.end(), {}, &Resident::atom);
    std::ranges::inplace_merge(residents, residents.begin() + stayed, {}, &Resident::atom);

    std::vector<int> homeAtoms(residents.size());
    std::ranges::transform(residents, homeAtoms.begin(), &Resident::atom);
    assign(homeAtoms);
    std::vector<Float4> column(residents.size());
    for (size_t n = 0; n < arrays.size(); ++n) {
        std::ranges::transform(residents, column.begin(),
                               [n](const Resident& r) { return r.from[n * r.stride]; });
        arrays[n]->reset(topology().atomCount());
        arrays[n]->write(column);
    }
    particles.forces.reset(topology().atomCount());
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
