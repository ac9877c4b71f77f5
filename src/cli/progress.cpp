#include "cli/progress.h"

#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace quadrille::cli {

bool standardErrorIsTerminal()
{
    return isatty(STDERR_FILENO) != 0;
}

Progress::~Progress()
{
    if (lineIsOpen_) std::fputc('\n', stderr);
}

Report Progress::advance(Simulation& simulation, std::int64_t untilStep)
{
    if (!firstStep_) firstStep_ = simulation.nextStep();
    if (!shown_) return simulation.advance(untilStep);

    // Each stop waits for the device, so they are few.
    constexpr std::int64_t longestStride = 1000;
    const std::int64_t stride = settings_.stepCount < 0
                                    ? longestStride
                                    : std::clamp<std::int64_t>(settings_.stepCount / 20, 1, longestStride);
    Report report = simulation.advance(std::min(untilStep, simulation.nextStep() + stride));
    if (!simulation.domain().ranks().isFirst()) return report;
    if (simulation.finished() || sinceShown_.seconds() >= (onTerminal_ ? 0.2 : 10)) show(report.step);
    return report;
}

void Progress::show(std::int64_t step)
{
    const std::int64_t done = step - *firstStep_ + 1, lastStep = settings_.firstStep + settings_.stepCount;
    const double seconds = sinceStart_.seconds();
    std::string line = fmt::format("step {}", step);
    if (settings_.stepCount >= 0) {
        const auto left =
            std::llround(seconds * static_cast<double>(lastStep - step) / static_cast<double>(done));
        line += fmt::format(" of {}, {}:{:02}:{:02} left", lastStep, left / 3600, left / 60 % 60, left % 60);
    }
    line += fmt::format(", {:.1f} ns/day so far", nsPerDay(done, settings_.timeStep, seconds));
    lineIsOpen_ = shown_ && onTerminal_ && step != lastStep;
    if (onTerminal_)
        tellUser("\r{}\033[K{}", line, lineIsOpen_ ? "" : "\n");
    else
        tellUser("{}\n", line);
    sinceShown_ = {};
}

} // namespace quadrille::cli
