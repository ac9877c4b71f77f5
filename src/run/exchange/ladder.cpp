#include "run/exchange/ladder.h"

#include <fmt/ranges.h>

namespace quadrille {

/// GROMACS's demux.pl takes the count from the second line. It would take any line that begins with "Repl"
/// and has "time" in it for an exchange.
std::string Ladder::describe() const
{
    std::vector<std::string_view> quantities;
    std::string rows;
    const auto add = [&](auto quantity, std::string_view name, std::string_view label) {
        if (!differsIn(quantity)) return;
        quantities.push_back(name);
        rows += fmt::format("Repl  {:<7}", label);
        for (const Rung& rung : rungs)
            rows += fmt::format(" {:7g}", static_cast<double>(rung.*quantity));
        rows += '\n';
    };
    add(&Rung::temperature, "temperature", "T");
    add(&Rung::pressure, "pressure", "p");
    add(&Rung::state, "lambda", "state");
    if (options.evaluates) quantities.emplace_back("the Hamiltonian");
    return fmt::format("Replica exchange in {}\nRepl  There are {} replicas:\n{}"
                       "Replica exchange interval: {}\nReplica random seed: {}\n",
                       fmt::join(quantities, " and "), size(), rows, options.interval, seed);
}

} // namespace quadrille
