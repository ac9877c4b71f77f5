#include "cli/run_watch.h"

#include <atomic>
#include <csignal>

namespace quadrille::cli {
namespace {

std::atomic<int> caughtSignal = 0, signalCount = 0;

/// Launchers and `timeout` may pass one request on twice.
void noteSignal(int number)
{
    caughtSignal = number;
    if (++signalCount < 2) return;
    std::signal(SIGTERM, SIG_DFL);
    std::signal(SIGINT, SIG_DFL);
}

std::atomic<bool> caughtProgressSignal = false;

sigset_t progressSignal()
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    return signals;
}

bool takeProgressSignal()
{
    const sigset_t signals = progressSignal();
    const timespec noWait{};
    const bool wasPending = sigtimedwait(&signals, nullptr, &noWait) == SIGUSR1;
    return caughtProgressSignal.exchange(false) || wasPending;
}

} // namespace

/// The compiler in PoCL replaces any handler with its own, so the signal is blocked, which new threads
/// inherit. The handler serves threads that a library started before `main`.
void holdProgressSignal()
{
    std::signal(SIGUSR1, [](int /*number*/) { caughtProgressSignal = true; });
    const sigset_t signals = progressSignal();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

RunWatch::RunWatch(const CheckpointFlags& flags) : flags_(flags)
{
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGTERM, noteSignal);
    std::signal(SIGINT, noteSignal);
}

Interruption RunWatch::consult(const Communicator& ranks)
{
    std::array seen{static_cast<double>(caughtSignal), sinceStart_.seconds(), sinceCheckpoint_.seconds(),
                    takeProgressSignal() ? 1.0 : 0.0};
    ranks.maximise(seen);
    const auto [signal, seconds, unsavedSeconds, progressAsked] = seen;
    const double shareOfTime = flags_.mostHours > 0 ? seconds / (3600 * flags_.mostHours) : 0;

    Interruption found{.bySignal = signal != 0,
                       .halfTheTimeIsUp = shareOfTime >= 0.495,
                       .progressIsDue = progressAsked != 0 && ranks.isFirst()};
    if (shareOfTime >= 0.99) found.stopCause = "-maxh";
    if (found.bySignal) found.stopCause = signal == SIGINT ? "SIGINT" : "SIGTERM";
    found.checkpointIsDue = flags_.intervalMinutes >= 0 &&
                            (!found.stopCause.empty() || unsavedSeconds >= 60 * flags_.intervalMinutes);
    if (found.checkpointIsDue) sinceCheckpoint_ = {};
    return found;
}

} // namespace quadrille::cli
