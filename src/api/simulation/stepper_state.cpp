// What the caller reads of a simulation, and sets, between two steps.
#include "api/simulation/stepper.h"
#include "core/awh_history.h"
#include "core/slab_cell.h"
#include "domdec/first_rank.h"

namespace quadrille::api {
namespace {

/// No energy follows the last kind.
constexpr size_t publicLambdaCount = lambdaKinds.size() - 1;

std::vector<double> publicPartOf(const Lambdas& lambdas)
{
    return {lambdas.values.begin(), lambdas.values.begin() + publicLambdaCount};
}

void requireLength(const char* name, size_t size, size_t expected, bool takesOne = false)
{
    if (size != expected && !(takesOne && size == 1))
        throw InputError("{} has {} numbers, but needs {}{}.", name, size,
                         takesOne && expected > 1 ? "1 or " : "", expected);
}

void requireWithin(const char* name, std::span<const double> values, double least, double most)
{
    for (size_t n = 0; n < values.size(); ++n)
        if (!(least <= values[n] && values[n] <= most))
            throw InputError("{}{} is {}, but must be from {:g} to {:g}.", name,
                             values.size() > 1 ? fmt::format("[{}]", n) : "", values[n], least, most);
}

std::vector<Vec3> vectorsIn(const char* name, std::span<const double> values, size_t count)
{
    constexpr double largest = 1e5; // Out there, floats are nearly as far apart as atoms are.
    requireLength(name, values.size(), 3 * count);
    requireWithin(name, values, -largest, largest);
    std::vector<Vec3> vectors(count);
    for (size_t n = 0; n < count; ++n)
        vectors[n] = {values[3 * n], values[3 * n + 1], values[3 * n + 2]};
    return vectors;
}

const EnergyTerm& termAt(const std::vector<EnergyTerm>& terms, int index)
{
    if (index < 0 || index >= std::ssize(terms))
        throw InputError("index is {}, but there are {} terms.", index, terms.size());
    return terms[index];
}

const AlchemySettings& alchemyOf(const RunSettings& settings)
{
    if (!settings.alchemy) throw InputError("The .tpr has free-energy = no, and so has no lambda.");
    return *settings.alchemy;
}

constexpr double hottest = 1e6; // K

} // namespace

void Stepper::requireAtoms() const
{
    requireIntact();
    if (options_.isRerun()) throw UnsupportedError("A rerun has no state but its energies.");
}

void Stepper::requireDynamics(const char* what) const
{
    if (dynamics_ == nullptr)
        throw InputError("A {} has no {}.", options_.isRerun() ? "rerun" : "minimisation", what);
}

void Stepper::requireSettable() const
{
    requireAtoms();
    if (dynamics_ == nullptr && hasBegun_)
        throw InputError("A minimisation can be changed only before its first step.");
}

/// AWH draws it.
std::optional<int> Stepper::jumpedState() const
{
    return settings().lambdasJump() ? loadLambdaState(dynamics_->context().forces.save()) : std::nullopt;
}

Lambdas Stepper::lambdas() const
{
    return settings().lambdasAt(nextStep(), jumpedState());
}

std::int64_t Stepper::fact(int which) const
{
    requireIdle();
    const std::optional<AlchemySettings>& alchemy = settings().alchemy;
    switch (which) {
    case QDR_SIMULATION_ATOM_COUNT: return runner_->setup().input.topology.atomCount();
    case QDR_SIMULATION_STEP: return nextStep();
    case QDR_SIMULATION_FINISHED: return !isBroken_ && endCause_ == "" ? 1 : 0;
    case QDR_SIMULATION_ENERGY_STEP: return energyStep_;
    case QDR_SIMULATION_ENERGY_COUNT: return std::ssize(energies_);
    case QDR_SIMULATION_STOPPED: return isStopped_ ? 1 : 0;
    case QDR_SIMULATION_LAST_STEP:
        return settings().stepCount < 0 || options_.isRerun() ? -1 : settings().lastStep();
    case QDR_SIMULATION_TEMPERATURE_COUNT: return std::ssize(settings().thermostat.groups);
    case QDR_SIMULATION_LAMBDA_STATE_COUNT: return alchemy ? std::ssize(alchemy->states) : 0;
    case QDR_SIMULATION_LAMBDA_STATE:
        requireIntact();
        if (alchemy && alchemy->chosen) return runner_->setup().choices.state;
        return !alchemy || alchemy->perStep != 0 ? -1 : jumpedState().value_or(alchemy->state);
    default: throw InputError("fact is {}, which is no qdr_simulation_fact of this release.", which);
    }
}

double Stepper::realFact(int which) const
{
    requireIdle();
    switch (which) {
    case QDR_SIMULATION_TIME: return dynamics_ != nullptr ? settings().timeAt(nextStep()) : 0;
    case QDR_SIMULATION_TIME_STEP: return dynamics_ != nullptr ? settings().timeStep : 0;
    default: throw InputError("fact is {}, which is no real qdr_simulation_fact of this release.", which);
    }
}

const EnergyTerm& Stepper::energy(int index) const
{
    requireIdle();
    return termAt(energies_, index);
}

const EnergyTerm& Stepper::term(int index) const
{
    requireIdle();
    std::ignore = present_->evaluation();
    return termAt(terms_, index);
}

int Stepper::evaluate()
{
    requireAtoms();
    if (endCause_ && options_.plumed) throw InputError("The run has ended, and with it PLUMED's bias.");
    const Hold hold(*this);
    linkNewForces();
    terms_ = termsOf(present_->evaluate().energies);
    return static_cast<int>(terms_.size());
}

std::vector<double> Stepper::numbersOf(int array)
{
    requireAtoms();
    const auto onAllRanks = [&](const std::vector<Vec3>& vectors) {
        return api::numbersOf({.positions = fromFirst(ranks_, [&] { return vectors; })}, QDR_ARRAY_POSITIONS);
    };
    const auto evaluated = [&] { return present_->evaluation().energies.alchemy.value_or(LambdaEnergies()); };
    std::vector<double> temperatures;
    switch (array) {
    case QDR_ARRAY_POSITIONS: return onAllRanks(present_->state().frame.positions);
    case QDR_ARRAY_VELOCITIES: return onAllRanks(present_->state().frame.velocities);
    case QDR_ARRAY_FORCES: return onAllRanks(present_->evaluation().forces);
    case QDR_ARRAY_DHDL: return publicPartOf(evaluated().derivatives);
    case QDR_ARRAY_DIFFERENCES: return evaluated().differences;
    case QDR_ARRAY_LAMBDAS: return publicPartOf(lambdas());
    case QDR_ARRAY_TEMPERATURES:
        for (const TemperatureGroup& group : settings().thermostat.groups)
            temperatures.push_back(group.temperatureAt(realFact(QDR_SIMULATION_TIME)));
        return temperatures;
    default: return api::numbersOf({.box = boxOfCell(present_->state().frame.box, settings())}, array);
    }
}

void Stepper::setNumbers(int array, std::int64_t size, const double* values)
{
    requireSettable();
    std::span<const double> given;
    failTogether(ranks_, [&] {
        if (size < 1) throw InputError("size is {}.", size);
        given = required("values", values, size);
    });
    // After this, whatever one rank refuses, all do.
    if (!ranks_.isAlone()) requireSame(ranks_, fingerprintOf(given, array), "Each of array and values");
    const RunInput& input = runner_->setup().input;
    const auto atoms = [&](const char* name) {
        std::vector<Vec3> vectors = vectorsIn(name, given, input.topology.atomCount());
        return ranks_.isFirst() ? std::move(vectors) : std::vector<Vec3>();
    };
    switch (array) {
    case QDR_ARRAY_POSITIONS: return present_->setPositions(atoms("positions"));
    case QDR_ARRAY_VELOCITIES:
        requireDynamics("velocities");
        return present_->setVelocities(atoms("velocities"));
    case QDR_ARRAY_TEMPERATURES: return setTemperatures(given);
    case QDR_ARRAY_LAMBDAS: return setLambdas(given);
    case QDR_ARRAY_BOX: break;
    default: throw InputError("array is {}, which is no qdr_array that can be set.", array);
    }
    if (input.settings.driving.deforms())
        throw UnsupportedError("The .tpr has deform, which drives the box.");
    const std::vector<Vec3> rows = vectorsIn("box", given, 3);
    const Box cell = cellOfBox({rows[0], rows[1], rows[2]}, input);
    cell.check(input.settings.nonbonded.cutoff());
    present_->setCell(cell);
}

void Stepper::drawVelocities(double temperature, std::int64_t seed)
{
    requireIntact();
    requireDynamics("velocities");
    requireSame(ranks_, fingerprintOf<double>({&temperature, 1}), "temperature");
    requireWithin("temperature", {&temperature, 1}, 0, hottest);
    present_->drawVelocities(temperature, seed, lambdas());
}

void Stepper::setTemperatures(std::span<const double> given)
{
    requireDynamics("temperature");
    const ThermostatSettings& thermostat = settings().thermostat;
    if (thermostat.kind == ThermostatKind::None && settings().integrator != IntegratorKind::Stochastic)
        throw InputError("The .tpr has no thermostat to take a temperature. Draw velocities instead.");
    const char* obstacle = settings().awh                   ? "AWH"
                           : options_.plumed                ? "PLUMED"
                           : options_.exchange.interval > 0 ? "replica exchange"
                                                            : nullptr;
    if (obstacle != nullptr)
        throw UnsupportedError("The temperature can't be set: {} relies on it.", obstacle);
    requireLength("temperature", given.size(), thermostat.groups.size(), /*takesOne=*/true);
    // At zero, Nose-Hoover would have no mass.
    requireWithin("temperature", given, thermostat.kind == ThermostatKind::NoseHoover ? 1e-3 : 0, hottest);

    present_->forgetEvaluation();
    std::vector<double>& temperatures = runner_->setup().choices.temperatures = {given.begin(), given.end()};
    temperatures.resize(thermostat.groups.size(), given[0]);
    runner_->setup().choices.applyTo(settings());
    dynamics_->simulation().followTemperatures();
    noteChoices();
}

void Stepper::setLambdaState(int state)
{
    requireSettable();
    requireSame(ranks_, fingerprintOf<int>({&state, 1}), "state");
    const std::vector<Lambdas>& states = alchemyOf(settings()).states;
    if (state < 0 || state >= std::ssize(states))
        throw InputError("state is {}, but the .tpr has {} lambda states.", state, states.size());
    chooseLambdas(states[state], state);
}

void Stepper::setLambdas(std::span<const double> given)
{
    std::ignore = alchemyOf(settings());
    requireLength("lambda", given.size(), publicLambdaCount, /*takesOne=*/true);
    requireWithin("lambda", given, 0, 1);
    Lambdas lambdas;
    lambdas.values.fill(given[0]);
    std::ranges::copy(given, lambdas.values.begin());
    chooseLambdas(lambdas, -1);
}

void Stepper::chooseLambdas(const Lambdas& lambdas, int state)
{
    if (settings().lambdasJump() || options_.exchange.interval > 0)
        throw UnsupportedError("Lambda can't be set: {}.",
                               settings().lambdasJump() ? "AWH draws it" : "replica exchange relies on it");
    RunSetup& setup = runner_->setup();
    AlchemySettings& alchemy = settings().alchemy.value();
    const bool isUniform = std::ranges::min(lambdas.values) == std::ranges::max(lambdas.values);
    const bool fitsInput = state >= 0 || isUniform;
    const double start = state < 0 ? lambdas.values[0] : -1;
    present_->forgetEvaluation();
    if (dynamics_ == nullptr) {
        if (!fitsInput)
            throw UnsupportedError("A minimisation takes a lambda state, or one value for all lambdas.");
        alchemy.state = state;
        alchemy.start = start;
        present_->forgetForces();
        return runner_->remake();
    }

    const bool changesBonded = lambdas[LambdaKind::Bonded] != this->lambdas()[LambdaKind::Bonded];
    if (!alchemy.chosen) {
        // The forces and the integrator are made once more, this time for lambdas that move.
        const RunState now = dynamics_->simulation().state();
        present_->forgetForces();
        isBroken_ = true;
        try {
            alchemy.chosen = this->lambdas();
            runner_->remake(now);
        } catch (const UnsupportedError&) {
            alchemy.chosen.reset();
            runner_->remake(now);
            isBroken_ = false;
            throw;
        }
        isBroken_ = false;
    }
    setup.choices.lambdas = lambdas;
    setup.choices.state = state;
    if (!hasBegun_ && !setup.start && fitsInput) {
        setup.choices.firstState = state;
        setup.choices.firstLambda = start;
    }
    setup.choices.applyTo(settings());
    const InteractionList* constraints = setup.input.topology.find(Interaction::Constraint);
    if (changesBonded && constraints != nullptr && !constraints->parameterSetsB.empty())
        present_->constrainAgain();
    noteChoices();
}

/// The head of the log has those that came before it.
void Stepper::noteChoices()
{
    runner_->surroundings().log(runner_->setup().choices.describe(nextStep()));
}

} // namespace quadrille::api
