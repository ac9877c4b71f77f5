// quadrille._native: the C++ interface without the GIL. The package round it converts arrays to the types
// that are assumed here, and keeps two threads from one object.
#include "python/batch.h"
#include "python/calculator.h"
#include "python/simulation.h"

namespace quadrille::python {
namespace {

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
    } catch (const OutputError& error) {
        raise("OutputError", error);
    } catch (const Error& error) {
        raise("Error", error);
    }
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
        .def(py::init<std::uintptr_t, std::vector<std::int64_t>, int, bool>())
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

    defineBatch(module);
    defineCalculator(module);
    defineSimulation(module);
}

} // namespace
} // namespace quadrille::python

PYBIND11_MODULE(_native, module)
{
    quadrille::python::define(module);
}
