// Python's keyword arguments as the structs of the C++ interface, which keeps their defaults.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <quadrille/quadrille.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

namespace quadrille::python {

// The names of each enumeration's values, in their order.
inline constexpr std::array ruleNames{"lorentz-berthelot", "geometric"};
inline constexpr std::array coulombNames{"pme", "reaction-field", "shifted-cutoff", "plain-cutoff"};
inline constexpr std::array modifierNames{"potential-shift", "unmodified", "force-switch",
                                          "potential-switch"};
inline constexpr std::array backendNames{"auto", "cpu", "cuda", "opencl"};

class Keywords {
public:
    explicit Keywords(const pybind11::dict& given) : left_(given.attr("copy")()) {}

    /// Leaves `target` alone if the keyword is missing or None.
    template <typename T>
    void take(const char* name, T& target)
    {
        const pybind11::object value = left_.attr("pop")(name, pybind11::none());
        try {
            if (!value.is_none()) target = value.cast<T>();
        } catch (const pybind11::cast_error&) {
            refuse(name, value,
                   std::is_same_v<T, bool> || std::is_same_v<T, std::optional<bool>> ? "True or False"
                   : std::is_same_v<T, double>                                       ? "a number"
                                               : "a whole number of 32 bits");
        }
    }

    template <typename Enum, size_t count>
    void choose(const char* name, Enum& target, const std::array<const char*, count>& names)
    {
        const pybind11::object value = left_.attr("pop")(name, pybind11::none());
        if (value.is_none()) return;
        const auto found = std::ranges::find(names, std::string(pybind11::str(value)));
        if (found == names.end()) refuse(name, value, "one of " + std::string(repr(pybind11::cast(names))));
        target = static_cast<Enum>(found - names.begin());
    }

    /// Throws, as Python would, if a keyword has not been taken.
    void finish(const std::string& whose) const
    {
        if (!left_.empty())
            throw pybind11::type_error(whose + " got an unexpected keyword argument " +
                                       std::string(repr(left_.begin()->first)));
    }

private:
    [[noreturn]] static void refuse(const std::string& name, pybind11::handle value, const std::string& need)
    {
        throw ArgumentError(name + " is " + std::string(repr(value)) + ", but must be " + need + ".");
    }

    pybind11::dict left_;
};

inline Execution takeExecution(Keywords& keywords)
{
    Execution execution;
    keywords.choose("backend", execution.backend, backendNames);
    keywords.take("device", execution.device);
    keywords.take("threads", execution.threads);
    keywords.take("reproducible", execution.reproducible);
    keywords.take("communicator", execution.communicator);
    return execution;
}

inline Options takeOptions(Keywords& keywords)
{
    Options options{.execution = takeExecution(keywords)};
    keywords.take("cutoff", options.cutoff);
    keywords.choose("coulomb", options.coulomb, coulombNames);
    keywords.take("pme_tolerance", options.pmeTolerance);
    keywords.take("epsilon_r", options.epsilonR);
    keywords.take("epsilon_rf", options.epsilonRf);
    keywords.choose("lj_modifier", options.ljModifier, modifierNames);
    keywords.take("lj_cutoff", options.ljCutoff);
    keywords.take("lj_switch", options.ljSwitch);
    keywords.take("pme_cutoff", options.pmeCutoff);
    keywords.take("periodic_axes", options.periodicAxes);
    keywords.take("dispersion_correction", options.dispersionCorrection);
    return options;
}

} // namespace quadrille::python
