#include "api/calculator/repeating_calculator.h"
#include "api/exports/handles.h"

#include <bit>

using namespace quadrille;
using namespace quadrille::api;

struct qdr_calculator : RepeatingCalculator, Lineage {
    using RepeatingCalculator::RepeatingCalculator;
    static constexpr bool delaysForks = true;
};

namespace {

int compute(qdr_calculator* calculator, Call call, double* energy)
{
    call.wantsEnergies = energy != nullptr;
    return use("calculator", calculator, [&] {
        calculator->compute(call);
        if (energy != nullptr) *energy = calculator->energy(QDR_ENERGY_TOTAL);
    });
}

} // namespace

int qdr_calculator_create(const qdr_system* system, const qdr_options* options, qdr_calculator** calculator)
{
    return create(system, options, "calculator", calculator);
}

int qdr_calculator_set_charges(qdr_calculator* calculator, int atom_count, const double* charges)
{
    return use("calculator", calculator, [&] { calculator->setCharges(atom_count, charges); });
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

int qdr_evaluate(qdr_calculator* calculator, int flags, int atom_count, const int* numbers,
                 const void* positions, const void* charges, const double* box, void* forces,
                 void* potentials, double* totals, void* stream)
{
    const auto has = [&](int flag) { return (flags & flag) != 0; };
    return use("calculator", calculator, [&] {
        if (has(~(QDR_CALL_F64 | QDR_CALL_CUDA | QDR_CALL_NO_WAIT | QDR_CALL_TERMS)))
            throw InputError("flags is {}, which has a bit that is no qdr_call_flag of this release.", flags);
        calculator->compute({atom_count, numbers, positions, box, forces, has(QDR_CALL_F64),
                             has(QDR_CALL_CUDA), stream, has(QDR_CALL_TERMS), charges, potentials, totals,
                             !has(QDR_CALL_NO_WAIT)});
    });
}

int qdr_calculator_check(qdr_calculator* calculator)
{
    return use("calculator", calculator, [&] { calculator->check(); });
}

int qdr_calculator_get_energy(const qdr_calculator* calculator, int term, double* energy)
{
    return guarded([&] { required("energy", energy) = required("calculator", calculator).energy(term); });
}

int qdr_calculator_get_virial(const qdr_calculator* calculator, double* virial)
{
    return guarded([&] {
        const Tensor tensor = required("calculator", calculator).virial();
        std::ranges::copy(std::bit_cast<std::array<double, 9>>(tensor),
                          required("virial", virial, 9).begin());
    });
}

int qdr_calculator_get_mesh(const qdr_calculator* calculator, double* mesh)
{
    return guarded([&] {
        const MeshPlan::Numbers numbers = required("calculator", calculator).mesh();
        std::ranges::copy(numbers, required("mesh", mesh, numbers.size()).begin());
    });
}

int qdr_calculator_fix_mesh(qdr_calculator* calculator, const double* mesh)
{
    return use("calculator", calculator, [&] { calculator->fixMesh(mesh); });
}

int qdr_calculator_release_mesh(qdr_calculator* calculator)
{
    return use("calculator", calculator, [&] { calculator->releaseMesh(); });
}

int qdr_calculator_get_int(const qdr_calculator* calculator, int fact, int64_t* value)
{
    return guarded([&] { required("value", value) = required("calculator", calculator).fact(fact); });
}

void qdr_calculator_destroy(qdr_calculator* calculator)
{
    destroy(calculator);
}
