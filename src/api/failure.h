// Errors on their way to the C boundary, and across ranks. In a calculator's messages, each length and energy
// is one number followed by its unit, so that the calculator for ASE can convert it.
#pragma once

#include "comm/communicator.h"
#include "core/errors.h"

#include <functional>

namespace quadrille::api {

struct Failure : Error {
    Failure(int status, std::string_view message) : Error("{}", message), status(status) {}

    int status; ///< a qdr_status
};

/// The qdr_status of the exception that is being handled.
int statusOfCurrentException() noexcept;

/// Calls `work`, which must not communicate. If it throws on any rank, all ranks throw that error.
void failTogether(const Communicator& ranks, const std::function<void()>& work);

/// Throws InputError, on all ranks, unless all have the same `fingerprint` of `what`.
void requireSame(const Communicator& ranks, std::uint64_t fingerprint, std::string_view what);

template <typename T>
std::uint64_t fingerprintOf(std::span<const T> values, std::uint64_t earlier = 0)
{
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return 31 * earlier + std::hash<std::string_view>()(bytes);
}

/// What a pointer argument points to.
template <typename T>
T& required(const char* name, T* pointer)
{
    if (pointer == nullptr) throw InputError("{} is null.", name);
    return *pointer;
}

template <typename T>
std::span<T> required(const char* name, T* array, size_t size)
{
    return {size == 0 ? array : &required(name, array), size};
}

/// Throws InputError unless each is from 0 to `end` - 1.
void requireIndices(const char* name, std::span<const int> indices, int end);

} // namespace quadrille::api
