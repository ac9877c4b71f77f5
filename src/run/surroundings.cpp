#include "run/surroundings.h"

#include "ewald/tuning.h"
#include "minimise/minimiser.h"
#include "run/plumed_start.h"
#include "run/record.h"

namespace quadrille {
namespace {

/// More than a run will hold on a GPU, even with lists that miss no pair. Those have a limit for each atom,
/// unless the cut-off alone takes more: see nbnxm/plan/list_plan.cpp.
size_t mostGpuBytesOf(const RunInput& input)
{
    constexpr double fixed = 64e6, perAtom = 1000, listLimit = 2600, perNeighbour = 10, perMeshPoint = 32;
    constexpr double waterDensity = 100;
    const NonbondedSettings& settings = input.settings.nonbonded;
    const double atomCount = input.topology.atomCount();
    const double density = std::max(atomCount / input.start.box.volume(), waterDensity);
    const double lists = std::max(listLimit, perNeighbour * density * std::pow(settings.cutoff(), 3));
    const auto [x, y, z] = settings.mesh.size;
    return static_cast<size_t>(fixed + (perAtom + lists) * atomCount + perMeshPoint * x * y * z);
}

} // namespace

Surroundings::Surroundings(const RunSetup& setup)
    : setup_(setup),
      trace_(setup.options.files.isGiven(traceRole) ? std::make_unique<Trace>(setup.ranks) : nullptr),
      startUp_(std::in_place, trace_ ? &trace_->timeline() : nullptr, "start-up")
{
    if (!setup.options.plansLater) planOutputs();
    device_ = setup.options.openDevice(setup.input.topology.atomCount());
    if (trace_) device().traceTo(trace_->timeline());
}

Surroundings::~Surroundings() = default;

void Surroundings::planOutputs()
{
    if (setup_.ranks.isFirst() && setup_.options.writesFiles) plan_.emplace(setup_);
}

bool Surroundings::awaitMemory()
{
    bool waits = false;
    if (CardMemory* memory = device_.selection.memory)
        memoryClaim_ = memory->claim(mostGpuBytesOf(setup_.input), device().freeBytes(), [&] {
            setup_.tell("Waiting for memory on the GPU, until another simulation ends.");
            waits = true;
        });
    return waits;
}

void Surroundings::startPlumed(RunWatch& watch)
{
    if (setup_.input.settings.externalTerms.empty()) return;
    StartedPlumed started = quadrille::startPlumed(setup_);
    plumed_ = std::move(started.plumed);
    externals_ = {plumed_.get()};
    probes_ = {plumed_ ? &plumed_->probe() : nullptr};
    watch.heedPlumed([this] { return plumed_ && plumed_->asksToStop(); });
    plumedJoinsSet_ = started.joinsSet;
}

void Surroundings::link(ExternalForce& force)
{
    externals_.push_back(&force);
    probes_.push_back(&force);
}

ForceLinks Surroundings::links() const
{
    return {externals_, setup_.walkers.get()};
}

ForceLinks Surroundings::linksToProbes() const
{
    return {probes_};
}

void Surroundings::hearPlumed()
{
    if (!plumed_) return;
    announce(plumed_->takeWarning());
    log(plumed_->takeLog());
}

void Surroundings::endPlumed(bool isComplete)
{
    if (plumed_) plumed_->finish(isComplete);
    hearPlumed();
}

void Surroundings::open(const Context& context)
{
    const RunOptions& options = setup_.options;
    if (std::exchange(isOpen_, true) || !options.writesFiles) return;
    const Selection& selection = device_.selection;
    const bool appends = plan_ && plan_->appends;
    const std::string logPath = plan_ ? (*plan_)[logRole].path : "";
    if (plan_) outputs_.emplace(setup_, *plan_);
    if (plan_ && trace_) trace_->create((*plan_)[traceRole].path);
    if (appends) log(std::string(79, '-'));
    log(fmt::format("Quadrille {}\nCommand line:\n  {}", version, options.commandLine));
    announce(options.notes);
    log(describeHosts(setup_.ranks, selection.processors, options.files.resolve(".")) + '\n' +
        selection.report);
    announce(device_.warning);
    log(describeDomains(context.domain, device_.path, selection.summary));
    log(describeParameters(setup_.parameters, appends ? logPath : ""));
    log(describeRun(setup_.input, context.pairs.plan(), device().traits()));
    log(describeAlchemy(setup_.input, setup_.firstLambdas()));
    if (plan_) log(describeEwaldSum(setup_.input, setup_.firstBox()));
    if (setup_.ladder) {
        log(setup_.ladder->describe());
        if (options.membership.number == 0) announce(setup_.ladder->warnings);
    }
    if (setup_.start)
        announce(fmt::format("Continuing from {} at step {}, {} {}.",
                             options.files[continuationRole].string(), setup_.start->state.frame.step,
                             appends ? "appending to" : "in new files such as", logPath));
    announce(setup_.choices.describe(setup_.firstStep()));
    if (plan_) announce(plan_->energyTerms.note);
    log(fmt::format("Started {} on rank 0 {}",
                    setup_.input.settings.minimises() ? nameOfMinimiser(setup_.input.settings) : "mdrun",
                    dateAndTime()));
}

void Surroundings::write(Report report, const Context& context)
{
    open(context);
    if (report.energies) setup_.options.reviewEnergies(*report.energies);
    hearPlumed();
    log(report.listNote);
    for (const std::string& note : report.biases.notes)
        log(note);
    warnOf(report.constraintWarnings);
    if (outputs_) {
        const Phase phase(device(), "output");
        outputs_->write(report);
    }
    if (trace_ && trace_->flush())
        announce(fmt::format("Note: the trace is full at step {}, and leaves out the rest of the run.",
                             report.step));
}

void Surroundings::average(const std::function<std::vector<Energies>()>& passed)
{
    if (!passed) return;
    for (Energies& energies : passed()) { // All ranks take part in the sums.
        setup_.options.reviewEnergies(energies);
        if (outputs_) outputs_->write({energies.step, {.averages = true}, std::move(energies)});
    }
}

/// Only the first rank has observers. It tells the others again only when their step has passed.
std::int64_t Surroundings::nextDue(std::int64_t step)
{
    if (!setup_.options.writesFiles) return never;
    if (!dueStep_ || *dueStep_ < step) dueStep_ = setup_.ranks.sumOf(outputs_ ? outputs_->nextDue(step) : 0);
    return *dueStep_;
}

void Surroundings::expectCheckpoint()
{
    if (plumed_) plumed_->expectCheckpoint();
}

std::string Surroundings::writeCheckpoint(Checkpoint checkpoint)
{
    if (!outputs_) return {};
    const Phase phase(device(), "checkpoint");
    // What the pair list has learnt depends on the back end, and changes no bit of a reproducible run.
    if (device().traits().reproducible) checkpoint.state.motion = {};
    setup_.choices.save(checkpoint.state.forces);
    if (plumed_) plumed_->save(checkpoint.state.forces);
    return outputs_->writeCheckpoint(std::move(checkpoint));
}

void Surroundings::log(const std::string& paragraph)
{
    if (outputs_ && !paragraph.empty())
        outputs_->log().writeParagraph(setup_.options.files.asNamed(paragraph));
}

void Surroundings::announce(const std::string& paragraph)
{
    if (outputs_ && !paragraph.empty()) setup_.tell(paragraph);
    log(paragraph);
}

void Surroundings::warnOf(std::span<const ConstraintWarning> warnings)
{
    announce(describeWarnings(warnings, setup_.input.settings));
}

void Surroundings::finish(const Timing& timing, const std::vector<std::string>& costs)
{
    if (!outputs_) return;
    outputs_->finish();
    for (const std::string& paragraph : costs)
        log(paragraph);
    setup_.tell(outputs_->log().writePerformance(timing.coreSeconds, timing.wallSeconds, timing.nsPerDay));
}

} // namespace quadrille
