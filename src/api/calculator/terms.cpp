#include "api/calculator/terms.h"

#include "api/calculator/calculator_forces.h"
#include "api/failure.h"

#include <fmt/format.h>

namespace quadrille::api {
namespace {

/// Most of a slab's cell is empty. It counts as flat, so that it is not cut along z.
Decomposition decompositionOf(const RunInput& input, const Communicator& ranks)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    if (!settings.mesh.correctsSlab) return {ranks};
    const Box flat{input.start.box.a, input.start.box.b, {0, 0, 1e-3}};
    return {ranks, chooseShape(ranks.size(), flat, settings.cutoff())};
}

} // namespace

Terms::Terms(Device& device, const RunInput& input, const Communicator& ranks, int atomsInCell,
             std::int64_t& searchCount)
    : context_(device, input, decompositionOf(input, ranks), calculatorForces()), box_(input.start.box),
      atomsInCell_(atomsInCell), searchCount_(searchCount)
{
    if (input.settings.nonbonded.listsAllAtoms) charges_.emplace(context_);
    if (isMeshCoarse(box_)) recharge(box_);
}

/// The mesh's fixed-point sums leave room for all the atoms that could be packed round a point. On the coarse
/// mesh of a gas that would cost the accuracy. So it is told of a smaller box, until its sums overflow.
bool Terms::isMeshCoarse(const Box& box) const
{
    return context_.input.settings.nonbonded.hasMesh() && box.volume() > volumeOfFineMesh();
}

double Terms::volumeOfFineMesh() const
{
    constexpr double ofPoint = 0.056; // nm^3, which leaves room for 64 charges
    const auto [x, y, z] = context_.input.settings.nonbonded.mesh.size;
    return ofPoint * x * y * z;
}

void Terms::recharge(const Box& box)
{
    ++rechargeCount_;
    const double side = std::cbrt(volumeOfFineMesh());
    hasLessRoom_ = isMeshCoarse(box) && !hasOverflowed_;
    context_.forces.recharge(hasLessRoom_ ? Box{{side, 0, 0}, {0, side, 0}, {0, 0, side}} : box);
    if (charges_) charges_->adopt();
    isListed_ &= context_.pairs.hasLists();
}

bool Terms::compute(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    ++callCount_;
    if (transfer.isDirect() && context_.device.traits().backend == Backend::Cuda && !ledger_) {
        LedgerSources sources;
        context_.forces.listSources(sources);
        if (charges_) sources.add(charges_->moments());
        ledger_.emplace(context_.device, std::move(sources), /*interval=*/1000);
    }
    if (wishes.totals && talliesFor(transfer) && !tally_) tally_.emplace(context_.device, context_.forces);
    if (context_.device.traits().reproducible && std::exchange(hasOverflowed_, false)) recharge(cell.box);
    Status status = attempt(transfer, cell, wishes);
    const bool overflows =
        status.faultCount != 0 && status.fault == forceFault && status.faultyAtom == noAtom;
    if (hasLessRoom_ && domain_.ranks().maximumOf(overflows ? 1 : 0) != 0) {
        particles_.status.zero();
        hasOverflowed_ = true;
        recharge(cell.box);
        status = attempt(transfer, cell, wishes);
    }
    if (status.faultCount != 0 && status.fault == chargeFault) {
        particles_.status.zero();
        return false;
    }
    throwIfFaulty(status);
    if (wishes.chargesOnDevice && !charges_->suitPlan(readings())) return false;
    deliver(transfer, cell, wishes);
    return true;
}

Status Terms::attempt(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    if (isListed_ && wishes.waits)
        if (const std::optional<Status> status = computeWithOldLists(transfer, cell, wishes)) return *status;
    search(transfer, cell, wishes);
    // Only the kernel with energies has a checksum, which sums that may have jumped need.
    run(wishes, {.lists = ListNeed::Search, .energies = true, .searchesIfDue = !wishes.waits});
    isListed_ = true;
    listRoom_ = domain_.ranks().sumOf(static_cast<std::int64_t>(context_.pairs.listRoom()));
    if (firstListRoom_ == 0) firstListRoom_ = listRoom_;
    boxOfReserve_ = wishes.waits ? std::nullopt : std::optional(cell.box);
    return finish(transfer, cell, wishes);
}

bool Terms::submit(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    if (!isListed_ || !boxOfReserve_ || (wishes.totals && !tally_)) return false;
    const Box &sized = *boxOfReserve_, &box = cell.box;
    constexpr double greatestStrain = 0.05;
    const auto isNear = [](Vec3 now, Vec3 then) { return norm(now - then) < greatestStrain * norm(then); };
    if (!isNear(box.a, sized.a) || !isNear(box.b, sized.b) || !isNear(box.c, sized.c)) return false;

    ++callCount_;
    const WatchedAtoms watched = context_.pairs.watchedAtoms(particles_);
    setBox(cell.box);
    transfer.loadWatched(particles_, cell, watched);
    if (wishes.chargesOnDevice) charges_->load(transfer, /*measures=*/false);
    // The launches of a search depend on the grid, and so on the box that the host last searched in.
    const Grid grid = context_.pairs.grid();
    const std::string key = fmt::format("{} {} {} {} {} {}", keyOf(wishes), context_.pairs.plan().outerRadius,
                                        grid.nx, grid.ny, grid.nz, sized.a.x + sized.b.y + sized.c.z);
    submissions_.replay(key, [&] { run(wishes, {.searchesIfDue = true}); });
    ResultSources sources = sourcesOf(cell, wishes);
    sources.listNeeds = watched.needs;
    transfer.send(cell, sources);
    return true;
}

void Terms::settle(Transfer& transfer)
{
    searchCount_ += context_.pairs.takeSearchCount();
    context_.device.wait();
    const Status status = transfer.report();
    transfer.clearReport();
    if (status.faultCount == 0) return;
    isListed_ = false;
    const std::string when = "In an earlier call, which did not wait, ";
    try {
        throwIfFaulty(status);
    } catch (const InputError& error) {
        throw InputError("{}{}", when, error.what());
    } catch (const SimulationError& error) {
        throw SimulationError("{}{}", when, error.what());
    }
}

void Terms::setBox(const Box& box)
{
    if (std::exchange(box_, box) != box) particles_.box.write(std::array{toPeriodicBox(box_)});
}

void Terms::load(Transfer& transfer, const Cell& cell, bool wraps)
{
    setBox(cell.box);
    transfer.load(particles_, domain_.topology(), cell, wraps);
}

void Terms::run(const Wishes& wishes, ForceWork work)
{
    work.energies |= wishes.needEnergies();
    work.skipsReport = !wishes.terms;
    work.potentials = wishes.potentials;
    if (wishes.chargesOnDevice) charges_->share();
    context_.forces.compute(particles_, work);
    if (wishes.potentials) charges_->sumPotentials();
    if (wishes.totals && tally_) tally_->sum(particles_);
    if (usesLedger(wishes)) ledger_->enter(particles_.status, /*isReadAtOnce=*/true);
}

/// A tally adds in another order than the host does.
bool Terms::talliesFor(const Transfer& transfer) const
{
    return transfer.isDirect() && !context_.device.traits().reproducible;
}

bool Terms::usesLedger(const Wishes& wishes) const
{
    return ledger_ && wishes.waits && (wishes.terms || wishes.chargesOnDevice);
}

/// A calculator counts no steps, so its one entry is that of the step before the first.
Readings Terms::readings() const
{
    return ledgerRows_.empty() ? Readings() : ledger_->at(ledgerRows_, -1);
}

std::string Terms::keyOf(const Wishes& wishes) const
{
    return fmt::format("{:d}{:d}{:d}{:d}{:d}{:d} {} {}", wishes.terms, wishes.totals, wishes.potentials,
                       wishes.chargesOnDevice, tally_.has_value(), ledger_.has_value(),
                       context_.pairs.plan().innerRadius, rechargeCount_);
}

ResultSources Terms::sourcesOf(const Cell& cell, const Wishes& wishes) const
{
    ResultSources sources{.atomCount = particles_.count(),
                          .forces = particles_.forces.handle(),
                          .potentials = wishes.potentials ? charges_->potentials().handle() : nullptr,
                          .status = particles_.status.handle()};
    if (wishes.totals && tally_) tally_->describe(cell, sources);
    return sources;
}

Status Terms::finish(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    ledgerRows_.clear();
    if (!transfer.isDirect()) return particles_.status.read().front();
    transfer.send(cell, sourcesOf(cell, wishes));
    if (usesLedger(wishes))
        ledgerRows_ = ledger_->fetch();
    else
        context_.device.wait();
    const Status status = transfer.report();
    transfer.clearReport();
    return status;
}

void Terms::deliver(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    if (wishes.totals && !talliesFor(transfer)) transfer.deliverTotals(totalsOf(energies(), cell));
    if (transfer.isDirect()) return;
    if (wishes.forces) transfer.deliverForces(particles_, cell);
    if (!wishes.potentials) return;
    std::vector<Int64> sums = charges_->potentials().read();
    domain_.ranks().sum(sums);
    transfer.deliverPotentials(sums);
}

std::optional<Status> Terms::computeWithOldLists(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    // Which image is rounded shows in the last bits, so there it must not depend on earlier calls.
    const bool wraps = context_.device.traits().reproducible;
    load(transfer, cell, wraps);
    if (wraps) context_.pairs.unwrap(particles_);
    if (wishes.chargesOnDevice) charges_->load(transfer, /*measures=*/true);

    // A GPU that waited to be told would lose more than it does by a void pass now and then.
    if (context_.device.traits().backend != Backend::Host && domain_.ranks().isAlone() && singleUses_ == 0) {
        recordings_.replay(keyOf(wishes), [&] { run(wishes, {}); });
        const Status status = finish(transfer, cell, wishes);
        if (status.faultCount == 0 || status.fault != staleListFault) return status;
        particles_.status.zero();
        return std::nullopt;
    }

    const ListNeed need = context_.pairs.need(particles_);
    if (need == ListNeed::Search) return std::nullopt;
    singleUses_ = 0;
    run(wishes, {.lists = need, .isNeedKnown = true});
    return finish(transfer, cell, wishes);
}

void Terms::search(Transfer& transfer, const Cell& cell, const Wishes& wishes)
{
    const bool hadLists = std::exchange(isListed_, false) && wishes.waits;
    particles_.status.zero();
    load(transfer, cell, /*wraps=*/true);
    throwIfFaulty(particles_.status.read().front());
    if (wishes.chargesOnDevice) charges_->load(transfer, /*measures=*/true);
    if (context_.wantsMigration(callCount_) || hasManyStrays(cell.box)) {
        context_.migrate(callCount_);
        if (charges_) charges_->adopt();
        transfer.forgetHomes();
        load(transfer, cell, /*wraps=*/true);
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
    constexpr double innerBuffer = 0.08, outerBuffer = 0.45; // nm, at a cut-off of 1 nm or more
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
        if (status.fault == escapeFault) throw LayerError();
        if (status.fault == chargeFault)
            throw InputError("charges[{}] is not a number, or is beyond the {:g} e that was planned for. "
                             "Repeat that call.",
                             status.faultyAtom % atomsInCell_, context_.input.settings.nonbonded.chargeBound);
        if (status.fault == fullListFault)
            throw SimulationError("positions has atoms so much closer together than before that the pair "
                                  "list had no room. Repeat that call.");
        const Topology& share = domain_.topology();
        if (status.faultyAtom < 0 || status.faultyAtom >= share.atomCount())
            throw SimulationError(
                "positions has so many atoms in one place that the sums of forces overflow.");
        throw SimulationError(
            "positions has atom {} so close to another that its force is too large to hold.",
            share.globalNumber(status.faultyAtom) % atomsInCell_);
    });
}

} // namespace quadrille::api
