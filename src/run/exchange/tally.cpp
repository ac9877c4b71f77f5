#include "run/exchange/tally.h"

#include <fmt/ranges.h>

#include <numeric>

namespace quadrille {
namespace {

/// Such as ".45" and "1.0".
std::string inThreeSigns(double probability)
{
    const std::string text = fmt::format("{:.2f}", probability);
    return text.starts_with('1') ? "1.0" : text.substr(1);
}

/// The replicas' numbers, with an x between those that `sources`, which may be empty, has exchanged.
std::string rowOfReplicas(std::string_view label, int count, std::span<const int> sources = {})
{
    std::string row = fmt::format("Repl {:2}  0", label);
    for (int replica = 1; replica < count; ++replica)
        row +=
            fmt::format(" {} {:2}", !sources.empty() && sources[replica] == replica - 1 ? 'x' : ' ', replica);
    return row + '\n';
}

/// With a cell under each gap of that row.
std::string rowOfPairs(std::string_view label, int count, const std::function<std::string(int upper)>& cell)
{
    std::string row = fmt::format("Repl {:2} ", label);
    for (int upper = 1; upper < count; ++upper)
        row += fmt::format(" {:>4}", cell(upper));
    return row + '\n';
}

} // namespace

ExchangeTally::ExchangeTally(const Ladder& ladder, std::span<const double> numbers)
    : ladder_(ladder), probabilities_(size_), moves_(size_t{1} * size_ * size_), origins_(size_)
{
    std::iota(origins_.begin(), origins_.end(), 0);
    const std::vector<double> fresh = this->numbers();
    if (numbers.size() != fresh.size() || numbers.front() != fresh.front()) return;
    auto next = numbers.begin() + 1;
    for (std::vector<double>* part : {&attempts_, &probabilities_, &moves_, &origins_})
        for (double& value : *part)
            value = *next++;
}

std::vector<double> ExchangeTally::numbers() const
{
    std::vector<double> all{ladder_.options.trialCount > 0 ? 1.0 : 0.0};
    for (const std::vector<double>* part : {&attempts_, &probabilities_, &moves_, &origins_})
        all.insert(all.end(), part->begin(), part->end());
    return all;
}

void ExchangeTally::add(const Attempt& attempt)
{
    ++attempts_[attempt.step / ladder_.options.interval % 2];
    for (const Attempt::Trial& trial : attempt.trials)
        probabilities_[trial.upper] += trial.probability;
    const std::vector<double> before = origins_;
    for (int replica = 0; replica < size_; ++replica) {
        ++moves_[replica * size_ + attempt.sources[replica]];
        origins_[replica] = before[attempt.sources[replica]];
    }
}

std::string ExchangeTally::describe(const Attempt& attempt, double time, int replica) const
{
    std::string text = fmt::format("Replica exchange at step {} time {:.5f}\n", attempt.step, time);
    if (ladder_.options.trialCount > 0)
        return text + fmt::format("Accepted Exchanges:   {}\nOrder After Exchange: {}\n",
                                  fmt::join(attempt.sources, " "), fmt::join(origins_, " "));

    std::vector<std::string> cells(size_);
    for (const auto& [upper, energyTerm, volumeTerm, probability] : attempt.trials) {
        cells[upper] = inThreeSigns(probability);
        if (replica != upper && replica != upper - 1) continue;
        text += fmt::format("Repl {} <-> {}  dE_term = {:>10.3e} (kT)\n", upper - 1, upper, energyTerm);
        if (ladder_.rungs[replica].pressure != 0 || volumeTerm != 0)
            text += fmt::format("  dpV = {:>10.3e}  d = {:>10.3e}\n", volumeTerm, energyTerm + volumeTerm);
    }
    return text + rowOfReplicas("ex", size_, attempt.sources) +
           rowOfPairs("pr", size_, [&](int upper) { return cells[upper]; });
}

std::string ExchangeTally::describeNeighbours() const
{
    const auto exchanges = [&](int upper) { return moves_[upper * size_ + upper - 1]; };
    const auto mean = [&](int upper, double sum) {
        return inThreeSigns(sum / std::max(attempts_[upper % 2], 1.0));
    };
    const auto table = [&](std::string_view title, const std::function<std::string(int)>& cell) {
        return fmt::format("Repl  {}:\n{}{}", title, rowOfReplicas("", size_), rowOfPairs("", size_, cell));
    };
    return fmt::format("Repl  {} attempts, {} odd, {} even\n", attempts_[0] + attempts_[1], attempts_[1],
                       attempts_[0]) +
           table("average probabilities", [&](int upper) { return mean(upper, probabilities_[upper]); }) +
           table("number of exchanges", [&](int upper) { return fmt::to_string(exchanges(upper)); }) +
           table("average number of exchanges", [&](int upper) { return mean(upper, exchanges(upper)); });
}

/// As detailed balance makes the matrix symmetric, each move counts half in either direction.
std::string ExchangeTally::describe() const
{
    std::string text = "Replica exchange statistics\n";
    if (ladder_.options.trialCount == 0) text += describeNeighbours();
    text += fmt::format("\nRepl{:{}}Empirical Transition Matrix\nRepl", "", 4 * size_);
    for (int column = 1; column <= size_; ++column)
        text += fmt::format("{:8}", column);
    const double halves = 2 * std::max(attempts_[0] + attempts_[1], 1.0);
    for (int row = 0; row < size_; ++row) {
        text += "\nRepl";
        for (int column = 0; column < size_; ++column)
            text += fmt::format("{:8.4f}",
                                (moves_[row * size_ + column] + moves_[column * size_ + row]) / halves);
        text += fmt::format("{:3}", row);
    }
    return text;
}

} // namespace quadrille
