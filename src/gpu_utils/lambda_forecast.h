#pragma once

#include "core/settings.h"
#include "gpu_utils/forecast.h"
#include "gpu_utils/kernels/lambdas.h"

namespace quadrille {

inline StepLambdas toStepLambdas(const Lambdas& now, const Lambdas& next)
{
    using enum LambdaKind;
    return {float(now[Mass]),   float(now[Coulomb]),   float(now[Vdw]),
            float(now[Bonded]), float(now[Restraint]), float(next[Bonded])};
}

/// The lambdas of the coming steps, on a device.
class LambdaForecast {
public:
    /// The settings must outlive it. It begins with the first step's lambdas for all steps.
    LambdaForecast(Device& device, const RunSettings& settings)
        : settings_(settings), forecast_(device, /*interval=*/1, /*delay=*/0, /*width=*/1)
    {
        hold(at(settings.firstStep));
    }

    /// See Forecast::prepare. It costs nothing unless the lambdas move, or have jumped to another `state`.
    void prepare(std::int64_t first, std::int64_t end, std::optional<int> state)
    {
        if (state && std::exchange(state_, state) != state) {
            const Lambdas lambdas = settings_.lambdasAt(first, state);
            hold(toStepLambdas(lambdas, lambdas));
        }
        if (!settings_.lambdasMove()) return;
        if (const auto& chosen = settings_.alchemy->chosen; std::exchange(chosen_, chosen) != chosen)
            forecast_.forget();
        forecast_.prepare(first, end, [&](std::int64_t step, int) { return at(step); });
    }

    /// Every step has these, until the next `prepare`.
    void hold(StepLambdas lambdas)
    {
        forecast_.forget();
        forecast_.prepare(0, 1, [&](std::int64_t, int) { return lambdas; });
        forecast_.forget();
    }

    [[nodiscard]] StepLambdas at(std::int64_t step) const
    {
        return toStepLambdas(settings_.lambdasAt(step), settings_.lambdasAt(step + 1));
    }
    [[nodiscard]] const Buffer<StepLambdas>& ring() const { return forecast_.ring(); }

private:
    const RunSettings& settings_;
    Forecast<StepLambdas> forecast_;
    std::optional<int> state_;
    std::optional<Lambdas> chosen_;
};

} // namespace quadrille
