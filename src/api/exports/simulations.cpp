#include "api/exports/handles.h"
#include "api/simulation/stepper_set.h"

using namespace quadrille;
using namespace quadrille::api;

struct qdr_simulation : Stepper, Lineage {
    qdr_simulation(const System& system, const Options& options, const Communicator& ranks,
                   const std::shared_ptr<StepperSet>& set = nullptr, int number = 0)
        : Stepper(system, options, ranks, set, number)
    {
        if (hasFiles()) keepFromChildren("writes files");
        if (set) keepFromChildren("is one of a set");
    }
};

namespace {

void copyTermOut(const EnergyTerm& term, const char** name, double* value)
{
    required("name", name) = term.name.c_str();
    required("value", value) = term.value;
}

template <typename T>
std::span<T> membersOf(const char* name, T* array, int count)
{
    if (count < 1) throw InputError("count is {}, but a set needs a simulation.", count);
    return required(name, array, count);
}

} // namespace

int qdr_simulation_create(const qdr_system* system, const qdr_options* options, qdr_simulation** simulation)
{
    return create(system, options, "simulation", simulation);
}

int qdr_simulation_add_force(qdr_simulation* simulation, const char* name, int atom_count, const int* numbers,
                             int has_virial, qdr_force_callback callback, void* data)
{
    return use("simulation", simulation, [&] {
        simulation->addForce({name, atom_count, numbers, has_virial, callback, data});
    });
}

int qdr_simulation_add_force_cuda(qdr_simulation* simulation, const char* name, int atom_count,
                                  const int* numbers, int has_virial, qdr_force_callback_cuda callback,
                                  void* data)
{
    return use("simulation", simulation, [&] {
        simulation->addForce({name, atom_count, numbers, has_virial, callback, data});
    });
}

int qdr_simulation_add_reporter(qdr_simulation* simulation, int64_t interval, int64_t offset,
                                qdr_report_callback callback, void* data)
{
    return use("simulation", simulation, [&] { simulation->addReporter(interval, offset, callback, data); });
}

int qdr_simulation_set_poll(qdr_simulation* simulation, qdr_poll_callback callback, void* data)
{
    return use("simulation", simulation, [&] { simulation->setPoll(callback, data); });
}

int qdr_simulation_advance(qdr_simulation* simulation, int64_t step_count)
{
    return use("simulation", simulation, [&] { simulation->advance(step_count); });
}

int qdr_simulation_checkpoint(qdr_simulation* simulation)
{
    return use("simulation", simulation, [&] { simulation->writeCheckpoint(); });
}

int qdr_simulation_minimise(qdr_simulation* simulation, double tolerance, int64_t step_count,
                            double* greatest_force)
{
    return use("simulation", simulation, [&] {
        const double force = simulation->minimise(tolerance, step_count);
        if (greatest_force != nullptr) *greatest_force = force;
    });
}

int qdr_simulation_get_real(const qdr_simulation* simulation, int fact, double* value)
{
    return guarded([&] { required("value", value) = readable("simulation", simulation).realFact(fact); });
}

int qdr_simulation_get_int(const qdr_simulation* simulation, int fact, int64_t* value)
{
    // Only AWH's state may have to be read from the device.
    return guardedOnDevice(fact == QDR_SIMULATION_LAMBDA_STATE && isOnCuda(simulation),
                           [&] { required("value", value) = readable("simulation", simulation).fact(fact); });
}

int qdr_simulation_get_energy(const qdr_simulation* simulation, int index, const char** name, double* value)
{
    return guarded([&] { copyTermOut(readable("simulation", simulation).energy(index), name, value); });
}

int qdr_simulation_get_array(qdr_simulation* simulation, int array, int64_t size, double* values)
{
    return use("simulation", simulation, [&] { copyOut(simulation->numbersOf(array), size, values); });
}

int qdr_simulation_set_array(qdr_simulation* simulation, int array, int64_t size, const double* values)
{
    return use("simulation", simulation, [&] { simulation->setNumbers(array, size, values); });
}

int qdr_simulation_set_lambda_state(qdr_simulation* simulation, int state)
{
    return use("simulation", simulation, [&] { simulation->setLambdaState(state); });
}

int qdr_simulation_draw_velocities(qdr_simulation* simulation, double temperature, int64_t seed)
{
    return use("simulation", simulation, [&] { simulation->drawVelocities(temperature, seed); });
}

int qdr_simulation_evaluate(qdr_simulation* simulation, int* term_count)
{
    return use("simulation", simulation, [&] {
        const int count = simulation->evaluate();
        if (term_count != nullptr) *term_count = count;
    });
}

int qdr_simulation_get_term(const qdr_simulation* simulation, int index, const char** name, double* value)
{
    return guarded([&] { copyTermOut(readable("simulation", simulation).term(index), name, value); });
}

void qdr_simulation_destroy(qdr_simulation* simulation)
{
    destroy(simulation);
}

int qdr_simulations_create(int count, const qdr_system* const* systems, const char* const* folders,
                           const qdr_options* options, qdr_simulation** simulations)
{
    const Options defaults;
    const Options& common = options != nullptr ? *options : defaults;
    return guardedOnDevice(common.mayUseGpu(), [&] {
        const std::span places = membersOf("simulations", simulations, count);
        std::ranges::fill(places, nullptr);
        std::vector<const System*> inputs;
        std::vector<std::string> names;
        for (const qdr_system* system : membersOf("systems", systems, count)) {
            if (folders != nullptr) names.emplace_back(&required("One of folders", folders[inputs.size()]));
            inputs.push_back(&required("One of systems", system));
        }
        const auto set = std::make_shared<StepperSet>(inputs, std::move(names), common);
        std::vector<std::unique_ptr<qdr_simulation>> made(count);
        set->forEach([&](int number) {
            made[number] =
                std::make_unique<qdr_simulation>(*inputs[number], common, Communicator(), set, number);
        });
        std::ranges::transform(made, places.begin(), [](auto& simulation) { return simulation.release(); });
    });
}

int qdr_simulations_advance(int count, qdr_simulation* const* simulations, int64_t step_count)
{
    std::vector<Stepper*> members;
    const int status = guarded([&] {
        for (qdr_simulation* simulation : membersOf("simulations", simulations, count)) {
            readable("One of simulations", simulation);
            members.push_back(simulation);
        }
    });
    if (status != QDR_OK) return status;
    return guardedOnDevice(isOnCuda(members.front()), [&] { StepperSet::advance(members, step_count); });
}
