#pragma once

#include <fmt/format.h>

#include <cstdio>

namespace quadrille::cli {

/// Prints on standard error. A terminal that has gone, or a full disk under it, is no reason to end a run.
template <typename... Args>
void tellUser(fmt::format_string<Args...> format, Args&&... args)
{
    std::fputs(fmt::format(format, std::forward<Args>(args)...).c_str(), stderr);
}

} // namespace quadrille::cli
