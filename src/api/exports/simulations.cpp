#include "api/exports/handles.h"
#include "api/stepper.h"

using namespace quadrille;
using namespace quadrille::api;

struct qdr_simulation : Stepper, Lineage {
    using Stepper::Stepper;
};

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

int qdr_simulation_advance(qdr_simulation* simulation, int64_t step_count)
{
    return use("simulation", simulation, [&] { simulation->advance(step_count); });
}

int qdr_simulation_get_int(const qdr_simulation* simulation, int fact, int64_t* value)
{
    return guarded([&] { required("value", value) = readable("simulation", simulation).fact(fact); });
}

int qdr_simulation_get_energy(const qdr_simulation* simulation, int index, const char** name, double* value)
{
    return guarded([&] {
        const EnergyTerm& term = readable("simulation", simulation).energy(index);
        required("name", name) = term.name.c_str();
        required("value", value) = term.value;
    });
}

int qdr_simulation_get_array(qdr_simulation* simulation, int array, int64_t size, double* values)
{
    return use("simulation", simulation, [&] { copyOut(simulation->numbersOf(array), size, values); });
}

void qdr_simulation_destroy(qdr_simulation* simulation)
{
    destroy(simulation);
}
