// A part of quadrille.hpp: the Coulomb terms of many small structures in one call.
#pragma once

#include <quadrille/parts/base.hpp>

#include <span>
#include <type_traits>

namespace quadrille {
inline namespace v1 {

struct BatchOptions {
    double pmeTolerance = 1e-4; ///< the relative error of the forces, as for a Calculator
    double epsilonR = 1;        ///< the relative permittivity
    Execution execution{};      ///< without a communicator
};

/// Those by atom hold one structure after another. Outputs that are left empty are not given.
template <typename T>
struct BatchArrays {
    std::span<const int> atomCounts{}; ///< one for each structure, on the host
    std::span<const T> positions{}, charges{};
    /// 9 numbers for each structure, on the host. A vector of zeros is an axis that is not periodic: a slab
    /// has one, and a molecule three. Empty if all are molecules.
    std::span<const double> boxes{};

    std::span<T> forces{};
    std::span<T> potentials{};  ///< dE/dq
    std::span<double> totals{}; ///< 10 numbers for each structure: its energy and its virial

    bool cuda = false;      ///< whether all but `atomCounts` and `boxes` are on the batch's CUDA device
    void* stream = nullptr; ///< a cudaStream_t or CUstream, on which the call is ordered
    bool waits = true; ///< if not, the call may return early, and a later one or `check` may throw for it
};

/// Ewald's sum for structures of any size, shape and charge, which may all differ from one call to the next.
class Batch {
public:
    explicit Batch(const BatchOptions& options = {}) : batch_(create(options)) {}

    /// A structure with a bad position or charge, or with two charges in one place, gets NaN. The others get
    /// their results before that is thrown.
    void compute(const BatchArrays<double>& arrays) { call(arrays); }
    void compute(const BatchArrays<float>& arrays) { call(arrays); }

    /// Waits for all calls so far, and throws if one of them has failed.
    void check() { detail::check(qdr_batch_check(batch_.get())); }

    [[nodiscard]] Backend backend() const { return static_cast<Backend>(fact(QDR_CALCULATOR_BACKEND)); }
    /// Its id, which under CUDA is the device's ordinal; -1 for the CPU.
    [[nodiscard]] int device() const { return static_cast<int>(fact(QDR_CALCULATOR_DEVICE)); }

private:
    static detail::Handle<qdr_batch> create(const BatchOptions& given)
    {
        const auto options = detail::toHandle(given.execution);
        detail::check(qdr_options_set_real(options.get(), QDR_OPTION_PME_TOLERANCE, given.pmeTolerance));
        detail::check(qdr_options_set_real(options.get(), QDR_OPTION_EPSILON_R, given.epsilonR));
        return detail::make(qdr_batch_destroy, qdr_batch_create, options.get());
    }

    [[nodiscard]] std::int64_t fact(int which) const
    {
        return detail::get<std::int64_t>(qdr_batch_get_int, batch_.get(), which);
    }

    template <typename T>
    void call(const BatchArrays<T>& a)
    {
        const std::size_t count = a.atomCounts.size();
        std::size_t atomCount = 0;
        for (const int atoms : a.atomCounts) {
            if (atoms < 0) throw ArgumentError("atom_counts holds " + std::to_string(atoms) + ".");
            atomCount += static_cast<std::size_t>(atoms);
        }
        const auto optional = [](const char* name, auto array, std::size_t size) {
            if (!array.empty()) detail::requireSize(name, array.size(), size);
            return array.empty() ? nullptr : array.data();
        };
        detail::requireSize("positions", a.positions.size(), 3 * atomCount);
        detail::requireSize("charges", a.charges.size(), atomCount);
        const int flags = (std::is_same_v<T, double> ? QDR_CALL_F64 : 0) | (a.cuda ? QDR_CALL_CUDA : 0) |
                          (a.waits ? 0 : QDR_CALL_NO_WAIT);
        detail::check(qdr_batch_evaluate(
            batch_.get(), flags, detail::countOf("atom_counts", count), a.atomCounts.data(),
            a.positions.data(), a.charges.data(), optional("boxes", a.boxes, 9 * count),
            optional("forces", a.forces, 3 * atomCount), optional("potentials", a.potentials, atomCount),
            optional("totals", a.totals, 10 * count), a.stream));
    }

    detail::Handle<qdr_batch> batch_;
};

} // namespace v1
} // namespace quadrille
