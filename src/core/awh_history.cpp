#include "core/awh_history.h"

#include "core/errors.h"

#include <cstring>

namespace quadrille {
namespace {

constexpr const char* lambdaStateName = "lambda-state";

std::string nameOfAwhArray(int bias, std::string_view part)
{
    return fmt::format("awh{}-{}", bias + 1, part);
}

/// Calls `visit` with the name of each array of the history, and that array.
template <typename History, typename Visit>
void visitAwhArrays(History& history, const Visit& visit)
{
    visit("estimates", history.estimates);
    visit("counts", history.counts);
    visit("samples", history.samples);
    visit("correlations", history.correlations);
    visit("axes", history.axes);
    visit("missed-updates", history.missedUpdates);
}

} // namespace

void storeAwhHistory(ForceHistory& arrays, int bias, const AwhHistory& history)
{
    const auto numbers = [](auto... values) { return std::vector{static_cast<double>(values)...}; };
    const AwhStage& stage = history.stage;
    arrays[nameOfAwhArray(bias, "state")] = numbers(
        stage.size, stage.logSampleWeight, stage.logCoveringWeight, stage.updateCount, stage.isInitial,
        stage.awaitsEquilibrium, stage.hasToldOfWait, stage.warningCount, history.umbrella, history.offset);
    visitAwhArrays(history, [&]<typename Record>(const char* part, const std::vector<Record>& records) {
        std::vector<double>& array = arrays[nameOfAwhArray(bias, part)];
        array.resize(records.size() * sizeof(Record) / sizeof(double));
        if (!array.empty()) std::memcpy(array.data(), records.data(), records.size() * sizeof(Record));
    });
}

AwhHistory loadAwhHistory(const ForceHistory& arrays, int bias)
{
    const auto require = [&](bool condition) {
        if (!condition) throw InputError("The history of AWH's bias {} is missing or damaged.", bias + 1);
    };
    const auto arrayOf = [&](const char* part) -> const std::vector<double>& {
        const auto found = arrays.find(nameOfAwhArray(bias, part));
        require(found != arrays.end());
        return found->second;
    };
    AwhHistory history;
    visitAwhArrays(history, [&]<typename Record>(const char* part, std::vector<Record>& records) {
        const std::vector<double>& array = arrayOf(part);
        const size_t bytes = array.size() * sizeof(double);
        require(bytes % sizeof(Record) == 0);
        records.resize(bytes / sizeof(Record));
        if (bytes > 0) std::memcpy(static_cast<void*>(records.data()), array.data(), bytes);
    });

    const size_t size = history.estimates.size();
    const auto below = [&](double number, double limit) {
        require(number >= 0 && number < limit);
        return static_cast<std::int64_t>(number);
    };
    const std::vector<double>& state = arrayOf("state");
    require(state.size() == 10 && state[0] > 0 && history.counts.size() == size &&
            history.samples.size() == size &&
            (history.missedUpdates.empty() || history.missedUpdates.size() == size));
    history.stage = {state[0],      state[1],      state[2],      below(state[3], 0x1p53),
                     state[4] != 0, state[5] != 0, state[6] != 0, static_cast<int>(below(state[7], 0x1p31))};
    history.umbrella = static_cast<int>(below(state[8], static_cast<double>(size)));
    history.offset = state[9];
    for (const AwhCorrelation& correlation : history.correlations)
        require(correlation.point >= 0 && correlation.point < static_cast<double>(size) &&
                correlation.blockLength > 0);
    for (const double missed : history.missedUpdates)
        require(missed >= 0 && missed <= state[3]);
    return history;
}

void storeLambdaState(ForceHistory& arrays, int state)
{
    arrays[lambdaStateName] = {static_cast<double>(state)};
}

std::optional<int> loadLambdaState(const ForceHistory& arrays)
{
    const auto found = arrays.find(lambdaStateName);
    return found == arrays.end() ? std::nullopt : std::optional(static_cast<int>(found->second.at(0)));
}

} // namespace quadrille
