#include "run/setup.h"

#include "core/awh_history.h"
#include "core/errors.h"
#include "core/outline.h"
#include "domdec/first_rank.h"
#include "ewald/split_keeper.h"
#include "ewald/tuning.h"
#include "fileio/awh_xvg.h"
#include "fileio/bonded_tables.h"
#include "fileio/tpr.h"
#include "minimise/minimiser.h"
#include "run/continued_terms.h"
#include "run/exchange/agreement.h"
#include "run/exchange/walkers.h"

namespace quadrille {
namespace {

namespace fs = std::filesystem;

/// The checkpoint to continue from, unless that file is absent.
std::optional<Checkpoint> loadCheckpoint(const RunSetup& setup)
{
    const fs::path path = setup.options.files[continuationRole];
    std::error_code unknown; // then reading gives the reason
    if (fs::symlink_status(path, unknown).type() == fs::file_type::not_found) {
        if (setup.options.append == true)
            throw InputError(
                "-append needs the checkpoint {}, which is missing. Without -append, the run starts afresh.",
                path.string());
        setup.tell(fmt::format("Note: there is no {}, so the run starts afresh.", path.string()));
        return {};
    }
    try {
        return readCheckpoint(path, setup.input);
    } catch (const InputError& error) {
        throw InputError("{}{}", error.what(), pointerToPrevious(path));
    }
}

/// The histories of the outputs stay with the first rank, which writes those.
std::optional<Checkpoint> outlineOfStart(const std::optional<Checkpoint>& start)
{
    if (!start) return {};
    return Checkpoint{.state = outlineOf(start->state), .isByGromacs = start->isByGromacs};
}

/// A `stepCount` that is given counts from `firstStep`. Throws InputError if that is past the end.
void setLength(RunSettings& settings, std::int64_t firstStep, std::optional<std::int64_t> stepCount)
{
    const std::int64_t count = stepCount.value_or(settings.stepCount);
    const std::int64_t lastStep = (stepCount ? firstStep : settings.firstStep) + count;
    if (count >= 0 && lastStep < firstStep)
        throw InputError("The checkpoint is at step {}, past the run input's last, {}. Lengthen the run with "
                         "`gmx convert-tpr -extend`.",
                         firstStep, lastStep);
    settings.firstStep = std::min(settings.firstStep, firstStep);
    settings.stepCount = count < 0 ? -1 : lastStep - settings.firstStep;
}

/// Each frame has its energies written, and with them at most its positions and forces.
void adaptToRerun(RunSettings& settings)
{
    settings.integrator = IntegratorKind::LeapFrog;
    settings.multipleTimeSteps = {};
    settings.energyInterval = 1;
    settings.output.compressed = settings.output.velocities = 0;
    for (TemperatureGroup& group : settings.thermostat.groups)
        group.annealing = {};
    if (!settings.alchemy) return;
    DhdlSettings& dhdl = settings.alchemy->dhdl;
    dhdl.interval = std::min(dhdl.interval, 1);
    if (dhdl.energy == DhdlEnergy::Total) dhdl.energy = DhdlEnergy::Potential; // There is no kinetic energy.
}

/// A bias is learnt from one trajectory of dynamics.
void prepareAwh(RunSettings& settings, const RunOptions& options)
{
    const char* obstacle = options.isRerun()               ? "-rerun"
                           : settings.minimises()          ? "a minimisation"
                           : options.exchange.interval > 0 ? "-replex"
                                                           : nullptr;
    if (obstacle != nullptr)
        throw UnsupportedError("{} has awh = yes, which can't be combined with {}.",
                               options.files[runInputRole].string(), obstacle);
    readAwhUserData(options.files[awhRole], settings.awh.value());
}

/// A history can't follow an exchange, and GROMACS would average over the simulations of -multidir.
void checkNmrRestraints(const RunSettings& settings, const RunOptions& options)
{
    const auto refuseIf = [&](bool condition, const char* what) {
        if (condition) throw UnsupportedError("{} has {}.", options.files[runInputRole].string(), what);
    };
    refuseIf(options.exchange.interval > 0 && settings.distanceRestraints.averageCount() > 0,
             "disre-tau, which can't be combined with -replex");
    if (options.membership.folders.size() < 2) return;
    refuseIf(options.poolsDistanceRestraints && settings.distanceRestraints.pairs.size() > 0,
             "distance restraints, which Quadrille can't average as GMX_DISRE_ENSEMBLE_SIZE asks");
    refuseIf(settings.orientationRestraints.pairs.size() > 0,
             "orientation restraints, which Quadrille can't average over -multidir");
}

void loadBondedTables(const RunSetup& setup, Topology& topology)
{
    const RunFiles& files = setup.options.files;
    std::vector<fs::path> paths;
    paths.reserve(files.bondedTables.size());
    for (const std::string& name : files.bondedTables)
        paths.push_back(files.resolve(name.ends_with(".xvg") ? name : name + ".xvg"));
    if (const std::string warnings = readBondedTables(paths, topology); !warnings.empty())
        setup.tell(warnings.substr(0, warnings.size() - 1));
    if (!paths.empty() && topology.splinePieces.empty())
        setup.tell("Note: -tableb has no effect: no interaction is tabulated.");
}

RunInput loadInput(const RunSetup& setup, std::string& parameters)
{
    const RunOptions& options = setup.options;
    RunInput input = options.takeInput ? options.takeInput(parameters)
                                       : readTpr(options.files[runInputRole], {.parameters = &parameters});
    loadBondedTables(setup, input.topology);
    checkNmrRestraints(input.settings, options);
    if (input.settings.awh) prepareAwh(input.settings, options);
    if (options.isRerun())
        adaptToRerun(input.settings);
    else if (input.settings.minimises())
        adaptToMinimisation(input);
    if (options.plumed) input.settings.externalTerms = {plumedTerm};
    // Then no step need wait to copy a frame out.
    if (OutputSettings& output = input.settings.output; !options.writesFiles)
        output.positions = output.velocities = output.forces = output.compressed = 0;
    return input;
}

} // namespace

/// Only what `outlineOfStart` keeps.
static void carryFields(Parcel& parcel, Checkpoint& checkpoint)
{
    parcel(checkpoint.state, checkpoint.isByGromacs);
}

RunSetup::RunSetup(const RunOptions& options)
    : options(options), ranks(options.decomposition.ranks),
      input(fromFirst(
          ranks, [&] { return loadInput(*this, parameters); },
          [](const RunInput& all) { return outlineOf(all); }))
{
    if (!options.isRerun() && !input.settings.minimises() && options.files.isGiven(continuationRole))
        start = fromFirst(
            ranks, [&] { return loadCheckpoint(*this); }, outlineOfStart);
    if (start) choices = Choices::storedIn(start->state.forces, input.settings);
    choices.applyTo(input.settings);
    setLength(input.settings, firstStep(), options.stepCount);
    if (options.isRerun() || start) input.settings.continuation = true;
    input.settings.exchangeInterval = options.exchange.interval;
    if (options.exchange.interval > 0) ladder = agreeOnLadder(*this);
    walkers = joinWalkers(*this);
}

Lambdas RunSetup::firstLambdas() const
{
    const bool hasJumped = start && input.settings.lambdasJump();
    return input.settings.lambdasAt(firstStep(),
                                    hasJumped ? loadLambdaState(start->state.forces) : std::nullopt);
}

/// A run goes on with the split that it began with, wherever it is continued.
void RunSetup::tunePme(const DeviceTraits& device)
{
    if (!options.tunesPme || options.isRerun() ||
        (start && !start->isByGromacs && !hadSplit(start->state.forces)))
        return;
    std::optional<PolynomialSplit> split;
    if (start) split = storedSplit(start->state.forces, input.settings.nonbonded);
    input.settings.nonbonded.split = split ? split : chooseSplit(input, firstBox(), device, ranks);
}

fs::path previousCheckpoint(const fs::path& path)
{
    return withSuffix(path, "_prev");
}

std::string pointerToPrevious(const fs::path& path)
{
    std::error_code unknown;
    const fs::path previous = previousCheckpoint(path);
    if (!fs::exists(previous, unknown)) return {};
    return fmt::format("\nThe checkpoint before it is {}: give that to -cpi to go on from there.",
                       previous.string());
}

} // namespace quadrille
