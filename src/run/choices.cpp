#include "run/choices.h"

#include "core/awh_history.h"
#include "core/errors.h"

#include <fmt/ranges.h>

namespace quadrille {
namespace {

constexpr const char* chosenTemperaturesName = "chosen temperatures";

void applyTemperatures(std::span<const double> temperatures, RunSettings& settings)
{
    for (size_t n = 0; n < temperatures.size(); ++n) {
        settings.thermostat.groups[n].temperature = temperatures[n];
        settings.thermostat.groups[n].annealing = {};
    }
    if (settings.barostat.temperature >= 0) settings.barostat.temperature = temperatures[0];
    const bool isUniform = std::ranges::min(temperatures) == std::ranges::max(temperatures);
    if (settings.alchemy)
        settings.alchemy->dhdl.temperature = isUniform ? std::optional(temperatures[0]) : std::nullopt;
}

} // namespace

Choices Choices::storedIn(const ForceHistory& history, const RunSettings& settings)
{
    const auto require = [](bool fits, const char* what) {
        if (!fits) throw InputError("The checkpoint has {} that don't fit the run input.", what);
    };
    Choices choices;
    if (history.contains(chosenTemperaturesName)) {
        choices.temperatures = history.at(chosenTemperaturesName);
        require(choices.temperatures.size() == settings.thermostat.groups.size(), chosenTemperaturesName);
    }
    if (!history.contains(chosenLambdasName)) return choices;
    const std::vector<double>& values = history.at(chosenLambdasName);
    require(settings.alchemy && values.size() == 3 + lambdaKinds.size(), chosenLambdasName);
    for (const double state : {values[0], values[1]})
        require(state >= -1 && state < static_cast<double>(settings.alchemy->states.size()),
                chosenLambdasName);
    choices.state = static_cast<int>(values[0]);
    choices.firstState = static_cast<int>(values[1]);
    choices.firstLambda = values[2];
    std::ranges::copy(std::span(values).subspan(3), choices.lambdas.emplace().values.begin());
    require(choices.state < 0 || settings.alchemy->states[choices.state] == choices.lambdas,
            chosenLambdasName);
    return choices;
}

void Choices::save(ForceHistory& history) const
{
    if (!temperatures.empty()) history[chosenTemperaturesName] = temperatures;
    if (!lambdas) return;
    std::vector<double>& values = history[chosenLambdasName] = {1.0 * state, 1.0 * firstState, firstLambda};
    std::ranges::copy(lambdas->values, std::back_inserter(values));
    if (state >= 0) storeLambdaState(history, state);
}

void Choices::applyTo(RunSettings& settings) const
{
    if (!temperatures.empty()) applyTemperatures(temperatures, settings);
    if (!lambdas) return;
    AlchemySettings& alchemy = settings.alchemy.value();
    alchemy.chosen = lambdas;
    if (firstState < 0 && firstLambda < 0) return;
    alchemy.state = firstState;
    alchemy.start = firstLambda;
    alchemy.perStep = 0;
}

std::string Choices::describe(std::int64_t step) const
{
    std::vector<std::string> parts;
    if (!temperatures.empty()) parts.push_back(fmt::format("ref-t = {:g}", fmt::join(temperatures, " ")));
    if (lambdas) parts.push_back(fmt::format("the lambdas ({:g})", fmt::join(lambdas->values, ", ")));
    if (parts.empty()) return {};
    return fmt::format("Note: from step {} on, the run has {}, as set through the library.", step,
                       fmt::join(parts, " and "));
}

} // namespace quadrille
