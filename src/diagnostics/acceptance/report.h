// What the checklist found, and the forms in which it is told. docs/acceptance.md describes them.
#pragma once

#include "gpu_utils/device.h"

#include <fmt/format.h>

#include <vector>

namespace quadrille::acceptance {

/// Each outweighs those before it.
enum class Outcome { Skip, Pass, Fail };

/// "SKIP", "PASS" or "FAIL".
std::string_view nameOf(Outcome outcome);

/// "cpu", "cuda" or "opencl", as -backend, reports and dumps spell it.
std::string_view keyOf(Backend backend);

/// What one rank made of one item on one device.
struct Finding {
    Outcome outcome = Outcome::Skip;
    std::string reason; ///< sentences
    std::map<std::string, double> measured;

    int rank = 0;
    std::string host;
    std::string device; ///< empty if it is about none
    int gpuId = -1;     ///< as `quadrille devices` numbers them; -1 for the CPU

    template <typename... Args>
    static Finding of(Outcome outcome, fmt::format_string<Args...> format, Args&&... args)
    {
        return {outcome, fmt::format(format, std::forward<Args>(args)...)};
    }

    /// Such as "rank 3 on node7, GPU #1".
    [[nodiscard]] std::string place() const;
};

/// One line of the checklist.
struct Item {
    std::string name;
    Backend backend = Backend::Host;
    std::vector<Finding> findings; ///< of all ranks
    double seconds = 0;

    [[nodiscard]] Outcome outcome() const;
    /// The first few failures, a line for each; or else an example of each outcome.
    [[nodiscard]] std::string reason() const;
    /// For a terminal: whole lines.
    [[nodiscard]] std::string asText() const;
};

struct Report {
    std::string version; ///< Quadrille's
    std::string date;    ///< of the start, in UTC, as ISO 8601 has it
    /// Whatever must be equal for two reports' speeds to be compared.
    std::map<std::string, int> settings;
    std::vector<Item> items;

    [[nodiscard]] Outcome outcome() const;
    [[nodiscard]] int countOf(Outcome outcome) const;
};

std::string asJson(const Report& report);
std::string asJunit(const Report& report);

/// Throws InputError, which leaves it to the caller to name the file.
Report reportFromJson(std::string_view text);

/// For the way from rank to rank. Whatever a driver has put in the texts, they arrive as printable UTF-8.
std::string encoded(const std::vector<Finding>& findings);
std::vector<Finding> decoded(std::string_view text);

} // namespace quadrille::acceptance
