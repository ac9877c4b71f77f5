// CUDA's libraries are loaded at run time, so that one binary also runs where they are missing.
#pragma once

#include "core/errors.h"

#include <dlfcn.h>

#include <string>

namespace quadrille {

/// Null if it is missing. It is never unloaded: a driver leaves threads and exit handlers behind.
inline void* loadLibrary(const std::string& name)
{
    return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
}

/// A function of a loaded library, whose result is zero on success.
template <typename Signature>
struct LibraryCall;

template <typename Result, typename... Parameters>
struct LibraryCall<Result(Parameters...)> {
    LibraryCall(void* library, const char* name, std::string (*describe)(void* library, Result))
        : function(reinterpret_cast<decltype(function)>(library != nullptr ? dlsym(library, name) : nullptr)),
          library_(library), name_(name), describe_(describe)
    {
    }

    /// Throws DeviceError if the call fails.
    void operator()(Parameters... arguments) const { check(attempt(arguments...)); }

    Result attempt(Parameters... arguments) const
    {
        if (function == nullptr) throw DeviceError("The installed CUDA is too old to have {}.", name_);
        return function(arguments...);
    }

    void check(Result result) const
    {
        if (result != Result{}) throw DeviceError("{}.", failure(result));
    }

    [[nodiscard]] std::string failure(Result result) const
    {
        return fmt::format("{} failed with {}", name_, describe_(library_, result));
    }

    Result (*function)(Parameters...);

private:
    void* library_;
    const char* name_;
    std::string (*describe_)(void*, Result);
};

/// Declares a member of a struct that has `library` and `describe`. The header's own macros are expanded
/// first, which turns cuMemAlloc into its real symbol, cuMemAlloc_v2.
// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are names
#define LIBRARY_CALL(member, function) LibraryCall<decltype(function)> member{library, QUOTED(function), describe}
// clang-format on
#define QUOTED(name) #name

} // namespace quadrille
