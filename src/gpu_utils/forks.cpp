#include "gpu_utils/forks.h"

#include "core/errors.h"

#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <sstream>
#include <thread>

namespace quadrille {
namespace {

/// A thread that does another's work while that one sleeps. It lasts as long as the process.
class StandIn {
public:
    StandIn()
    try {
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error& error) {
        throw DeviceError("No thread can be started: {}. Use threads = 1.", error.what());
    }

    void run(const std::function<void()>& work)
    {
        handOver(&work);
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return work_ == nullptr; });
    }

private:
    void handOver(const std::function<void()>* work)
    {
        {
            const std::scoped_lock lock(mutex_);
            work_ = work;
        }
        changed_.notify_all();
    }

    [[noreturn]] void serve()
    {
        omp_set_dynamic(0);
        for (;;) {
            {
                std::unique_lock lock(mutex_);
                changed_.wait(lock, [&] { return work_ != nullptr; });
            }
            (*work_)();
            handOver(nullptr);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    const std::function<void()>* work_ = nullptr;
};

/// A worker may load the library only after it was forked. The ninth field of proc_pid_stat(5) tells.
bool wasForkedWithoutExec()
{
    std::string line, skipped;
    std::getline(std::ifstream("/proc/self/stat"), line, '\0');
    std::istringstream fields(line.substr(line.rfind(')') + 1)); // the second is a name in brackets
    fields.imbue(std::locale::classic());
    for (int field = 3; field < 9; ++field)
        fields >> skipped;
    unsigned flags = 0;
    fields >> flags;
    constexpr unsigned forkedButNoExec = 0x40;
    return (flags & forkedButNoExec) != 0;
}

/// What each process begins afresh.
struct ProcessState {
    int forkCount = 0;
    /// It lets no new reader pass a waiting writer, so busy threads can't put a fork off for ever.
    pthread_rwlock_t delays = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    std::recursive_mutex sharedState;
    StandIn* standIn = nullptr;
};

constinit ProcessState thisProcess;
thread_local int ownDelayCount = 0;

void beforeFork()
{
    if (ownDelayCount == 0) pthread_rwlock_wrlock(&thisProcess.delays); // else a signal's handler is forking
    thisProcess.sharedState.lock();
}

void afterForkInParent()
{
    thisProcess.sharedState.unlock();
    if (ownDelayCount == 0) pthread_rwlock_unlock(&thisProcess.delays);
}

void afterForkInChild()
{
    const int count = thisProcess.forkCount + 1;
    new (&thisProcess) ProcessState{.forkCount = count};
}

[[gnu::constructor]] void watchForks()
{
    thisProcess.forkCount = wasForkedWithoutExec() ? 1 : 0;
    pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
}

} // namespace

int forkCount()
{
    return thisProcess.forkCount;
}

std::unique_lock<std::recursive_mutex> lockSharedState()
{
    return std::unique_lock(thisProcess.sharedState);
}

ForkDelay::ForkDelay()
{
    if (ownDelayCount++ == 0) pthread_rwlock_rdlock(&thisProcess.delays);
}

ForkDelay::~ForkDelay()
{
    if (--ownDelayCount == 0) pthread_rwlock_unlock(&thisProcess.delays);
}

void leadTeam(const std::function<void()>& region)
{
    // The thread that forked has the child's own id. A nested team does not come from a pool.
    if (forkCount() == 0 || omp_get_level() > 0 || syscall(SYS_gettid) != getpid()) return region();
    if (thisProcess.standIn == nullptr) thisProcess.standIn = new StandIn;
    thisProcess.standIn->run(region);
}

} // namespace quadrille
