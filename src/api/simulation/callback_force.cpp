#include "api/simulation/callback_force.h"

#include "api/failure.h"
#include "gpu_utils/cuda_caller.h"

#include <numeric>

namespace quadrille::api {
namespace {

static_assert(sizeof(Vec3) == 3 * sizeof(double) && sizeof(Tensor) == 9 * sizeof(double),
              "Callbacks get these as arrays of doubles.");

std::vector<int> atomsOf(const ForceArguments& given, int systemSize)
{
    if (given.atomCount < 1 || given.atomCount > systemSize)
        throw InputError("{} is {}, but must be from 1 to {}.",
                         given.numbers == nullptr ? "atom_count" : "The length of numbers", given.atomCount,
                         systemSize);
    std::vector<int> atoms(given.atomCount);
    if (given.numbers == nullptr)
        std::iota(atoms.begin(), atoms.end(), 0);
    else
        std::copy_n(given.numbers, atoms.size(), atoms.begin());
    requireIndices("numbers", atoms, systemSize);
    std::vector<bool> isTaken(systemSize);
    for (const int atom : atoms) {
        if (isTaken[atom]) throw InputError("numbers has atom {} twice.", atom);
        isTaken[atom] = true;
    }
    return atoms;
}

} // namespace

CallbackForce::CallbackForce(const ForceArguments& given, int systemSize, bool mayUseCuda)
    : name_(&required("name", given.name)), atoms_(atomsOf(given, systemSize)),
      hasVirial_(given.hasVirial == 1), mayUseCuda_(mayUseCuda), callback_(given.callback), data_(given.data)
{
    if (name_.empty()) throw InputError("name is empty.");
    if (given.hasVirial != 0 && given.hasVirial != 1)
        throw InputError("has_virial is {}, but must be 0 or 1.", given.hasVirial);
    if (std::visit([](auto* callback) { return callback == nullptr; }, callback_))
        throw InputError("callback is null.");
}

std::uint64_t CallbackForce::fingerprint() const
{
    return fingerprintOf<int>(atoms_, fingerprintOf<char>(fmt::format("{}{:d}", name_, hasVirial_)));
}

bool CallbackForce::isOnDevice() const
{
    return std::holds_alternative<qdr_force_callback_cuda>(callback_);
}

std::optional<ExternalRequest> CallbackForce::request(std::int64_t /*step*/, bool /*wantsEnergy*/)
{
    return ExternalRequest{.atoms = atoms_};
}

void CallbackForce::compute(ExternalCall& call)
{
    // It is never left to the engine, whose sum over the positions would be wrong across a periodic boundary.
    Tensor& virial = call.virial.emplace();
    const Tensor box{{call.box.a, call.box.b, call.box.c}};
    const auto invoke = [&](auto* callback, const auto* positions, auto* forces, auto... stream) {
        // The callback may turn to another GPU.
        std::optional<KeptCudaContext> context;
        if (mayUseCuda_) context.emplace();
        return callback(
            data_, call.step, call.time, static_cast<int>(atoms_.size()), positions,
            reinterpret_cast<const double*>(&box), forces, call.wantsEnergy ? &call.energy : nullptr,
            call.wantsEnergy && hasVirial_ ? reinterpret_cast<double*>(&virial) : nullptr, stream...);
    };
    const int code = isOnDevice()
                         ? invoke(std::get<qdr_force_callback_cuda>(callback_), call.onDevice.positions,
                                  call.onDevice.forces, call.onDevice.stream)
                         : invoke(std::get<qdr_force_callback>(callback_),
                                  reinterpret_cast<const double*>(call.positions.data()),
                                  reinterpret_cast<double*>(call.forces.data()));
    if (code != 0)
        throw CallbackError("The callback of \"{}\" failed at step {}, with the code {}.", name_, call.step,
                            code);
}

} // namespace quadrille::api
