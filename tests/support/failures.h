#pragma once

#include <functional>
#include <string>

namespace quadrille {

inline const std::string nothingThrown = "nothing was thrown";

/// The message of the Failure that `action` throws, or else `nothingThrown`.
template <typename Failure>
std::string messageOf(const std::function<void()>& action)
{
    try {
        action();
    } catch (const Failure& failure) {
        return failure.what();
    }
    return nothingThrown;
}

} // namespace quadrille
