// quadrille._native: the C++ interface without the GIL. The package round it converts arrays to the types
// that are assumed here, and keeps two threads from one object.
#include "python/keywords.h"
#include "python/tensor.h"
#include "python/user_force.h"

namespace quadrille::python {
namespace {

namespace py = pybind11;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// Empty for None. It lasts as long as the array.
template <typename T>
std::span<const T> numbersOf(const py::object& array)
{
    if (array.is_none()) return {};
    return Tensor(py::buffer(array)).as<const T>();
}

/// A getter of doubles, as one of memory for NumPy to take over.
template <typename Owner, typename Getter>
auto asBytes(Getter getter)
{
    return [getter](Owner& owner) {
        const auto values = [&] {
            const py::gil_scoped_release release;
            return (owner.*getter)();
        }();
        return bytesOf(values);
    };
}

void translate(std::exception_ptr thrown)
{
    const auto raise = [](const char* type, const Error& error) {
        // A message may quote a path, which need not be UTF-8.
        const auto message = py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what()));
        PyErr_SetObject(py::module_::import("quadrille._errors").attr(type).ptr(), message.ptr());
    };
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const ArgumentError& error) {
        raise("ArgumentError", error);
    } catch (const UnsupportedError& error) {
        raise("UnsupportedError", error);
    } catch (const DeviceError& error) {
        raise("DeviceError", error);
    } catch (const NumericalError& error) {
        raise("NumericalError", error);
    } catch (const Error& error) {
        raise("Error", error);
    }
}

Calculator fromArrays(const py::dict& arrays, const py::dict& given)
{
    System system{.charges = numbersOf<double>(arrays["charges"]),
                  .sigmas = numbersOf<double>(arrays["sigmas"]),
                  .epsilons = numbersOf<double>(arrays["epsilons"]),
                  .types = numbersOf<int>(arrays["types"]),
                  .c6 = numbersOf<double>(arrays["c6"]),
                  .c12 = numbersOf<double>(arrays["c12"]),
                  .exclusions = numbersOf<int>(arrays["exclusions"])};
    Keywords(arrays).choose("combination_rule", system.combinationRule, ruleNames);
    Keywords keywords(given);
    const Options options = takeOptions(keywords);
    keywords.finish("Calculator");
    const py::gil_scoped_release release;
    return Calculator(system, options);
}

template <typename T>
T fromTpr(const Tpr& tpr, const py::dict& given)
{
    Keywords keywords(given);
    const Execution execution = takeExecution(keywords);
    keywords.finish(std::is_same_v<T, Calculator> ? "A Calculator with the potential of a Tpr"
                                                  : "Simulation");
    const py::gil_scoped_release release;
    return T(tpr, execution);
}

/// The energies in the order of their struct, and then the virial; or nothing, unless they are wanted.
std::vector<double> compute(Calculator& calculator, const Tensor& positions, const Matrix& box,
                            const Tensor* forces, const Tensor* numbers, bool wantEnergies)
{
    // The stream is the legacy default one, on which the package asks for each tensor.
    const Layout layout{.numbers = numbers != nullptr ? numbers->as<const int>() : std::span<const int>(),
                        .cuda = positions.isOnGpu};
    const auto with = [&]<typename T>(std::span<const T> x) -> std::vector<double> {
        const std::span<T> f = forces != nullptr ? forces->as<T>() : std::span<T>();
        if (!wantEnergies) {
            calculator.computeForces(x, box, f, layout);
            return {};
        }
        const Energies e = calculator.compute(x, box, f, layout);
        std::vector all{e.total, e.lj, e.coulomb, e.ljReal, e.ljMesh, e.coulombReal, e.coulombMesh};
        all.insert(all.end(), e.virial.begin(), e.virial.end());
        return all;
    };
    return positions.floatBits == 32 ? with(positions.as<const float>()) : with(positions.as<const double>());
}

/// A call that fails on every rank, so that none waits for one whose arguments never got this far.
void refuse(Calculator& calculator)
{
    constexpr std::array<double, 1> lessThanAnAtom{};
    try {
        calculator.compute(lessThanAnAtom, {});
    } catch (const ArgumentError&) {
        return;
    }
}

const char* nameOf(Backend backend)
{
    return backendNames.at(static_cast<size_t>(backend));
}

auto devices()
{
    std::vector<std::tuple<int, const char*, bool, std::string, std::string, std::string>> rows;
    for (const DeviceInfo& d : listDevices())
        rows.emplace_back(d.id, nameOf(d.backend), d.usable, d.name, d.status, d.reason);
    return rows;
}

void define(py::module_& module)
{
    py::register_local_exception_translator(translate);
    module.def("version", version);
    module.def("devices", devices, WithoutGil());
    module.def("lend_vectors", lendVectors);
    module.attr("DEFAULT_CUTOFF") = Options().cutoff;

    py::class_<Tensor>(module, "Tensor")
        .def(py::init<py::buffer>())
        .def(py::init<py::capsule>())
        .def("overlaps", &Tensor::overlaps)
        .def_property_readonly("address", &Tensor::address)
        .def_readonly("shape", &Tensor::shape)
        .def_readonly("float_bits", &Tensor::floatBits)
        .def_readonly("is_contiguous", &Tensor::isContiguous);

    py::class_<Tpr>(module, "Tpr")
        .def(py::init([](const std::string& path) {
            const py::gil_scoped_release release;
            return Tpr(path);
        }))
        .def("atom_count", &Tpr::atomCount)
        .def("positions", asBytes<Tpr>(&Tpr::positions))
        .def("velocities", asBytes<Tpr>(&Tpr::velocities))
        .def("charges", asBytes<Tpr>(&Tpr::charges))
        .def("masses", asBytes<Tpr>(&Tpr::masses))
        .def("box", asBytes<Tpr>(&Tpr::box));

    py::class_<Calculator>(module, "Calculator")
        .def(py::init(&fromArrays))
        .def(py::init(&fromTpr<Calculator>))
        .def("compute", compute, WithoutGil())
        .def("refuse", refuse, WithoutGil())
        .def(
            "set_charges", [](Calculator& self, const Tensor& q) { self.setCharges(q.as<const double>()); },
            WithoutGil())
        .def("atom_count", &Calculator::atomCount)
        .def("backend", [](const Calculator& self) { return nameOf(self.backend()); })
        .def("device", &Calculator::device)
        .def("search_count", &Calculator::searchCount);

    py::class_<Simulation>(module, "Simulation")
        .def(py::init(&fromTpr<Simulation>))
        .def("add_force", addForce, WithoutGil())
        .def("advance", &Simulation::advance, WithoutGil())
        .def("atom_count", &Simulation::atomCount)
        .def("step", &Simulation::step)
        .def("finished", &Simulation::finished)
        .def("energy_step", &Simulation::energyStep)
        .def("energies", &Simulation::energies)
        .def("positions", asBytes<Simulation>(&Simulation::positions))
        .def("velocities", asBytes<Simulation>(&Simulation::velocities))
        .def("box", asBytes<Simulation>(&Simulation::box));
}

} // namespace
} // namespace quadrille::python

PYBIND11_MODULE(_native, module)
{
    quadrille::python::define(module);
}
