#include "run/progress.h"

#include <fmt/format.h>

#include <algorithm>

namespace quadrille {

Report Progress::advance(std::int64_t untilStep, const std::function<void()>& meanwhile)
{
    if (!console_.verbose) return simulation_.advance(untilStep, meanwhile);

    // Each stop waits for the device, so they are few.
    constexpr std::int64_t longest = 1000;
    const std::int64_t interval =
        settings_.stepCount < 0 ? longest : std::clamp<std::int64_t>(settings_.stepCount / 20, 1, longest);
    Report report = simulation_.advance(std::min(untilStep, simulation_.nextStep() + interval), meanwhile);
    if (!simulation_.context().domain.ranks().isFirst()) return report;
    if (simulation_.finished() || sinceShown_.seconds() >= console_.progressSeconds) show();
    return report;
}

Report Progress::runUntil(std::int64_t untilStep)
{
    Report report;
    while (simulation_.nextStep() < untilStep)
        report = advance(untilStep);
    return report;
}

void Progress::show()
{
    const std::int64_t step = simulation_.nextStep() - 1, lastStep = settings_.lastStep();
    const std::int64_t done = step - firstStep_ + 1;
    const double seconds = sinceStart_.seconds();
    std::string line = fmt::format("step {}", step);
    if (settings_.stepCount >= 0) {
        const auto left =
            std::llround(seconds * static_cast<double>(lastStep - step) / static_cast<double>(done));
        line += fmt::format(" of {}, {}:{:02}:{:02} left", lastStep, left / 3600, left / 60 % 60, left % 60);
    }
    line += fmt::format(", {:.1f} ns/day so far", nsPerDay(done, settings_.timeStep, seconds));
    console_.progress(line, console_.verbose && step != lastStep);
    sinceShown_ = {};
}

} // namespace quadrille
