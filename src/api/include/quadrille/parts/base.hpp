// A part of quadrille.hpp: errors, run inputs, and what the other parts share.
#pragma once

#include <quadrille/quadrille.h>

#include <array>
#include <filesystem>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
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
/// A file can't be written.
struct OutputError : Error {
    using Error::Error;
};

/// 3 x 3, by rows. Those of a box are its vectors.
using Matrix = std::array<double, 9>;

enum class Backend {
    Auto = QDR_BACKEND_AUTO,
    Cpu = QDR_BACKEND_CPU,
    Cuda = QDR_BACKEND_CUDA,
    OpenCL = QDR_BACKEND_OPENCL,
};

/// Where and how the work is done.
struct Execution {
    Backend backend = Backend::Auto;
    int device = -1;                   ///< a GPU's id; -1 for the best
    int threads = 0;                   ///< on the CPU; 0 for OMP_NUM_THREADS, or else all
    bool reproducible = false;         ///< for bits that depend on a call's inputs alone
    std::optional<int> communicator{}; ///< as MPI_Comm_c2f gives it
};

namespace detail {

class OutOfMemory : public std::bad_alloc {
public:
    explicit OutOfMemory(std::string_view message) { message.copy(text_.data(), text_.size() - 1); }
    [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

private:
    std::array<char, 256> text_{};
};

inline void check(int status)
{
    switch (status) {
    case QDR_OK: return;
    case QDR_ERROR_ARGUMENT: throw ArgumentError(qdr_last_error());
    case QDR_ERROR_UNSUPPORTED: throw UnsupportedError(qdr_last_error());
    case QDR_ERROR_DEVICE: throw DeviceError(qdr_last_error());
    case QDR_ERROR_NUMERICAL: throw NumericalError(qdr_last_error());
    case QDR_ERROR_MEMORY: throw OutOfMemory(qdr_last_error());
    case QDR_ERROR_OUTPUT: throw OutputError(qdr_last_error());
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
    friend class SimulationSet;

    [[nodiscard]] std::vector<double> array(int which, std::int64_t width) const
    {
        return detail::getArray(qdr_system_get_array, system_.get(), which, width * atomCount());
    }

    detail::Handle<qdr_system> system_;
};

} // namespace v1
} // namespace quadrille
