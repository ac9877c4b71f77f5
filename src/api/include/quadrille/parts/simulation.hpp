// A part of quadrille.hpp: whole simulations.
#pragma once

#include <quadrille/parts/base.hpp>

#include <algorithm>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <span>
#include <utility>

namespace quadrille {
inline namespace v1 {

/// A force of your own, for Simulation::addForce.
struct UserForce {
    std::string name{};             ///< of its term among the energies
    std::span<const int> numbers{}; ///< of the atoms that it sees and acts on; empty for all
    bool hasVirial = false;         ///< without one a barostat is refused, and the term "Pressure" is NaN
};

/// One step of such a force, with doubles on the host or floats on a CUDA device. The arrays last only for
/// the call, and the outputs begin as zero.
template <typename T>
struct UserCall {
    std::int64_t step = 0;
    double time = 0;
    std::span<const T> positions{}; ///< in any periodic image, which may change from one step to the next
    Matrix box{};
    bool wantsEnergy = false; ///< whether the energy and the virial of this step are used
    void* stream = nullptr;   ///< with CUDA, the cudaStream_t or CUstream for all work on the arrays

    std::span<T> forces{};
    Matrix virial{}; ///< as in Energies, if the force has one
};

/// It fills in the outputs, and returns the energy.
template <typename T>
using UserCallback = std::function<double(UserCall<T>&)>;

namespace detail {

/// The `data` of a callback in C. An exception can't pass through the library, and so waits here.
struct Relay {
    UserCallback<double> onHost{};
    UserCallback<float> onCuda{};
    std::exception_ptr thrown{};

    /// A qdr_force_callback, or with a stream a qdr_force_callback_cuda.
    template <typename T, typename... Stream>
    static int relay(void* data, std::int64_t step, double time, int atomCount, const T* positions,
                     const double* box, T* forces, double* energy, double* virial, Stream... stream) noexcept
    {
        Relay& self = *static_cast<Relay*>(data);
        const std::size_t size = 3 * static_cast<std::size_t>(atomCount);
        UserCall<T> call{.step = step,
                         .time = time,
                         .positions = {positions, size},
                         .wantsEnergy = energy != nullptr,
                         .stream = {stream...},
                         .forces = {forces, size}};
        std::copy_n(box, call.box.size(), call.box.begin());
        try {
            const double value = self(call);
            if (call.forces.data() != forces || call.forces.size() != size)
                throw ArgumentError("A callback must write into forces, not point it at another array.");
            if (energy != nullptr) *energy = value;
            if (virial != nullptr) std::copy(call.virial.begin(), call.virial.end(), virial);
            return 0;
        } catch (...) {
            self.thrown = std::current_exception();
            return 1;
        }
    }

    double operator()(UserCall<double>& call) const { return onHost(call); }
    double operator()(UserCall<float>& call) const { return onCuda(call); }
};

} // namespace detail

/// Molecular dynamics as `quadrille mdrun` runs it, without files. With a communicator, all ranks make every
/// call together.
class Simulation {
public:
    explicit Simulation(const Tpr& tpr, const Execution& execution = {})
        : simulation_(detail::make(qdr_simulation_destroy, qdr_simulation_create, tpr.system_.get(),
                                   detail::toHandle(execution).get()))
    {
    }

    /// Before the first step. The callback is called exactly once for each step, in their order, on the
    /// thread that advances, and with a communicator on rank 0 only. It must not use this simulation.
    void addForce(const UserForce& force, UserCallback<double> callback)
    {
        const qdr_force_callback relay = &detail::Relay::relay<double>;
        add(qdr_simulation_add_force, force, relay, {.onHost = std::move(callback)});
    }
    /// Likewise, with the arrays on the device. It needs Backend::Cuda, and one rank.
    void addCudaForce(const UserForce& force, UserCallback<float> callback)
    {
        const qdr_force_callback_cuda relay = &detail::Relay::relay<float, void*>;
        add(qdr_simulation_add_force_cuda, force, relay, {.onCuda = std::move(callback)});
    }

    /// Runs so many steps, or as many as are left. What a callback throws ends the simulation, and comes out
    /// of here.
    void advance(std::int64_t stepCount)
    {
        const int status = qdr_simulation_advance(simulation_.get(), stepCount);
        for (detail::Relay& relay : relays_)
            if (relay.thrown) std::rethrow_exception(std::exchange(relay.thrown, nullptr));
        detail::check(status);
    }

    [[nodiscard]] int atomCount() const { return static_cast<int>(fact(QDR_SIMULATION_ATOM_COUNT)); }
    /// The first that has not been run.
    [[nodiscard]] std::int64_t step() const { return fact(QDR_SIMULATION_STEP); }
    [[nodiscard]] bool finished() const { return fact(QDR_SIMULATION_FINISHED) != 0; }

    /// The latest step that had energies; -1 before the first.
    [[nodiscard]] std::int64_t energyStep() const { return fact(QDR_SIMULATION_ENERGY_STEP); }
    /// Of that step, with the names and units of `gmx energy`.
    [[nodiscard]] std::map<std::string, double> energies() const
    {
        std::map<std::string, double> terms;
        for (int index = 0; index < fact(QDR_SIMULATION_ENERGY_COUNT); ++index) {
            const char* name = nullptr;
            const auto value =
                detail::get<double>(qdr_simulation_get_energy, simulation_.get(), index, &name);
            terms.emplace(name, value);
        }
        return terms;
    }

    /// As `step()` will find them. The velocities are half a step earlier.
    [[nodiscard]] std::vector<double> positions() { return vectors(QDR_ARRAY_POSITIONS); }
    [[nodiscard]] std::vector<double> velocities() { return vectors(QDR_ARRAY_VELOCITIES); }
    [[nodiscard]] Matrix box() { return detail::getBox(qdr_simulation_get_array, simulation_.get()); }

private:
    [[nodiscard]] std::int64_t fact(int which) const
    {
        return detail::get<std::int64_t>(qdr_simulation_get_int, simulation_.get(), which);
    }

    [[nodiscard]] std::vector<double> vectors(int which)
    {
        return detail::getArray(qdr_simulation_get_array, simulation_.get(), which,
                                3 * fact(QDR_SIMULATION_ATOM_COUNT));
    }

    template <typename Adder, typename Callback>
    void add(Adder adder, const UserForce& force, Callback callback, detail::Relay relay)
    {
        const bool isOfAll = force.numbers.empty();
        const int count = isOfAll ? atomCount() : detail::countOf("numbers", force.numbers.size());
        if (!relay.onHost && !relay.onCuda) callback = nullptr;
        const int status =
            adder(simulation_.get(), force.name.c_str(), count, isOfAll ? nullptr : force.numbers.data(),
                  force.hasVirial ? 1 : 0, callback, &relays_.emplace_back(std::move(relay)));
        if (status != QDR_OK) relays_.pop_back();
        detail::check(status);
    }

    detail::Handle<qdr_simulation> simulation_;
    std::list<detail::Relay> relays_; ///< which never move, as the library has their addresses
};

} // namespace v1
} // namespace quadrille
