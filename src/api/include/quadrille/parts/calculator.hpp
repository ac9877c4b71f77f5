// A part of quadrille.hpp: nonbonded forces for your own program.
#pragma once

#include <quadrille/parts/mesh.hpp>
#include <quadrille/parts/potential.hpp>

#include <span>
#include <type_traits>

namespace quadrille {
inline namespace v1 {

/// Whose positions and forces a call is given, and where they are.
struct Layout {
    std::span<const int> numbers{}; ///< of these atoms in the system, on the host; empty for 0, 1, 2...
    bool cuda = false;              ///< whether they are in the memory of the calculator's CUDA device
    void* stream = nullptr;         ///< a cudaStream_t or CUstream, whose work so far the call follows
    /// If not, and with `cuda`, a call without Energies may return early, and later work on `stream` follows
    /// it.
    bool waits = true;
};

/// The arrays of one call, of floats or of doubles. Each but the first may be left empty.
template <typename T>
struct CallArrays {
    std::span<const T> positions{};
    std::span<const T> charges{}; ///< in place of the calculator's, for this call
    std::span<T> forces{};
    std::span<T> potentials{};  ///< the slope of the energy by each charge, kJ/mol/e
    std::span<double> totals{}; ///< 10 numbers, where the others are: the energy, and then the virial
};

/// Of the whole system.
struct Energies {
    double total = 0;
    double lj = 0, coulomb = 0;
    double ljReal = 0, ljMesh = 0, coulombReal = 0, coulombMesh = 0; ///< the parts of those two
    Matrix virial{}; ///< -1/2 the sum over pairs of r (x) F: half the slope of the energy with strain
    double lj14 = 0, coulomb14 = 0;  ///< the parts of `lj` and `coulomb` that scaled pairs have
    double dispersionCorrection = 0; ///< a part of `lj`
};

/// Nonbonded forces and energies, for any positions and any box. With a communicator,
/// every rank gives the whole system, and all construct, compute and destroy together.
class Calculator {
public:
    explicit Calculator(const System& system, const Options& options = {})
        : Calculator(detail::toHandle(system).get(), detail::toHandle(options).get())
    {
    }
    /// With the charges, Lennard-Jones, exclusions and potential of the file.
    explicit Calculator(const Tpr& tpr, const Execution& execution = {}, const TprTerms& terms = {})
        : Calculator(tpr.system_.get(), detail::toHandle(execution, terms).get())
    {
    }

    /// Overwrites `forces`, unless that is empty. After an error the calculator is still usable.
    Energies compute(std::span<const double> positions, const Matrix& box, std::span<double> forces = {},
                     const Layout& layout = {})
    {
        return compute(CallArrays<double>{.positions = positions, .forces = forces}, box, layout);
    }
    Energies compute(std::span<const float> positions, const Matrix& box, std::span<float> forces = {},
                     const Layout& layout = {})
    {
        return compute(CallArrays<float>{.positions = positions, .forces = forces}, box, layout);
    }

    /// Faster, as it sums no energies.
    void computeForces(std::span<const double> positions, const Matrix& box, std::span<double> forces,
                       const Layout& layout = {})
    {
        call(CallArrays<double>{.positions = positions, .forces = forces}, box, layout, 0,
             /*needsForces=*/true);
    }
    void computeForces(std::span<const float> positions, const Matrix& box, std::span<float> forces,
                       const Layout& layout = {})
    {
        call(CallArrays<float>{.positions = positions, .forces = forces}, box, layout, 0,
             /*needsForces=*/true);
    }

    /// Fills whichever arrays are given. The second is faster, as it does not split the energy into terms.
    template <typename T>
    Energies compute(const CallArrays<T>& arrays, const Matrix& box, const Layout& layout = {})
    {
        call(arrays, box, layout, QDR_CALL_TERMS);
        return lastEnergies();
    }
    template <typename T>
    void evaluate(const CallArrays<T>& arrays, const Matrix& box, const Layout& layout = {})
    {
        call(arrays, box, layout, 0);
    }

    /// Waits for the calls that did not, and throws the error of the first that failed.
    void check() { detail::check(qdr_calculator_check(calculator_.get())); }

    /// Of the whole system, and the same on every rank.
    void setCharges(std::span<const double> charges)
    {
        detail::check(qdr_calculator_set_charges(calculator_.get(),
                                                 detail::countOf("charges", charges.size()), charges.data()));
    }

    /// The fixed mesh, or else that of the last computation, if it had one.
    [[nodiscard]] std::optional<Mesh> mesh() const
    {
        detail::MeshNumbers numbers{};
        detail::check(qdr_calculator_get_mesh(calculator_.get(), numbers.data()));
        return numbers[QDR_MESH_ORDER] != 0 ? std::optional(detail::meshOf(numbers)) : std::nullopt;
    }
    /// Keeps a mesh, whatever the box and the charges do, until it is released. By default that is the
    /// present one, or if there is none the next. Every rank must do the same.
    void fixMesh(const std::optional<Mesh>& given = {})
    {
        detail::check(
            qdr_calculator_fix_mesh(calculator_.get(), given ? detail::numbersOf(*given).data() : nullptr));
    }
    void releaseMesh() { detail::check(qdr_calculator_release_mesh(calculator_.get())); }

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
    void call(const CallArrays<T>& arrays, const Matrix& box, const Layout& layout, int flags,
              bool needsForces = false)
    {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
        flags |= (std::is_same_v<T, double> ? QDR_CALL_F64 : 0) | (layout.cuda ? QDR_CALL_CUDA : 0) |
                 (layout.waits ? 0 : QDR_CALL_NO_WAIT);
        const auto given = [](auto array) { return array.empty() ? nullptr : array.data(); };
        const auto run = [&](int count) {
            return qdr_evaluate(calculator_.get(), flags, count, given(layout.numbers),
                                arrays.positions.data(), given(arrays.charges), box.data(),
                                given(arrays.forces), given(arrays.potentials), given(arrays.totals),
                                layout.stream);
        };
        const auto requireIfGiven = [](const char* name, auto array, std::size_t size) {
            if (!array.empty()) detail::requireSize(name, array.size(), size);
        };
        const std::size_t size = arrays.positions.size();
        int count = 0;
        try {
            count = detail::countOf("positions", size, 3);
            if (needsForces || !arrays.forces.empty())
                detail::requireSize("forces", arrays.forces.size(), size);
            requireIfGiven("numbers", layout.numbers, size / 3);
            requireIfGiven("charges", arrays.charges, size / 3);
            requireIfGiven("potentials", arrays.potentials, size / 3);
            requireIfGiven("totals", arrays.totals, 10);
        } catch (const ArgumentError&) {
            run(-1); // which fails on every rank, so that none is left waiting for this one
            throw;
        }
        detail::check(run(count));
    }

    [[nodiscard]] Energies lastEnergies() const
    {
        const auto term = [&](int which) {
            return detail::get<double>(qdr_calculator_get_energy, calculator_.get(), which);
        };
        Energies energies{.total = term(QDR_ENERGY_TOTAL),
                          .lj = term(QDR_ENERGY_LJ),
                          .coulomb = term(QDR_ENERGY_COULOMB),
                          .ljReal = term(QDR_ENERGY_LJ_REAL),
                          .ljMesh = term(QDR_ENERGY_LJ_MESH),
                          .coulombReal = term(QDR_ENERGY_COULOMB_REAL),
                          .coulombMesh = term(QDR_ENERGY_COULOMB_MESH),
                          .lj14 = term(QDR_ENERGY_LJ_14),
                          .coulomb14 = term(QDR_ENERGY_COULOMB_14),
                          .dispersionCorrection = term(QDR_ENERGY_DISPERSION_CORRECTION)};
        detail::check(qdr_calculator_get_virial(calculator_.get(), energies.virial.data()));
        return energies;
    }

    detail::Handle<qdr_calculator> calculator_;
};

} // namespace v1
} // namespace quadrille
