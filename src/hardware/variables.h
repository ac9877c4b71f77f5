// Reading one environment variable. Internal to hardware.
#pragma once

#include "core/errors.h"

#include <charconv>
#include <cstdlib>
#include <string>

namespace quadrille {

inline bool isSet(const char* name)
{
    return std::getenv(name) != nullptr;
}

/// Empty if it is unset.
inline std::string textOf(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// `fallback` if the text is blank.
inline int integerIn(const char* name, std::string_view text, int least, int most, int fallback)
{
    const size_t first = text.find_first_not_of(' ');
    if (first == std::string_view::npos) return fallback;
    const char* last = text.data() + text.find_last_not_of(' ') + 1;
    int value = 0;
    const auto [end, error] = std::from_chars(text.data() + first, last, value);
    if (error != std::errc() || end != last || value < least || value > most)
        throw InputError("The environment variable {} must be a whole number from {} to {}, not '{}'.", name,
                         least, most, text);
    return value;
}

} // namespace quadrille
