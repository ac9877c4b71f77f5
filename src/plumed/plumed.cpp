#include "plumed/plumed.h"

#include "core/slab_cell.h"
#include "core/units.h"

namespace quadrille {
namespace {

static_assert(sizeof(Vec3) == 3 * sizeof(double) && sizeof(Tensor) == 9 * sizeof(double));

constexpr const char* scriptKey = "plumed-script";

/// In K. Nothing unless all the groups that are coupled have one constant temperature.
std::optional<double> ensembleTemperatureOf(const RunSettings& settings)
{
    if (settings.barostat.temperature > 0) return settings.barostat.temperature;
    if (settings.thermostat.kind == ThermostatKind::None && settings.integrator != IntegratorKind::Stochastic)
        return {};
    std::set<double> temperatures;
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        if (!group.annealing.points.empty()) return {};
        if (group.couplingTime >= 0) temperatures.insert(group.temperature);
    }
    return temperatures.size() == 1 ? std::optional(*temperatures.begin()) : std::nullopt;
}

} // namespace

Plumed::Plumed(const PlumedSetup& setup, const PlumedScript& script)
    : folder_(setup.folder, setup.kernel.turns()), files_(setup.folder.empty() ? "." : setup.folder),
      instance_(setup.kernel), isEmpty_(script.actions().empty()),
      watchesBox_(setup.input.settings.boxMoves() && script.mayNeedBoxAlone()),
      box_(boxOfCell(setup.input.start.box, setup.input.settings))
{
    const Topology& topology = setup.input.topology;
    for (const Atom& atom : topology.atoms) {
        masses_.push_back(atom.mass);
        charges_.push_back(topology.endsOf(atom).charge[0]);
    }
    positions_.resize(masses_.size());
    forces_.resize(masses_.size());
    for (const unsigned char byte : script.digest())
        scriptDigest_.push_back(byte);

    if (const ForceHistory* history = setup.history) {
        warning_ = files_.cutBack(*history);
        // Another script may write other columns, and so its headers must stay.
        repeatsStep_ = history->contains(scriptKey) && history->at(scriptKey) == scriptDigest_;
    }
    if (isEmpty_) warning_ = "Note: the input of -plumed has no actions.";
    const auto start = [&] {
        introduce(setup);
        for (const PlumedAction& action : script.actions()) {
            try {
                instance_.command("readInputLine", action.text().c_str());
            } catch (const PlumedError& error) {
                throw InputError("{}: PLUMED refuses this action.\n{}", action.place, error.what());
            }
        }
    };
    folder_.run([&] { files_.findThoseOpenedBy(start); }, /*isAlone=*/true);
}

/// PLUMED's default units are ours: nm, ps, kJ/mol, u and e.
void Plumed::introduce(const PlumedSetup& setup)
try {
    const RunSettings& settings = setup.input.settings;
    const int realSize = sizeof(double), atomCount = setup.input.topology.atomCount();
    const int restarts = setup.history != nullptr ? 1 : 0;
    instance_.command("setRealPrecision", &realSize);
    instance_.command("setMDEngine", "quadrille");
    instance_.command("setNatoms", &atomCount);
    instance_.command("setTimestep", &settings.timeStep);
    instance_.command("setRestart", &restarts);
    if (const std::optional<double> temperature = ensembleTemperatureOf(settings)) {
        const double kT = boltzmann * *temperature;
        instance_.command("setKbT", &kT);
    }
    // Making its own copy of the communicator, PLUMED waits for the others, who have then cut back their
    // files.
    if (setup.walkers) instance_.command("GREX setMPIFIntercomm", &*setup.walkers);
    instance_.command("init");
    instance_.command("setStopFlag", &stopFlag_);
    if (setup.replica)
        instance_.command("readInputLine", fmt::format("_SET_SUFFIX .{}", *setup.replica).c_str());
} catch (const PlumedError& error) {
    throw Error("PLUMED failed to start.\n{}", error.what());
}

/// Some actions write their files as they end.
Plumed::~Plumed()
{
    try {
        folder_.run([&] { instance_.close(); });
    } catch (const std::filesystem::filesystem_error&) {
        // The folder is gone, and so are those files.
    }
}

void Plumed::inPlumed(const std::function<void()>& work)
try {
    folder_.run(work);
} catch (const PlumedError& error) {
    throw Error("PLUMED failed at step {}.\n{}", step_, error.what());
}

ExternalRequest Plumed::prepare()
{
    inPlumed([&] {
        const long step = step_;
        int count = 0, needsPotential = 0;
        const int* atoms = nullptr;
        instance_.command("setStepLong", &step);
        instance_.command("prepareDependencies");
        instance_.command("isEnergyNeeded", &needsPotential);
        instance_.command("createFullList", &count);
        instance_.command("getFullList", &atoms);
        atoms_.assign(atoms, atoms + count);
        instance_.command("clearFullList");
        needsPotential_ = needsPotential != 0;
    });
    return {atoms_, needsPotential_};
}

std::optional<ExternalRequest> Plumed::request(std::int64_t step, bool wantsEnergy)
{
    if (isEmpty_) return {};
    step_ = step;
    const ExternalRequest request = prepare();
    if (!atoms_.empty() || needsPotential_ || wantsEnergy || watchesBox_) return request;
    // It may still have work that needs nothing of the device, such as FLUSH.
    ExternalCall idle{.step = step, .box = box_};
    calculate(idle, /*isSample=*/true);
    return {};
}

void Plumed::compute(ExternalCall& call)
{
    box_ = call.box;
    calculate(call, /*isSample=*/true);
    call.asksToStop = asksToStop();
}

std::optional<ExternalRequest> Plumed::Probe::request(std::int64_t /*step*/, bool /*wantsEnergy*/)
{
    return plumed_.isEmpty_ ? std::nullopt : std::optional(plumed_.prepare());
}

void Plumed::calculate(ExternalCall& call, bool isSample)
{
    for (size_t n = 0; n < atoms_.size(); ++n) {
        positions_[atoms_[n]] = call.positions[n];
        forces_[atoms_[n]] = {};
    }
    const Tensor box{{call.box.a, call.box.b, call.box.c}};
    // PLUMED biases the potential energy by scaling the forces and the virial that it is given, before it
    // adds its own. So an element that dwarfs its own shows the factor, and the tensor's symmetry restores
    // the rest.
    constexpr double gauge = 0x1p100;
    Tensor virial;
    if (needsPotential_) virial[0].y = gauge;

    inPlumed([&] {
        const int isCheckpoint = isSample && std::exchange(isCheckpoint_, false) ? 1 : 0;
        instance_.command("doCheckPoint", &isCheckpoint);
        instance_.command("setBox", &box);
        instance_.command("setMasses", masses_.data());
        instance_.command("setCharges", charges_.data());
        instance_.command("setPositions", positions_.data());
        instance_.command("setForces", forces_.data());
        instance_.command("setVirial", &virial);
        if (needsPotential_) instance_.command("setEnergy", &call.potential);
        instance_.command("shareData");
        instance_.command(isSample ? "performCalc" : "performCalcNoUpdate");
        instance_.command("getBias", &call.energy);
        if (std::exchange(repeatsStep_, false)) files_.cutBackAgain();
    });

    for (size_t n = 0; n < atoms_.size(); ++n)
        call.forces[n] = forces_[atoms_[n]];
    if (needsPotential_) call.byPotential = std::exchange(virial[0].y, virial[1].x) / gauge - 1;
    call.virial = 0.5 * virial; // PLUMED's has no half
}

void Plumed::save(ForceHistory& history) const
{
    history[scriptKey] = scriptDigest_;
    files_.save(history);
}

void Plumed::finish(bool isComplete)
{
    inPlumed([&] {
        if (isComplete) instance_.command("runFinalJobs");
        instance_.close();
    });
}

} // namespace quadrille
