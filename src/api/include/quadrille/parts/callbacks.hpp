// A part of quadrille.hpp: the functions of yours that a simulation calls.
#pragma once

#include <quadrille/parts/base.hpp>

#include <algorithm>
#include <exception>
#include <functional>
#include <span>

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

/// What a reporter gets, between two steps.
struct ReportCall {
    std::int64_t step = 0;     ///< the first that has not been run
    std::int64_t nextStep = 0; ///< at which it is next due, which it may change to any later one
    bool stops = false;        ///< it may set this, and the advance then returns
};
using Reporter = std::function<void(ReportCall&)>;

/// It gets the step, and returns whether to stop.
using Poll = std::function<bool(std::int64_t)>;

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

/// The same for a reporter or a poll.
struct Listener {
    Reporter reporter{};
    Poll poll{};
    std::exception_ptr thrown{};

    static int report(void* data, std::int64_t step, std::int64_t* nextStep) noexcept
    {
        Listener& self = *static_cast<Listener*>(data);
        ReportCall call{.step = step, .nextStep = *nextStep};
        try {
            self.reporter(call);
        } catch (...) {
            self.thrown = std::current_exception();
            return -1;
        }
        *nextStep = call.nextStep;
        return call.stops ? int{QDR_STOP} : 0;
    }

    static int ask(void* data, std::int64_t step) noexcept
    {
        Listener& self = *static_cast<Listener*>(data);
        try {
            return self.poll(step) ? 1 : 0;
        } catch (...) {
            self.thrown = std::current_exception();
            return 1;
        }
    }
};

/// Takes what any of them has thrown into `first`, unless that has something already.
template <typename Callbacks>
void takeThrown(Callbacks& callbacks, std::exception_ptr& first)
{
    for (auto& callback : callbacks) {
        if (!first) first = callback.thrown;
        callback.thrown = nullptr;
    }
}

} // namespace detail

} // namespace v1
} // namespace quadrille
