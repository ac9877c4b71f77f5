#pragma once

#include "python/binding.h"

#include <bit>

namespace quadrille::python {

inline Calculator fromArrays(const py::dict& arrays, const py::dict& given)
{
    System system{.charges = numbersOf<double>(arrays["charges"]),
                  .sigmas = numbersOf<double>(arrays["sigmas"]),
                  .epsilons = numbersOf<double>(arrays["epsilons"]),
                  .types = numbersOf<int>(arrays["types"]),
                  .c6 = numbersOf<double>(arrays["c6"]),
                  .c12 = numbersOf<double>(arrays["c12"]),
                  .exclusions = numbersOf<int>(arrays["exclusions"]),
                  .scaledPairs = numbersOf<int>(arrays["scaled_pairs"]),
                  .coulombScales = numbersOf<double>(arrays["coulomb_scales"]),
                  .ljScales = numbersOf<double>(arrays["lj_scales"]),
                  .pairSigmas = numbersOf<double>(arrays["pair_sigmas"]),
                  .pairEpsilons = numbersOf<double>(arrays["pair_epsilons"])};
    Keywords(arrays).choose("combination_rule", system.combinationRule, ruleNames);
    Keywords keywords(given);
    const Options options = takeOptions(keywords);
    keywords.finish("Calculator");
    const py::gil_scoped_release release;
    return Calculator(system, options);
}

inline Calculator fromTprTerms(const Tpr& tpr, const py::dict& given)
{
    Keywords keywords(given);
    const Execution execution = takeExecution(keywords);
    TprTerms terms;
    keywords.take("dispersion_correction", terms.dispersionCorrection);
    keywords.take("pairs_14", terms.pairs14);
    keywords.finish("A Calculator with the potential of a Tpr");
    const py::gil_scoped_release release;
    return Calculator(tpr, execution, terms);
}

/// The energies in the order of their struct, and then the virial; or nothing, unless they are wanted.
inline std::vector<double> compute(Calculator& calculator, const Tensor& positions, const Matrix& box,
                                   const Tensor* charges, const Tensor* forces, const Tensor* potentials,
                                   const Tensor* totals, const Tensor* numbers, std::uintptr_t stream,
                                   bool waits, bool wantEnergies)
{
    const Layout layout{.numbers = spanOf<const int>(numbers),
                        .cuda = positions.isOnGpu,
                        .stream = std::bit_cast<void*>(stream),
                        .waits = waits};
    const auto with = [&]<typename T>(std::span<const T> x) -> std::vector<double> {
        const CallArrays<T> arrays{x, spanOf<const T>(charges), spanOf<T>(forces), spanOf<T>(potentials),
                                   spanOf<double>(totals)};
        if (!wantEnergies) {
            calculator.evaluate(arrays, box, layout);
            return {};
        }
        const Energies e = calculator.compute(arrays, box, layout);
        std::vector all{e.total,       e.lj,          e.coulomb, e.ljReal,    e.ljMesh,
                        e.coulombReal, e.coulombMesh, e.lj14,    e.coulomb14, e.dispersionCorrection};
        all.insert(all.end(), e.virial.begin(), e.virial.end());
        return all;
    };
    return positions.floatBits == 32 ? with(positions.as<const float>()) : with(positions.as<const double>());
}

/// A call that fails on every rank, so that none waits for one whose arguments never got this far.
inline void refuse(Calculator& calculator)
{
    constexpr std::array<double, 1> lessThanAnAtom{};
    try {
        calculator.compute(lessThanAnAtom, {});
    } catch (const ArgumentError&) {
        return;
    }
}

inline void defineCalculator(py::module_& module)
{
    py::class_<Calculator>(module, "Calculator")
        .def(py::init(&fromArrays))
        .def(py::init(&fromTprTerms))
        .def("compute", compute, WithoutGil())
        .def("check", &Calculator::check, WithoutGil())
        .def("refuse", refuse, WithoutGil())
        .def(
            "set_charges", [](Calculator& self, const Tensor& q) { self.setCharges(q.as<const double>()); },
            WithoutGil())
        .def("mesh",
             [](const Calculator& self) {
                 const std::optional<Mesh> mesh = self.mesh();
                 return mesh ? std::optional(detail::numbersOf(*mesh)) : std::nullopt;
             })
        .def("fix_mesh",
             [](Calculator& self, const std::optional<detail::MeshNumbers>& numbers) {
                 self.fixMesh(numbers ? std::optional(detail::meshOf(*numbers)) : std::nullopt);
             })
        .def("release_mesh", &Calculator::releaseMesh)
        .def("atom_count", &Calculator::atomCount)
        .def("backend", [](const Calculator& self) { return nameOf(self.backend()); })
        .def("device", &Calculator::device)
        .def("search_count", &Calculator::searchCount);
}

} // namespace quadrille::python
