// Every message names the cause and, where there is one, the remedy. Each takes fmt::format's arguments.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace quadrille {

class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...))
    {
    }
};

/// An input or option that is missing, damaged or inconsistent.
struct InputError : Error {
    using Error::Error;
};

/// A valid input that uses features Quadrille lacks.
struct UnsupportedError : Error {
    using Error::Error;
};

/// An output that can't be written.
struct OutputError : Error {
    using Error::Error;
};

/// A device, its driver or its compiler failed.
struct DeviceError : Error {
    using Error::Error;
};

/// The user's own code has said that it failed.
struct CallbackError : Error {
    using Error::Error;
};

/// Other code has given a force or an energy that is too large or not a number. The system is not to blame.
struct BadResultError : Error {
    using Error::Error;
};

/// The system blew up.
struct SimulationError : Error {
    using Error::Error;
};

} // namespace quadrille
