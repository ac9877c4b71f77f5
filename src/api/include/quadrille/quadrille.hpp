// Quadrille's C++20 interface, a thin layer over quadrille.h. docs/library.md is its manual.
//
// Units are nm, ps, e and kJ/mol, and atoms count from 0. An array of vectors is x, y, z of one atom after
// another. An object may be used by one thread at a time, any thread. Later releases may add members at the
// end of each struct, so initialise them by name.
#pragma once

#include <quadrille/quadrille.h>

#include <algorithm>
#include <array>
#include <exception>
#include <filesystem>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace quadrille {
inline namespace v1 {

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};
/// A bad shape, index, number or file. The message names the argument.
struct ArgumentError : Error {
    using Error::Error;
};
/// A valid request for something that Quadrille lacks.
struct UnsupportedError : Error {
    using Error::Error;
};
/// A device is missing, full or broken.
struct DeviceError : Error {
    using Error::Error;
};
/// Atoms overlap, or the system has blown up.
struct NumericalError : Error {
    using Error::Error;
};

/// 3 x 3, by rows. Those of a box are its vectors.
using Matrix = std::array<double, 9>;

enum class CombinationRule { LorentzBerthelot = QDR_LORENTZ_BERTHELOT, Geometric = QDR_GEOMETRIC };

enum class Coulomb {
    Pme = QDR_COULOMB_PME,
    ReactionField = QDR_COULOMB_REACTION_FIELD,
    ShiftedCutoff = QDR_COULOMB_SHIFTED_CUTOFF,
    PlainCutoff = QDR_COULOMB_PLAIN_CUTOFF,
};

enum class LjModifier {
    PotentialShift = QDR_LJ_POTENTIAL_SHIFT,
    Unmodified = QDR_LJ_UNMODIFIED,
    ForceSwitch = QDR_LJ_FORCE_SWITCH,
    PotentialSwitch = QDR_LJ_POTENTIAL_SWITCH,
};

enum class Backend {
    Auto = QDR_BACKEND_AUTO,
    Cpu = QDR_BACKEND_CPU,
    Cuda = QDR_BACKEND_CUDA,
    OpenCL = QDR_BACKEND_OPENCL,
};

/// Views of the caller's arrays, which a Calculator copies. Whatever the system lacks is left empty.
struct System {
    std::span<const double> charges{};

    // Lennard-Jones is either 4 epsilon ((sigma/r)^12 - (sigma/r)^6), with each atom's own two numbers,
    std::span<const double> sigmas{}, epsilons{};
    CombinationRule combinationRule = CombinationRule::LorentzBerthelot;
    // or c12/r^12 - c6/r^6, with each atom's type and two square, symmetric tables.
    std::span<const int> types{};
    std::span<const double> c6{}, c12{};

    std::span<const int> exclusions{}; ///< two atoms for each pair, in any order
};

/// Where and how the work is done.
struct Execution {
    Backend backend = Backend::Auto;
    int device = -1;                   ///< a GPU's id; -1 for the best
    int threads = 0;                   ///< on the CPU; 0 for OMP_NUM_THREADS, or else all
    bool reproducible = false;         ///< for bits that depend on a call's inputs alone
    std::optional<int> communicator{}; ///< as MPI_Comm_c2f gives it
};

struct Options {
    double cutoff = 1;
    Coulomb coulomb = Coulomb::Pme;
    double pmeTolerance = 1e-4; ///< the relative error of the Coulomb forces
    double epsilonR = 1;        ///< the relative permittivity
    double epsilonRf = 0;       ///< that beyond a reaction field's cut-off; 0 for infinity
    LjModifier ljModifier = LjModifier::PotentialShift;
    double ljCutoff = 0; ///< 0 for `cutoff`
    double ljSwitch = 0; ///< where a switch begins
    Execution execution{};
};

/// Whose positions and forces a call is given, and where they are.
struct Layout {
    std::span<const int> numbers{}; ///< of these atoms in the system, on the host; empty for 0, 1, 2...
    bool cuda = false;              ///< whether they are in the memory of the calculator's CUDA device
    void* stream = nullptr;         ///< a cudaStream_t or CUstream, whose work so far the call follows
};

/// Of the whole system.
struct Energies {
    double total = 0;
    double lj = 0, coulomb = 0;
    double ljReal = 0, ljMesh = 0, coulombReal = 0, coulombMesh = 0; ///< the parts of those two
    Matrix virial{}; ///< -1/2 the sum over pairs of r (x) F: half the slope of the energy with strain
};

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

inline void check(int status)
{
    switch (status) {
    case QDR_OK: return;
    case QDR_ERROR_ARGUMENT: throw ArgumentError(qdr_last_error());
    case QDR_ERROR_UNSUPPORTED: throw UnsupportedError(qdr_last_error());
    case QDR_ERROR_DEVICE: throw DeviceError(qdr_last_error());
    case QDR_ERROR_NUMERICAL: throw NumericalError(qdr_last_error());
    case QDR_ERROR_MEMORY: throw std::bad_alloc();
    default: throw Error(qdr_last_error());
    }
}

template <typename T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

/// What `create(arguments..., &handle)` makes.
template <typename T, typename Create, typename... Arguments>
Handle<T> make(void (*destroy)(T*), Create create, Arguments... arguments)
{
    T* handle = nullptr;
    check(create(arguments..., &handle));
    return {handle, destroy};
}

/// What `getter(arguments..., &value)` gives.
template <typename T, typename Getter, typename... Arguments>
T get(Getter getter, Arguments... arguments)
{
    T value{};
    check(getter(arguments..., &value));
    return value;
}

/// How many items of `width` numbers an array has.
inline int countOf(const char* name, std::size_t size, std::size_t width = 1)
{
    if (size % width != 0 || size / width > std::numeric_limits<int>::max())
        throw ArgumentError(std::string(name) + " has " + std::to_string(size) + " numbers, which is " +
                            (size % width != 0 ? "not a multiple of " + std::to_string(width) : "too many") +
                            ".");
    return static_cast<int>(size / width);
}

inline void requireSize(const char* name, std::size_t size, std::size_t expected)
{
    if (size != expected)
        throw ArgumentError(std::string(name) + " has " + std::to_string(size) + " numbers, but needs " +
                            std::to_string(expected) + ".");
}

inline Handle<qdr_system> toHandle(const System& s)
{
    const bool hasSigmas = !s.sigmas.empty() || !s.epsilons.empty();
    const bool hasTable = !s.types.empty() || !s.c6.empty() || !s.c12.empty();
    if (hasSigmas && hasTable)
        throw ArgumentError("Give sigmas and epsilons, or types, c6 and c12, not both.");
    const std::size_t size = !s.charges.empty() ? s.charges.size()
                             : hasTable         ? s.types.size()
                                                : s.sigmas.size();
    if (size == 0) throw ArgumentError("The system has no atoms: give charges, sigmas or types.");

    const int count = countOf("The system", size);
    auto system = make(qdr_system_destroy, qdr_system_create, count);
    if (!s.charges.empty()) check(qdr_system_set_charges(system.get(), count, s.charges.data()));
    if (hasSigmas) {
        requireSize("sigmas", s.sigmas.size(), size);
        requireSize("epsilons", s.epsilons.size(), size);
        check(qdr_system_set_lj(system.get(), count, s.sigmas.data(), s.epsilons.data(),
                                static_cast<int>(s.combinationRule)));
    }
    if (hasTable) {
        std::size_t side = 1;
        while (side * side < s.c6.size())
            ++side;
        requireSize("types", s.types.size(), size);
        requireSize("c6, which is square,", s.c6.size(), side * side);
        requireSize("c12", s.c12.size(), side * side);
        check(qdr_system_set_lj_table(system.get(), count, s.types.data(), countOf("c6", side), s.c6.data(),
                                      s.c12.data()));
    }
    check(qdr_system_set_exclusions(system.get(), countOf("exclusions", s.exclusions.size(), 2),
                                    s.exclusions.data()));
    return system;
}

inline Handle<qdr_options> toHandle(const Execution& e)
{
    auto options = make(qdr_options_destroy, qdr_options_create);
    const auto set = [&](int option, int value) { check(qdr_options_set_int(options.get(), option, value)); };
    set(QDR_OPTION_BACKEND, static_cast<int>(e.backend));
    set(QDR_OPTION_DEVICE, e.device);
    set(QDR_OPTION_THREADS, e.threads);
    set(QDR_OPTION_REPRODUCIBLE, e.reproducible ? 1 : 0);
    if (e.communicator) set(QDR_OPTION_COMMUNICATOR, *e.communicator);
    return options;
}

inline Handle<qdr_options> toHandle(const Options& o)
{
    auto options = toHandle(o.execution);
    const auto set = [&](int option, double x) { check(qdr_options_set_real(options.get(), option, x)); };
    check(qdr_options_set_int(options.get(), QDR_OPTION_COULOMB, static_cast<int>(o.coulomb)));
    check(qdr_options_set_int(options.get(), QDR_OPTION_LJ_MODIFIER, static_cast<int>(o.ljModifier)));
    set(QDR_OPTION_CUTOFF, o.cutoff);
    set(QDR_OPTION_PME_TOLERANCE, o.pmeTolerance);
    set(QDR_OPTION_EPSILON_R, o.epsilonR);
    set(QDR_OPTION_EPSILON_RF, o.epsilonRf);
    set(QDR_OPTION_LJ_CUTOFF, o.ljCutoff);
    set(QDR_OPTION_LJ_SWITCH, o.ljSwitch);
    return options;
}

template <typename Getter, typename T>
std::vector<double> getArray(Getter getter, T* handle, int array, std::int64_t size)
{
    std::vector<double> values(static_cast<std::size_t>(size));
    check(getter(handle, array, size, values.data()));
    return values;
}

template <typename Getter, typename T>
Matrix getBox(Getter getter, T* handle)
{
    Matrix box{};
    check(getter(handle, QDR_ARRAY_BOX, 9, box.data()));
    return box;
}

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

/// A GROMACS run input, and the state that it starts from.
class Tpr {
public:
    explicit Tpr(const std::filesystem::path& path)
        : system_(detail::make(qdr_system_destroy, qdr_system_read_tpr, path.c_str()))
    {
    }

    [[nodiscard]] int atomCount() const { return detail::get<int>(qdr_system_get_atom_count, system_.get()); }
    [[nodiscard]] std::vector<double> positions() const { return array(QDR_ARRAY_POSITIONS, 3); }
    [[nodiscard]] std::vector<double> velocities() const { return array(QDR_ARRAY_VELOCITIES, 3); }
    [[nodiscard]] std::vector<double> charges() const { return array(QDR_ARRAY_CHARGES, 1); }
    [[nodiscard]] std::vector<double> masses() const { return array(QDR_ARRAY_MASSES, 1); }
    [[nodiscard]] Matrix box() const { return detail::getBox(qdr_system_get_array, system_.get()); }

private:
    friend class Calculator;
    friend class Simulation;

    [[nodiscard]] std::vector<double> array(int which, std::int64_t width) const
    {
        return detail::getArray(qdr_system_get_array, system_.get(), which, width * atomCount());
    }

    detail::Handle<qdr_system> system_;
};

/// Nonbonded forces and energies, for any positions and any box that holds the cut-off. With a communicator,
/// every rank gives the whole system, and all construct, compute and destroy together.
class Calculator {
public:
    explicit Calculator(const System& system, const Options& options = {})
        : Calculator(detail::toHandle(system).get(), detail::toHandle(options).get())
    {
    }
    /// With the charges, Lennard-Jones, exclusions and potential of the file.
    explicit Calculator(const Tpr& tpr, const Execution& execution = {})
        : Calculator(tpr.system_.get(), detail::toHandle(execution).get())
    {
    }

    /// Overwrites `forces`, unless that is empty. After an error the calculator is still usable.
    Energies compute(std::span<const double> positions, const Matrix& box, std::span<double> forces = {},
                     const Layout& layout = {})
    {
        return withEnergies(positions, box, forces, layout);
    }
    Energies compute(std::span<const float> positions, const Matrix& box, std::span<float> forces = {},
                     const Layout& layout = {})
    {
        return withEnergies(positions, box, forces, layout);
    }

    /// Faster, as it sums no energies.
    void computeForces(std::span<const double> positions, const Matrix& box, std::span<double> forces,
                       const Layout& layout = {})
    {
        call(positions, box, forces, layout, nullptr);
    }
    void computeForces(std::span<const float> positions, const Matrix& box, std::span<float> forces,
                       const Layout& layout = {})
    {
        call(positions, box, forces, layout, nullptr);
    }

    /// Of the whole system, and the same on every rank.
    void setCharges(std::span<const double> charges)
    {
        detail::check(qdr_calculator_set_charges(calculator_.get(),
                                                 detail::countOf("charges", charges.size()), charges.data()));
    }

    [[nodiscard]] int atomCount() const { return static_cast<int>(fact(QDR_CALCULATOR_ATOM_COUNT)); }
    [[nodiscard]] Backend backend() const { return static_cast<Backend>(fact(QDR_CALCULATOR_BACKEND)); }
    /// Its id, which under CUDA is the device's ordinal; -1 for the CPU.
    [[nodiscard]] int device() const { return static_cast<int>(fact(QDR_CALCULATOR_DEVICE)); }
    /// How often the pair list has been built.
    [[nodiscard]] std::int64_t searchCount() const { return fact(QDR_CALCULATOR_SEARCH_COUNT); }

private:
    Calculator(const qdr_system* system, const qdr_options* options)
        : calculator_(detail::make(qdr_calculator_destroy, qdr_calculator_create, system, options))
    {
    }

    [[nodiscard]] std::int64_t fact(int which) const
    {
        return detail::get<std::int64_t>(qdr_calculator_get_int, calculator_.get(), which);
    }

    template <typename T>
    void call(std::span<const T> positions, const Matrix& box, std::span<T> forces, const Layout& layout,
              double* energy)
    {
        const auto run = [&](int count) {
            qdr_calculator* self = calculator_.get();
            const int* numbers = layout.numbers.empty() ? nullptr : layout.numbers.data();
            const T* x = positions.data();
            T* f = forces.empty() ? nullptr : forces.data();
            if constexpr (std::is_same_v<T, float>)
                return layout.cuda ? qdr_compute_cuda_f32(self, count, numbers, x, box.data(), f, energy,
                                                          layout.stream)
                                   : qdr_compute_f32(self, count, numbers, x, box.data(), f, energy);
            else
                return layout.cuda ? qdr_compute_cuda_f64(self, count, numbers, x, box.data(), f, energy,
                                                          layout.stream)
                                   : qdr_compute_f64(self, count, numbers, x, box.data(), f, energy);
        };
        int count = 0;
        try {
            count = detail::countOf("positions", positions.size(), 3);
            if (!forces.empty() || !energy) detail::requireSize("forces", forces.size(), positions.size());
            if (!layout.numbers.empty())
                detail::requireSize("numbers", layout.numbers.size(), positions.size() / 3);
        } catch (const ArgumentError&) {
            run(-1); // which fails on every rank, so that none is left waiting for this one
            throw;
        }
        detail::check(run(count));
    }

    template <typename T>
    Energies withEnergies(std::span<const T> positions, const Matrix& box, std::span<T> forces,
                          const Layout& layout)
    {
        const auto term = [&](int which) {
            return detail::get<double>(qdr_calculator_get_energy, calculator_.get(), which);
        };
        double total = 0;
        call(positions, box, forces, layout, &total);
        Energies energies{.total = total,
                          .lj = term(QDR_ENERGY_LJ),
                          .coulomb = term(QDR_ENERGY_COULOMB),
                          .ljReal = term(QDR_ENERGY_LJ_REAL),
                          .ljMesh = term(QDR_ENERGY_LJ_MESH),
                          .coulombReal = term(QDR_ENERGY_COULOMB_REAL),
                          .coulombMesh = term(QDR_ENERGY_COULOMB_MESH)};
        detail::check(qdr_calculator_get_virial(calculator_.get(), energies.virial.data()));
        return energies;
    }

    detail::Handle<qdr_calculator> calculator_;
};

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

struct DeviceInfo {
    int id = -1; ///< for Execution::device; -1 for the CPU
    Backend backend = Backend::Cpu;
    bool usable = false;
    std::string name{};
    std::string status{}; ///< as `quadrille devices` spells it, such as "compatible"
    std::string reason{}; ///< why it has that status, and what to do; may be empty
};

/// The CPU, and then every GPU. Each GPU that may be usable is tried.
inline std::vector<DeviceInfo> listDevices()
{
    qdr_devices* handle = nullptr;
    const int count = detail::get<int>(qdr_devices_create, &handle);
    const detail::Handle<qdr_devices> owner(handle, qdr_devices_destroy);
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) {
        const auto number = [&](int fact) {
            return static_cast<int>(detail::get<std::int64_t>(qdr_devices_get_int, handle, index, fact));
        };
        const auto text = [&](int fact) {
            return detail::get<const char*>(qdr_devices_get_text, handle, index, fact);
        };
        devices.push_back({number(QDR_DEVICE_ID), static_cast<Backend>(number(QDR_DEVICE_BACKEND)),
                           number(QDR_DEVICE_USABLE) != 0, text(QDR_DEVICE_NAME), text(QDR_DEVICE_STATUS),
                           text(QDR_DEVICE_REASON)});
    }
    return devices;
}

/// Of the library that is loaded, such as "1.0.0".
inline std::string version()
{
    return qdr_version();
}

} // namespace v1
} // namespace quadrille
