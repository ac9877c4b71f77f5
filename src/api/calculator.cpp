#include "api/calculator.h"

#include "api/calculator_forces.h"
#include "api/failure.h"
#include "core/slab_cell.h"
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
    failTogether(ranks_, [&] {
        if (system.isFromTpr()) {
            options.refusePotential({QDR_OPTION_DISPERSION_CORRECTION, QDR_OPTION_PAIRS_14});
            if (unwrappedAxes(system.input().settings) != 0)
                throw UnsupportedError(
                    "A calculator can't take a .tpr with pbc = xy, ewald-geometry = 3dc or epsilon-surface.");
            potential_ = system.input().settings.nonbonded;
            planner_.emplace(potential_.mesh, system.input().start.box);
        } else {
            potential_ = options.potential();
            planner_.emplace(options.pmeTolerance(), potential_.coulombCutoff);
        }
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
    transfer_.emplace(*device_.device, ranks_, input_.topology.atomCount());
}

void Calculator::setCharges(int atomCount, const double* charges)
{
    assignCharges(input_.topology, atomCount, charges);
    noteCharges();
}

void Calculator::noteCharges()
{
    const std::vector<Atom>& atoms = input_.topology.atoms;
    chargeCount_ = coulombFactor(potential_) != 0 ? effectiveChargeCount(atoms) : 0;
    if (!ranks_.isAlone()) chargesFingerprint_ = api::fingerprintOf<Atom>(atoms);
    hasNewCharges_ = true;
}

void Calculator::compute(const Call& call)
{
    energies_.reset();
    std::optional<Cell> cell;
    failTogether(ranks_, [&] {
        cell.emplace(required("box", call.box, 9).first<9>(), potential_.cutoff());
        transfer_->check(call);
    });
    if (!ranks_.isAlone())
        requireSame(ranks_, api::fingerprintOf<double>({call.box, 9}, chargesFingerprint_),
                    "box and charges");
    // The ranks take on charges together, even if only some were given the same ones again.
    std::array votes{call.wantsEnergies ? 1.0 : 0.0, hasNewCharges_ ? 1.0 : 0.0};
    ranks_.maximise(votes);
    const bool wantsEnergies = votes[0] != 0;
    hasNewCharges_ = votes[1] != 0;
    transfer_->accept();

    try {
        prepare(*cell);
        terms_->compute(*transfer_, *cell, wantsEnergies);
        if (wantsEnergies) energies_ = terms_->energies();
    } catch (const TotalsOverflow&) {
        throw SimulationError("positions has atoms so close that their energy is too large to hold.");
    } catch (...) {
        // Anything but a bad call may have left work half done.
        const int status = statusOfCurrentException();
        if (status != QDR_ERROR_ARGUMENT && status != QDR_ERROR_NUMERICAL) terms_.reset();
        throw;
    }
    if (energies_) energies_->virial = cell->toCaller(energies_->virial);
}

NonbondedSettings Calculator::settingsFor(const Box& box)
{
    NonbondedSettings settings = potential_;
    if (chargeCount_ == 0) settings.coulomb = CoulombForm::ShiftedCutoff; // which needs no mesh
    if (!settings.hasMesh()) return settings;
    const NonbondedSettings& built = input_.settings.nonbonded;
    const bool mayKeep = terms_ && built.hasMesh() && !device().traits().reproducible;
    planner_->plan(settings, box, chargeCount_, mayKeep ? &built : nullptr);
    return settings;
}

void Calculator::prepare(const Cell& cell)
{
    if (terms_ && !hasNewCharges_ && cell.box == lastBox_) return;
    const NonbondedSettings settings = settingsFor(cell.box);
    NonbondedSettings& built = input_.settings.nonbonded;
    const auto shapeOf = [](const MeshSettings& m) { return std::tie(m.size, m.order, m.coulombTolerance); };
    const double growth = terms_ ? cell.box.volume() / input_.start.box.volume() : 0;

    if (growth < 0.5 || growth > 2 || termsHaveCharges_ != (chargeCount_ > 0) ||
        shapeOf(settings.mesh) != shapeOf(built.mesh) || settings.split != built.split) {
        std::vector<Vec3> positions = transfer_->allPositions(cell);
        terms_.reset();
        built = settings;
        input_.start = {.box = cell.box, .positions = std::move(positions)};
        transfer_->forgetHomes();
        terms_.emplace(*device_.device, input_, ranks_, searchCount_);
        input_.start.positions = std::vector<Vec3>();
        termsHaveCharges_ = chargeCount_ > 0;
    } else if (hasNewCharges_ || (built.hasMesh() && device().traits().reproducible)) {
        // The scale of the mesh's sums follows from the box too, and leaves its mark on the last bits.
        terms_->recharge(cell.box);
    }
    hasNewCharges_ = false;
    lastBox_ = cell.box;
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
    case QDR_CALCULATOR_ATOM_COUNT: return input_.topology.atomCount();
    case QDR_CALCULATOR_BACKEND: return publicBackend(device().traits().backend);
    case QDR_CALCULATOR_DEVICE: return device_.gpuId;
    case QDR_CALCULATOR_SEARCH_COUNT: return searchCount_;
    default: throw InputError("fact is {}, which is no qdr_calculator_fact of this release.", which);
    }
}

} // namespace quadrille::api
