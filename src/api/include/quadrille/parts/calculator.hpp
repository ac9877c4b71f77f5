// A part of quadrille.hpp: nonbonded forces for your own program.
#pragma once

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

/// Nonbonded forces and energies, for any positions and any box that holds the cut-off. With a communicator,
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
