#include "cli/signals.h"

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

std::function<Signals()> catchSignals()
{
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGTERM, noteSignal);
    std::signal(SIGINT, noteSignal);
    return [] { return Signals{caughtSignal, takeProgressSignal()}; };
}

} // namespace quadrille::cli
