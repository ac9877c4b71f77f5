#pragma once

#include "python/binding.h"

namespace quadrille::python {

/// The package has made the prefix, `resume` and `files` into one list of flags and names.
inline Run takeRun(Keywords& keywords)
{
    Run run;
    std::vector<std::pair<std::string, std::string>> files;
    keywords.take("files", files);
    run.files.insert(files.begin(), files.end());
    keywords.take("steps", run.steps);
    keywords.take("max_hours", run.maxHours);
    keywords.take("checkpoint_minutes", run.checkpointMinutes);
    keywords.take("numbered_checkpoints", run.numberedCheckpoints);
    keywords.take("append", run.append);
    keywords.take("backup", run.backup);
    keywords.take("final_configuration", run.finalConfiguration);
    keywords.take("tune_pme", run.tunePme);
    return run;
}

inline Simulation makeSimulation(const Tpr& tpr, const py::dict& given)
{
    Keywords keywords(given);
    const Execution execution = takeExecution(keywords);
    const Run run = takeRun(keywords);
    keywords.finish("Simulation");
    const py::gil_scoped_release release;
    return Simulation(tpr, execution, run);
}

inline SimulationSet makeSet(const py::list& tprs, const std::vector<std::string>& folders,
                             const py::dict& given)
{
    std::vector<std::reference_wrapper<const Tpr>> inputs;
    for (const py::handle tpr : tprs)
        inputs.emplace_back(tpr.cast<const Tpr&>());
    Keywords keywords(given);
    const Execution execution = takeExecution(keywords);
    const Run run = takeRun(keywords);
    Exchange exchange;
    keywords.take("exchange_interval", exchange.interval);
    keywords.take("exchange_trials", exchange.trials);
    keywords.take("exchange_seed", exchange.seed);
    keywords.take("exchange_hamiltonians", exchange.hamiltonians);
    keywords.finish("SimulationSet");
    const py::gil_scoped_release release;
    return SimulationSet(inputs, {folders.begin(), folders.end()}, execution, run, exchange);
}

// The package keeps the next two's Python objects, as it does a force's. quadrille/_reporters.py has them.

/// Python's handlers of signals run here, where the run can stop at a checkpoint.
inline void setWatch(Simulation& simulation, py::handle watch)
{
    simulation.setPoll([watch](std::int64_t step) {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        watch(step);
        return false;
    });
}

/// A signal must not cost a report, so what its handler raises is kept for the watch.
inline void addReporter(Simulation& simulation, std::int64_t interval, std::int64_t offset,
                        py::handle adapter, py::handle watch)
{
    const auto report = [adapter, watch](ReportCall& call) {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) {
            const py::error_already_set raised;
            watch.attr("interruption") = raised.value();
        }
        try {
            std::tie(call.stops, call.nextStep) =
                adapter(call.step, call.nextStep).cast<std::pair<bool, std::int64_t>>();
        } catch (const py::error_already_set& raised) {
            if (!raised.matches(PyExc_KeyboardInterrupt)) throw;
            watch.attr("interruption") = raised.value();
        }
    };
    simulation.addReporter(interval, report, offset);
}

inline py::tuple evaluate(Simulation& simulation)
{
    const Evaluation found = [&] {
        const py::gil_scoped_release release;
        return simulation.evaluate();
    }();
    return py::make_tuple(found.energies, bytesOf(found.forces), found.dhdl, found.differences);
}

/// None stands for an array that the package has refused, and fails on every rank.
template <void (Simulation::*set)(std::span<const double>)>
void setNumbers(Simulation& simulation, const py::object& array)
{
    const std::span numbers = numbersOf<double>(array);
    const py::gil_scoped_release release;
    (simulation.*set)(numbers);
}

inline void defineSimulation(py::module_& module)
{
    py::class_<Simulation>(module, "Simulation")
        .def(py::init(&makeSimulation))
        .def("add_force", addForce, WithoutGil())
        .def("add_reporter", addReporter, WithoutGil())
        .def("set_watch", setWatch)
        .def("advance", &Simulation::advance, WithoutGil())
        .def("checkpoint", &Simulation::checkpoint, WithoutGil())
        .def("minimise", &Simulation::minimise, WithoutGil())
        .def("evaluate", evaluate)
        .def("atom_count", &Simulation::atomCount)
        .def("step", &Simulation::step)
        .def("last_step", &Simulation::lastStep)
        .def("time", &Simulation::time)
        .def("time_step", &Simulation::timeStep)
        .def("finished", &Simulation::finished)
        .def("stopped", &Simulation::stopped)
        .def("energy_step", &Simulation::energyStep)
        .def("energies", &Simulation::energies)
        .def("positions", asBytes<Simulation>(&Simulation::positions))
        .def("velocities", asBytes<Simulation>(&Simulation::velocities))
        .def("box", asBytes<Simulation>(&Simulation::box))
        .def("temperatures", asBytes<Simulation>(&Simulation::temperatures))
        .def("lambdas", &Simulation::lambdas, WithoutGil())
        .def("lambda_state", &Simulation::lambdaState, WithoutGil())
        .def("set_positions", setNumbers<&Simulation::setPositions>)
        .def("set_velocities", setNumbers<&Simulation::setVelocities>)
        .def("set_temperatures", setNumbers<&Simulation::setTemperatures>)
        .def("set_box", &Simulation::setBox, WithoutGil())
        .def("draw_velocities", &Simulation::drawVelocities, WithoutGil())
        .def("set_lambdas", &Simulation::setLambdas, WithoutGil())
        .def("set_lambda_state", &Simulation::setLambdaState, WithoutGil());

    py::class_<SimulationSet>(module, "SimulationSet")
        .def(py::init(&makeSet))
        .def("member", &SimulationSet::operator[], py::return_value_policy::reference_internal)
        .def("advance", &SimulationSet::advance, WithoutGil());
}

} // namespace quadrille::python
