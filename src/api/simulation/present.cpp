#include "api/simulation/present.h"

#include "core/pull_tables.h"
#include "core/units.h"
#include "domdec/first_rank.h"
#include "dynamics/coupling/random_stream.h"
#include "minimise/minimiser.h"

#include <deque>

namespace quadrille::api {
namespace {

/// An external force that is told of one step and time, whatever trials a minimiser counts.
class HeldInTime final : public ExternalForce {
public:
    HeldInTime(ExternalForce* force, const Frame& now) : force_(force), step_(now.step), time_(now.time) {}

    [[nodiscard]] bool isOnDevice() const override { return force_ != nullptr && force_->isOnDevice(); }
    std::optional<ExternalRequest> request(std::int64_t /*step*/, bool wantsEnergy) override
    {
        return force_->request(step_, wantsEnergy);
    }
    void compute(ExternalCall& call) override
    {
        call.step = step_;
        call.time = time_;
        force_->compute(call);
    }

private:
    ExternalForce* force_; ///< it may be null on all ranks but the first
    std::int64_t step_;
    double time_;
};

/// The input's potential as it is at this frame, without whatever only dynamics has.
RunInput minimisationOf(RunInput input, const Frame& now, const Lambdas& lambdas)
{
    input.start = now;
    RunSettings& settings = input.settings;
    settings.integrator = IntegratorKind::Bfgs;
    settings.timeAtStepZero = now.time;
    settings.continuation = false;
    settings.multipleTimeSteps = {};
    settings.driving = {};
    settings.thermostat.kind = ThermostatKind::None;
    settings.barostat.kind = BarostatKind::None;
    settings.output = {};
    settings.minimiser = {.forceTolerance = settings.minimiser.forceTolerance};
    if (std::optional<AlchemySettings>& alchemy = settings.alchemy)
        alchemy = AlchemySettings{.states = {lambdas}, .state = 0, .softCore = alchemy->softCore};
    adaptToMinimisation(input);
    return input;
}

} // namespace

RunState& Present::cached()
{
    if (state_) return *state_;
    if (DynamicsLoop* dynamics = runner_.dynamics()) return state_.emplace(dynamics->simulation().state());
    Context& context = runner_.loop().context();
    context.forces.place(context.particles);
    Frame frame{0, input_.settings.timeAt(0), input_.start.box,
                context.domain.gather(context.particles.positions)};
    frame.velocities.resize(frame.positions.size());
    return state_.emplace(RunState{std::move(frame)});
}

RunState& Present::changed()
{
    RunState& state = cached();
    evaluation_.reset();
    if (!owed_) owed_ = {.constrainsVelocities = true};
    return state;
}

void Present::constrainAgain()
{
    changed();
    owed_->constrainsPositions = true;
}

void Present::setPositions(std::vector<Vec3> positions)
{
    constrainAgain();
    hasNewPositions_ = true;
    state_->frame.positions = std::move(positions);
    state_->forces.erase(pullAnchorsName); // the groups' centres are to be found afresh
}

void Present::setVelocities(std::vector<Vec3> velocities)
{
    changed().frame.velocities = std::move(velocities);
}

void Present::setCell(const Box& cell)
{
    constrainAgain();
    if (!hasNewPositions_ && ranks_.isFirst() && !input_.topology.periodicMolecules)
        joinMolecules(state_->frame);
    state_->frame.box = cell;
}

void Present::joinMolecules(Frame& frame)
{
    if (molecules_.empty()) molecules_ = walkMolecules(input_.topology);
    std::vector<Vec3>& x = frame.positions;
    for (const auto [atom, parent] : molecules_)
        x[atom] = x[parent] + frame.box.minimumImage(x[atom] - x[parent]);
}

void Present::drawVelocities(double temperature, std::int64_t seed, const Lambdas& lambdas)
{
    constexpr int subject = -2; // the thermostat's and the barostat's are higher
    const Topology& topology = input_.topology;
    RunState& state = changed();
    for (int atom = 0; Vec3 & velocity : state.frame.velocities) {
        RandomStream random(seed, atom, subject);
        const double mass = between(topology.endsOf(topology.atoms[atom++]).mass, lambdas[LambdaKind::Mass]);
        const double spread = mass > 0 ? std::sqrt(boltzmann * temperature / mass) : 0;
        velocity = spread * Vec3{random.normal(), random.normal(), random.normal()};
    }
    state.coupling.isOnStep = input_.settings.integrator == IntegratorKind::VelocityVerlet;
    owed_->removesComMotion = true;
    handOver();
    Simulation& simulation = runner_.dynamics()->simulation();
    if (temperature > simulation.plan().temperature) simulation.expectHeat(temperature);
}

void Present::handOver()
{
    if (!owed_) return;
    RunState& state = state_.value();
    if (DynamicsLoop* dynamics = runner_.dynamics()) {
        owed_->isOnStep = state.coupling.isOnStep;
        dynamics->simulation().replace(state, *owed_);
    } else {
        input_.start.box = state.frame.box;
        input_.start.positions = state.frame.positions;
        input_.settings.continuation = false;
        probe_.reset();
        runner_.setup().tunePme(runner_.surroundings().device().traits());
        runner_.remake();
    }
    owed_.reset();
    state_.reset();
    evaluation_.reset();
}

void Present::forget()
{
    hasNewPositions_ = false;
    state_.reset();
    evaluation_.reset();
}

const Evaluation& Present::evaluate()
try {
    evaluation_.reset();
    Surroundings& surroundings = runner_.surroundings();
    if (!probe_)
        probe_.emplace(surroundings.device(), input_, runner_.setup().options.decomposition, allForces(),
                       surroundings.linksToProbes());
    return evaluation_.emplace(quadrille::evaluate(*probe_, cached()));
} catch (...) {
    probe_.reset(); // It may have stopped half way.
    throw;
}

const Evaluation& Present::evaluation() const
{
    if (!evaluation_) throw InputError("simulation has not been evaluated since it last changed.");
    return *evaluation_;
}

double Present::minimise(double tolerance, std::int64_t stepCount, const Lambdas& lambdas,
                         const std::function<bool()>& isInterrupted)
{
    const Frame& now = cached().frame;
    RunInput input = fromFirst(
        ranks_, [&] { return minimisationOf(input_, now, lambdas); },
        [](const RunInput& whole) { return outlineOf(whole); });
    input.settings.stepCount = stepCount;
    if (tolerance > 0) input.settings.minimiser.forceTolerance = tolerance;

    ForceLinks links = runner_.surroundings().linksToProbes();
    std::deque<HeldInTime> held;
    for (ExternalForce*& force : links.externals)
        force = &held.emplace_back(force, now);
    Context context(runner_.surroundings().device(), input, runner_.setup().options.decomposition,
                    allForces(), links);
    Minimiser minimiser(context);
    Descent descent = minimiser.descend(/*mustEnd=*/false);
    while (descent.convergence == Convergence::NotYet)
        descent = minimiser.descend(isInterrupted());
    setPositions(std::move(descent.report.frame.value().positions));
    handOver();
    hasNewPositions_ = false;
    return descent.greatestForce;
}

} // namespace quadrille::api
