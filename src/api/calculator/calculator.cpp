#include "api/calculator/calculator.h"

#include "api/calculator/calculator_forces.h"
#include "api/failure.h"
#include "nbnxm/potential/pair_model.h"

#include <quadrille/quadrille.h>

namespace quadrille::api {
namespace {

std::uint64_t fingerprintOf(const NonbondedSettings& s, const Options& o)
{
    const auto asReals = [](auto... values) { return std::array{static_cast<double>(values)...}; };
    return api::fingerprintOf<double>(asReals(
        s.coulomb, s.coulombCutoff, s.epsilonR, s.epsilonRf, s.vdwModifier, s.vdwCutoff, s.vdwSwitch,
        o.pmeTolerance(), o.pinsPmeCutoff(), o.periodicAxes(), o.correctsDispersion(), o.takesPairs14()));
}

} // namespace

Calculator::Calculator(const System& system, const Options& options, Communicator ranks)
    : ranks_(std::move(ranks))
{
    MeshGoal goal;
    failTogether(ranks_, [&] {
        options.run.refuseAny();
        if (const RunSettings& settings = system.input().settings; settings.alchemy || settings.awh)
            throw UnsupportedError(
                "{} has {} = yes, which a calculator does not support: run it as a simulation.",
                system.tprPath().string(), settings.alchemy ? "free-energy" : "awh");
        potential_ = potentialOf(system, options);
        goal = system.isFromTpr() ? MeshGoal{.tprBox = system.input().start.box}
                                  : MeshGoal{options.pmeTolerance(), options.pinsPmeCutoff()};
        input_.topology = nonbondedPartOf(system, potential_, options.takesPairs14() || !system.isFromTpr());
        if (options.correctsDispersion())
            input_.settings.dispersionCorrection = DispersionCorrection::EnergyAndPressure;
        input_.settings.correctsRepulsion = !system.isFromTpr() || system.input().settings.correctsRepulsion;
    });
    if (!ranks_.isAlone()) {
        requireSame(ranks_, system.fingerprint(), "system");
        requireSame(ranks_, fingerprintOf(potential_, options), "The options of the potential");
    }
    noteCharges();
    device_ = options.openDevice(ranks_);
    planner_.emplace(goal, input_.topology, device().traits(), ranks_);
    if (periodicAxesOf(potential_) == 2)
        slab_.emplace(potential_, goal.tolerance, device().traits().reproducible);
    atomsInCell_ = input_.topology.atomCount();
    transfer_.emplace(*device_.device, ranks_, atomsInCell_);
}

int Calculator::periodicAxes() const
{
    return periodicAxesOf(potential_);
}

const Topology& Calculator::ownTopology()
{
    restoreCharges();
    return input_.topology;
}

void Calculator::replaceTopology(Topology topology, bool isReshaped)
{
    check();
    terms_.reset();
    callsSinceReview_.reset();
    input_.topology = std::move(topology);
    ownCharges_.clear();
    noteCharges();
    if (!isReshaped) return;
    planner_->recount(input_.topology.atomCount());
    transfer_.emplace(*device_.device, ranks_, input_.topology.atomCount());
}

void Calculator::setCharges(int atomCount, const double* charges)
{
    assignCharges(input_.topology, atomCount, charges);
    ownCharges_.clear();
    noteCharges();
}

void Calculator::borrowCharges()
{
    const std::vector<double> charges = transfer_->allCharges();
    if (ownCharges_.empty())
        std::ranges::transform(input_.topology.atoms, std::back_inserter(ownCharges_), &Atom::charge);
    assignCharges(input_.topology, input_.topology.atomCount(), charges.data());
    noteCharges();
}

void Calculator::restoreCharges()
{
    if (!ownCharges_.empty()) setCharges(input_.topology.atomCount(), ownCharges_.data());
}

void Calculator::noteCharges()
{
    const std::vector<Atom>& atoms = input_.topology.atoms;
    chargeCount_ = coulombFactor(potential_) != 0 ? effectiveChargeCount(atoms) : 0;
    if (!ranks_.isAlone() && ownCharges_.empty()) chargesFingerprint_ = api::fingerprintOf<Atom>(atoms);
    if (potential_.chargeBound > 0) {
        // A call that does not wait can't be repeated, so there any ordinary charge has to fit.
        double largest = callsSinceReview_ || chargeCount_ == 0 ? 1 : 0;
        for (const Atom& atom : atoms)
            largest = std::max(largest, std::abs(atom.charge));
        potential_.chargeBound = 4 * largest;
        if (chargeCount_ == 0) chargeCount_ = static_cast<double>(atoms.size());
    }
    hasNewCharges_ = true;
}

bool Calculator::compute(const Call& call)
{
    energies_.reset();
    std::optional<Cell> cell;
    failTogether(ranks_, [&] {
        const MeshPlan* fixed = planner_->fixedPlan();
        cell.emplace(required("box", call.box, 9).first<9>(), periodicAxes());
        if (fixed != nullptr && std::max(fixed->cutoff, cutoff()) > cell->longestCutoff)
            throw InputError("box holds a cut-off of {:g} nm at most, but that of the fixed mesh is {:g} nm. "
                             "Release the mesh, and the box is repeated as it needs to be.",
                             cell->longestCutoff, std::max(fixed->cutoff, cutoff()));
        transfer_->check(call);
    });
    if (!ranks_.isAlone())
        requireSame(ranks_,
                    api::fingerprintOf<double>({call.box, 9}, chargesFingerprint_ + planner_->fingerprint()),
                    "mesh, box and charges");
    if (cutoff() > cell->longestCutoff) return false;
    bool hasCharges = false;
    const Wishes wishes = agreeOn(call, hasCharges);
    transfer_->accept();

    try {
        transfer_->onCallersStream([&] {
            try {
                evaluate(*cell, wishes, hasCharges);
            } catch (const LayerError&) {
                slab_->forget();
                evaluate(*cell, wishes, hasCharges);
            }
        });
        if (wishes.terms) energies_ = terms_->energies();
    } catch (const TotalsOverflow&) {
        throw SimulationError("positions has atoms so close that their energy is too large to hold.");
    } catch (...) {
        // Anything but a bad call may have left work half done.
        const int status = statusOfCurrentException();
        if (status != QDR_ERROR_ARGUMENT && status != QDR_ERROR_NUMERICAL) terms_.reset();
        throw;
    }
    if (energies_) energies_->virial = cell->toCaller(energies_->virial);
    return true;
}

Wishes Calculator::agreeOn(const Call& call, bool& hasCharges)
{
    // The ranks take on charges together, even if only some were given the same ones again.
    Wishes wishes{call.forces != nullptr, call.wantsEnergies, call.totals != nullptr,
                  call.potentials != nullptr};
    hasCharges = call.charges != nullptr;
    const std::array flags{&wishes.forces,     &wishes.terms, &wishes.totals,
                           &wishes.potentials, &hasCharges,   &hasNewCharges_};
    std::array<double, flags.size()> votes{};
    std::ranges::transform(flags, votes.begin(), [](const bool* flag) { return *flag ? 1 : 0; });
    ranks_.maximise(votes);
    for (size_t n = 0; n < flags.size(); ++n)
        *flags[n] = votes[n] != 0;

    // Reproducible bits need a plan that follows from each call's own charges.
    const bool mayLeaveHost = transfer_->isDirect() && !device().traits().reproducible;
    wishes.chargesOnDevice = hasCharges && mayLeaveHost && coulombFactor(potential_) != 0;
    wishes.waits = call.waits || wishes.terms || !mayLeaveHost || !device().hasBranches();
    return wishes;
}

void Calculator::evaluate(Cell& cell, Wishes wishes, bool hasCharges)
{
    // Now and then the host looks at the atoms and the charges, and plans for them anew.
    constexpr int reviewPeriod = 1000;
    const bool reviews = !wishes.waits && callsSinceReview_.value_or(reviewPeriod) >= reviewPeriod;
    if (wishes.waits || reviews || transfer_->report().faultCount != 0) check();
    if (!wishes.waits) callsSinceReview_ = reviews ? 0 : *callsSinceReview_ + 1;
    if (reviews && slab_) slab_->forget();
    // Reproducible totals are added up from the terms, as not every call can tally them on the device.
    wishes.terms |= wishes.totals && device().traits().reproducible;

    const bool frees = wishes.chargesOnDevice && potential_.chargeBound == 0;
    if (frees || (wishes.potentials && !potential_.listsAllAtoms)) {
        check();
        terms_.reset();
        potential_.listsAllAtoms = true;
        if (frees) potential_.chargeBound = 1;
    }
    const bool plansCharges =
        hasCharges && (!wishes.chargesOnDevice || ownCharges_.empty() || frees || reviews);
    if (plansCharges) borrowCharges();
    if (!hasCharges) restoreCharges();

    prepare(cell);
    if (!wishes.waits && !reviews && terms_->submit(*transfer_, cell, wishes)) {
        hasUnsettledCalls_ = true;
        return;
    }
    check();
    wishes.chargesOnDevice &= !plansCharges;
    if (terms_->compute(*transfer_, cell, wishes)) return;
    borrowCharges();
    prepare(cell);
    wishes.chargesOnDevice = false;
    std::ignore = terms_->compute(*transfer_, cell, wishes);
}

void Calculator::check()
{
    if (!std::exchange(hasUnsettledCalls_, false) || !terms_) return;
    try {
        terms_->settle(*transfer_);
    } catch (...) {
        callsSinceReview_.reset();
        throw;
    }
}

void Calculator::fixMesh(const double* numbers)
{
    planner_->fix(numbers != nullptr
                      ? std::optional(MeshPlan::of({numbers, QDR_MESH_NUMBER_COUNT}, potential_))
                      : std::nullopt);
}

void Calculator::prepare(Cell& cell)
{
    const auto positions = [&] { return transfer_->allPositions(cell); };
    if (slab_) slab_->enclose(cell, planner_->fixedPlan(), positions);
    if (terms_ && terms_->isCrowded()) {
        terms_.reset();
        planner_->forget();
    }
    if (terms_ && isPrepared_ && !hasNewCharges_ && planner_->isSettledFor(cell)) return;

    isPrepared_ = false;
    const NonbondedSettings settings = planner_->settingsFor(potential_, cell, chargeCount_, positions);
    NonbondedSettings& built = input_.settings.nonbonded;
    const auto shapeOf = [](const NonbondedSettings& s) {
        return std::tie(s.coulombCutoff, s.mesh.size, s.mesh.order, s.mesh.coulombTolerance, s.split);
    };
    const double growth = terms_ ? cell.box.volume() / input_.start.box.volume() : 0;

    if (growth < 0.5 || growth > 2 || termsHaveCharges_ != (chargeCount_ > 0) ||
        shapeOf(settings) != shapeOf(built)) {
        Frame start{.box = cell.box, .positions = positions()};
        terms_.reset();
        built = settings;
        input_.start = std::move(start);
        transfer_->forgetHomes();
        terms_.emplace(*device_.device, input_, ranks_, atomsInCell_, searchCount_);
        input_.start.positions = std::vector<Vec3>();
        termsHaveCharges_ = chargeCount_ > 0;
    } else if (hasNewCharges_ || (built.hasMesh() && device().traits().reproducible)) {
        // The scale of the mesh's sums follows from the box too, and leaves its mark on the last bits.
        built.chargeBound = settings.chargeBound;
        terms_->recharge(cell.box);
    }
    hasNewCharges_ = false;
    isPrepared_ = true;
}

const PotentialEnergy& Calculator::lastEnergies() const
{
    if (!energies_)
        throw InputError("calculator has no energies: its last computation did not ask for them, or failed.");
    return *energies_;
}

double Calculator::energy(int term) const
{
    const PotentialEnergy& e = lastEnergies();
    switch (term) {
    case QDR_ENERGY_TOTAL: return energy(QDR_ENERGY_LJ) + energy(QDR_ENERGY_COULOMB);
    case QDR_ENERGY_LJ: return e["LJ (SR)"] + e["LJ recip."] + e["LJ-14"] + e["Disper. corr."];
    case QDR_ENERGY_COULOMB: return e["Coulomb (SR)"] + e["Coul. recip."] + e["Coulomb-14"];
    case QDR_ENERGY_LJ_REAL: return e["LJ (SR)"];
    case QDR_ENERGY_LJ_MESH: return e["LJ recip."];
    case QDR_ENERGY_COULOMB_REAL: return e["Coulomb (SR)"];
    case QDR_ENERGY_COULOMB_MESH: return e["Coul. recip."];
    case QDR_ENERGY_LJ_14: return e["LJ-14"];
    case QDR_ENERGY_COULOMB_14: return e["Coulomb-14"];
    case QDR_ENERGY_DISPERSION_CORRECTION: return e["Disper. corr."];
    default: throw InputError("term is {}, which is no qdr_energy of this release.", term);
    }
}

std::int64_t Calculator::fact(int which) const
{
    switch (which) {
    case QDR_CALCULATOR_ATOM_COUNT: return atomsInCell_;
    case QDR_CALCULATOR_BACKEND: return publicBackend(device().traits().backend);
    case QDR_CALCULATOR_DEVICE: return device_.gpuId;
    case QDR_CALCULATOR_SEARCH_COUNT: return searchCount_;
    default: throw InputError("fact is {}, which is no qdr_calculator_fact of this release.", which);
    }
}

} // namespace quadrille::api
