#pragma once

#include "run/run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace quadrille::cli {

/// Prints on standard error. A terminal that has gone, or a full disk under it, is no reason to end a run.
template <typename... Args>
void tellUser(fmt::format_string<Args...> format, Args&&... args)
{
    std::fputs(fmt::format(format, std::forward<Args>(args)...).c_str(), stderr);
}

/// A run's console on standard error. A terminal has the line of progress rewritten in place, while a file
/// gets a new one now and then.
class Terminal {
public:
    Terminal() = default;
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal() { tellUser("{}", lineEnd_); }

    static bool isInteractive() { return isatty(STDERR_FILENO) != 0; }

    /// It rewrites no line, and any thread may use it.
    static Console plainConsole(bool verbose = false)
    {
        const auto tell = [](const std::string& lines) { tellUser("{}\n", lines); };
        return {tell, [tell](const std::string& line, bool) { tell(line); }, verbose};
    }

    /// The terminal must outlive it.
    Console console(bool verbose)
    {
        if (!isInteractive()) return plainConsole(verbose);
        const auto tell = [this](const std::string& lines) {
            tellUser("{}{}\n", std::exchange(lineEnd_, ""), lines);
        };
        const auto rewrite = [this](const std::string& line, bool isPassing) {
            tellUser("\r{}\033[K{}", line, isPassing ? "" : "\n");
            lineEnd_ = isPassing ? "\n" : "";
        };
        return {.tell = tell, .progress = rewrite, .verbose = verbose, .progressSeconds = 0.2};
    }

private:
    const char* lineEnd_ = ""; ///< what a passing line still lacks
};

} // namespace quadrille::cli
