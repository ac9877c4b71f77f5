// The functions of quadrille.h.
#include "api/boundary.h"
#include "api/calculator.h"
#include "api/failure.h"
#include "api/stepper.h"
#include "hardware/inventory.h"

#include <quadrille/quadrille.h>

#include <bit>

using namespace quadrille;
using namespace quadrille::api;

struct qdr_options : Options {};

struct qdr_system : System {
    using System::System;
};

struct qdr_calculator : Calculator {
    using Calculator::Calculator;
};

struct qdr_simulation : Stepper {
    using Stepper::Stepper;
};

struct qdr_devices {
    struct Entry {
        int id;
        Backend backend;
        bool isUsable;
        std::string name, status, reason;
    };

    [[nodiscard]] const Entry& at(int index) const
    {
        if (index < 0 || index >= std::ssize(entries))
            throw InputError("index is {}, but there are {} devices.", index, entries.size());
        return entries[index];
    }

    std::vector<Entry> entries;
};

namespace {

/// Leaves null where a new handle is to go, until there is one.
template <typename Handle>
Handle*& emptied(const char* name, Handle** place)
{
    return required(name, place) = nullptr;
}

template <typename Handle>
bool isOnCuda(const Handle* handle)
{
    return handle != nullptr && handle->device().traits().backend == Backend::Cuda;
}

/// For a calculator or a simulation.
template <typename Handle>
int create(const qdr_system* system, const qdr_options* given, const char* name, Handle** place)
{
    const Options defaults;
    const Options& options = given != nullptr ? *given : defaults;
    return guardedOnDevice(options.mayUseGpu(), [&] {
        if (place != nullptr) *place = nullptr;
        const Communicator ranks = options.ranks();
        failTogether(ranks, [&] {
            required("system", system);
            required(name, place);
        });
        *place = new Handle(*system, options, ranks);
    });
}

template <typename Handle, typename Work>
int use(const char* name, Handle* handle, const Work& work)
{
    const auto checkedWork = [&] {
        const Device& device = required(name, handle).device();
        if (device.traits().backend == Backend::Host) requireTeam(hostThreadCount(device));
        work();
    };
    return guardedOnDevice(isOnCuda(handle), std::cref(checkedWork));
}

template <typename Handle>
void destroy(Handle* handle)
{
    guardedOnDevice(isOnCuda(handle), [&] { delete handle; });
}

int compute(qdr_calculator* calculator, Call call, double* energy)
{
    call.wantsEnergies = energy != nullptr;
    return use("calculator", calculator, [&] {
        calculator->compute(call);
        if (energy != nullptr) *energy = calculator->energy(QDR_ENERGY_TOTAL);
    });
}

void copyOut(const std::vector<double>& numbers, int64_t size, double* values)
{
    if (size != std::ssize(numbers))
        throw InputError("size is {}, but the array has {} numbers.", size, numbers.size());
    std::ranges::copy(numbers, required("values", values, numbers.size()).begin());
}

} // namespace

const char* qdr_last_error()
{
    return lastError();
}

const char* qdr_version()
{
    return QUADRILLE_VERSION;
}

int qdr_options_create(qdr_options** options)
{
    return guarded([&] {
        qdr_options*& made = emptied("options", options);
        made = new qdr_options;
    });
}

int qdr_options_set_int(qdr_options* options, int option, int value)
{
    return guarded([&] { required("options", options).setInteger(option, value); });
}

int qdr_options_set_real(qdr_options* options, int option, double value)
{
    return guarded([&] { required("options", options).setReal(option, value); });
}

void qdr_options_destroy(qdr_options* options)
{
    delete options;
}

int qdr_system_create(int atom_count, qdr_system** system)
{
    return guarded([&] {
        qdr_system*& made = emptied("system", system);
        made = new qdr_system(atom_count);
    });
}

int qdr_system_set_charges(qdr_system* system, int atom_count, const double* charges)
{
    return guarded([&] { required("system", system).setCharges(atom_count, charges); });
}

int qdr_system_set_lj(qdr_system* system, int atom_count, const double* sigmas, const double* epsilons,
                      int combination_rule)
{
    return guarded([&] { required("system", system).setLj(atom_count, sigmas, epsilons, combination_rule); });
}

int qdr_system_set_lj_table(qdr_system* system, int atom_count, const int* types, int type_count,
                            const double* c6, const double* c12)
{
    return guarded([&] { required("system", system).setLjTable(atom_count, types, type_count, c6, c12); });
}

int qdr_system_set_exclusions(qdr_system* system, int pair_count, const int* exclusions)
{
    return guarded([&] { required("system", system).setExclusions(pair_count, exclusions); });
}

int qdr_system_read_tpr(const char* path, qdr_system** system)
{
    return guarded([&] {
        qdr_system*& made = emptied("system", system);
        made = new qdr_system(std::filesystem::path(&required("path", path)));
    });
}

int qdr_system_get_atom_count(const qdr_system* system, int* atom_count)
{
    return guarded([&] {
        required("atom_count", atom_count) = required("system", system).input().topology.atomCount();
    });
}

int qdr_system_get_array(const qdr_system* system, int array, int64_t size, double* values)
{
    return guarded([&] { copyOut(required("system", system).numbersOf(array), size, values); });
}

void qdr_system_destroy(qdr_system* system)
{
    delete system;
}

int qdr_calculator_create(const qdr_system* system, const qdr_options* options, qdr_calculator** calculator)
{
    return create(system, options, "calculator", calculator);
}

int qdr_calculator_set_charges(qdr_calculator* calculator, int atom_count, const double* charges)
{
    return guarded([&] { required("calculator", calculator).setCharges(atom_count, charges); });
}

int qdr_compute_f32(qdr_calculator* calculator, int atom_count, const int* numbers, const float* positions,
                    const double* box, float* forces, double* energy)
{
    return compute(calculator, {atom_count, numbers, positions, box, forces}, energy);
}

int qdr_compute_f64(qdr_calculator* calculator, int atom_count, const int* numbers, const double* positions,
                    const double* box, double* forces, double* energy)
{
    return compute(calculator, {atom_count, numbers, positions, box, forces, /*isDouble=*/true}, energy);
}

int qdr_compute_cuda_f32(qdr_calculator* calculator, int atom_count, const int* numbers,
                         const float* positions, const double* box, float* forces, double* energy,
                         void* stream)
{
    return compute(
        calculator,
        {atom_count, numbers, positions, box, forces, /*isDouble=*/false, /*isOnCuda=*/true, stream}, energy);
}

int qdr_compute_cuda_f64(qdr_calculator* calculator, int atom_count, const int* numbers,
                         const double* positions, const double* box, double* forces, double* energy,
                         void* stream)
{
    return compute(
        calculator,
        {atom_count, numbers, positions, box, forces, /*isDouble=*/true, /*isOnCuda=*/true, stream}, energy);
}

int qdr_calculator_get_energy(const qdr_calculator* calculator, int term, double* energy)
{
    return guarded([&] { required("energy", energy) = required("calculator", calculator).energy(term); });
}

int qdr_calculator_get_virial(const qdr_calculator* calculator, double* virial)
{
    return guarded([&] {
        const Tensor& tensor = required("calculator", calculator).virial();
        std::ranges::copy(std::bit_cast<std::array<double, 9>>(tensor),
                          required("virial", virial, 9).begin());
    });
}

int qdr_calculator_get_int(const qdr_calculator* calculator, int fact, int64_t* value)
{
    return guarded([&] { required("value", value) = required("calculator", calculator).fact(fact); });
}

void qdr_calculator_destroy(qdr_calculator* calculator)
{
    destroy(calculator);
}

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
    return guarded([&] { required("value", value) = required("simulation", simulation).fact(fact); });
}

int qdr_simulation_get_energy(const qdr_simulation* simulation, int index, const char** name, double* value)
{
    return guarded([&] {
        const EnergyTerm& term = required("simulation", simulation).energy(index);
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

int qdr_devices_create(qdr_devices** devices, int* count)
{
    return guardedOnDevice(/*mayUseCuda=*/true, [&] {
        qdr_devices*& made = emptied("devices", devices);
        required("count", count) = 0;
        const Inventory inventory = takeInventory(callersEnvironment());
        qdr_devices list{
            {{-1, Backend::Host, true, inventory.cpu.model, std::string(nameOf(GpuStatus::Compatible))}}};
        for (const auto& [id, gpu, verdict] : inventory.gpus)
            list.entries.push_back({id, gpu.backend, verdict.usable(), gpu.name,
                                    std::string(nameOf(verdict.status)),
                                    verdict.reason + (verdict.remedy.empty() ? "" : " ") + verdict.remedy});
        made = new qdr_devices(std::move(list));
        *count = static_cast<int>(made->entries.size());
    });
}

int qdr_devices_get_int(const qdr_devices* devices, int index, int fact, int64_t* value)
{
    return guarded([&] {
        const qdr_devices::Entry& device = required("devices", devices).at(index);
        int64_t& answer = required("value", value);
        switch (fact) {
        case QDR_DEVICE_ID: answer = device.id; break;
        case QDR_DEVICE_BACKEND: answer = publicBackend(device.backend); break;
        case QDR_DEVICE_USABLE: answer = device.isUsable ? 1 : 0; break;
        default: throw InputError("fact is {}, which is no qdr_device_fact that is a number.", fact);
        }
    });
}

int qdr_devices_get_text(const qdr_devices* devices, int index, int fact, const char** text)
{
    return guarded([&] {
        const qdr_devices::Entry& device = required("devices", devices).at(index);
        const char*& answer = required("text", text);
        switch (fact) {
        case QDR_DEVICE_NAME: answer = device.name.c_str(); break;
        case QDR_DEVICE_STATUS: answer = device.status.c_str(); break;
        case QDR_DEVICE_REASON: answer = device.reason.c_str(); break;
        default: throw InputError("fact is {}, which is no qdr_device_fact that is a text.", fact);
        }
    });
}

void qdr_devices_destroy(qdr_devices* devices)
{
    delete devices;
}
