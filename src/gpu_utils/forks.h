// What keeps the library working in the child of a fork, which has only the thread that called fork.
#pragma once

#include <functional>
#include <mutex>

namespace quadrille {

/// It is 0 in a process that began with exec, and greater in every child than in its parent.
int forkCount();

/// For what all threads of the process share. A fork waits for it, so a child never finds it taken.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lockSharedState();

/// While one exists, a fork on another thread waits, and so never copies work that is half done. That work
/// must not itself wait for a driver, another rank or the caller's code, any of which may be what forks.
class ForkDelay {
public:
    ForkDelay();
    ~ForkDelay();
    ForkDelay(const ForkDelay&) = delete;
    ForkDelay& operator=(const ForkDelay&) = delete;
};

/// Calls `region`, which opens a parallel region of OpenMP and throws nothing.
///
/// libgomp keeps a pool of workers for each thread that has led a team. In a child it would wait for ever for
/// those of the thread that forked, whoever started them, so another thread leads that one's teams there.
void leadTeam(const std::function<void()>& region);

} // namespace quadrille
