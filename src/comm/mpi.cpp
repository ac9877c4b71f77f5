// The only file that calls MPI. A call that fails ends the job, by MPI's default.
#include "comm/borrowed.h"
#include "comm/job.h"
#include "comm/transport.h"
#include "core/errors.h"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <list>
#include <thread>

namespace quadrille {
namespace {

/// The ranks of another release may see these, so none may change its number.
enum Tag { postedTag, failureTag, evenExchangeTag, oddExchangeTag, rollCallTag, letterTag };

int countOf(size_t size)
{
    if (size > std::numeric_limits<int>::max())
        throw UnsupportedError("A message of {} bytes is more than MPI can send. Use more ranks.", size);
    return static_cast<int>(size);
}

/// Adds its own lifetime to a sum.
class [[nodiscard]] Timed {
public:
    explicit Timed(double& seconds) : seconds_(seconds) {}
    ~Timed() { seconds_ += MPI_Wtime() - start_; }
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;

private:
    double& seconds_;
    double start_ = MPI_Wtime();
};

struct Requests final : MessagesInFlight {
    explicit Requests(double& seconds) : waitedSeconds(seconds) {}

    void wait() override
    {
        const Timed timed(waitedSeconds);
        MPI_Waitall(countOf(pending.size()), pending.data(), MPI_STATUSES_IGNORE);
    }

    [[nodiscard]] bool areDone()
    {
        int done = 0;
        MPI_Testall(countOf(pending.size()), pending.data(), &done, MPI_STATUSES_IGNORE);
        return done != 0;
    }

    MPI_Request* add() { return &pending.emplace_back(); }

    double& waitedSeconds;
    std::vector<MPI_Request> pending;
};

bool isMpiRunning()
{
    int hasStarted = 0, hasEnded = 0;
    MPI_Initialized(&hasStarted);
    MPI_Finalized(&hasEnded);
    return hasStarted != 0 && hasEnded == 0;
}

/// Whether `isDone` came true in time. Messages move only while it is asked, so at first it is asked often.
bool pollFor(double seconds, const std::function<bool()>& isDone)
{
    constexpr double eagerSeconds = 0.05;
    for (const double start = MPI_Wtime(); !isDone();) {
        const double waited = MPI_Wtime() - start;
        if (waited > seconds) return false;
        if (waited > eagerSeconds) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

std::string describeMpiError(int code)
{
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_class(code, &code); // whose description is one line
    MPI_Error_string(code, text.data(), &length);
    return fmt::format("MPI reported '{}'", text.data());
}

/// A Job's communicators last as long as it does: freeing one is collective, and a failing rank unwinds
/// alone. Those in another's program are `freed`, as it may make any number of them.
class MpiTransport final : public Transport {
public:
    explicit MpiTransport(MPI_Comm group, bool freed = false) : group_(group), freed_(freed)
    {
        MPI_Comm_rank(group, &rank_);
        MPI_Comm_size(group, &size_);
    }

    ~MpiTransport() override
    {
        if (freed_ && isMpiRunning()) MPI_Comm_free(&group_);
    }

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }
    [[nodiscard]] int fortranHandle() const override { return MPI_Comm_c2f(group_); }
    [[nodiscard]] MPI_Comm group() const { return group_; }

    void sum(std::span<std::int64_t> values) override
    {
        const Timed timed(waitedSeconds);
        MPI_Allreduce(MPI_IN_PLACE, values.data(), countOf(values.size()), MPI_INT64_T, MPI_SUM, group_);
    }

    void maximise(std::span<double> values) override
    {
        const Timed timed(waitedSeconds);
        MPI_Allreduce(MPI_IN_PLACE, values.data(), countOf(values.size()), MPI_DOUBLE, MPI_MAX, group_);
    }

    void broadcast(std::span<std::byte> bytes, int from) override
    {
        const Timed timed(waitedSeconds);
        MPI_Bcast(bytes.data(), countOf(bytes.size()), MPI_BYTE, from, group_);
    }

    void allGather(std::span<const std::byte> own, std::span<std::byte> all) override
    {
        const Timed timed(waitedSeconds);
        const int count = countOf(own.size());
        MPI_Allgather(own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, group_);
    }

    /// The nonblocking consensus of Hoefler, Siebert and Lumsdaine, PPoPP 2010: a rank enters a barrier once
    /// its own messages have been taken, and goes on receiving until all ranks have.
    ByRank<std::byte> exchange(const std::map<int, std::span<const std::byte>>& outgoing) override
    {
        const Timed timed(waitedSeconds);
        // A rank may be one exchange ahead of another, but not two.
        isOddExchange_ = !isOddExchange_;
        const int tag = isOddExchange_ ? oddExchangeTag : evenExchangeTag;
        Requests requests(waitedSeconds);
        for (const auto& [rank, bytes] : outgoing)
            MPI_Issend(bytes.data(), countOf(bytes.size()), MPI_BYTE, rank, tag, group_, requests.add());

        ByRank<std::byte> incoming;
        const auto receiveUntilDone = [&] {
            while (!requests.areDone()) {
                int arrived = 0, count = 0;
                MPI_Status status;
                MPI_Iprobe(MPI_ANY_SOURCE, tag, group_, &arrived, &status);
                if (arrived == 0) continue;
                MPI_Get_count(&status, MPI_BYTE, &count);
                std::vector<std::byte>& bytes = incoming[status.MPI_SOURCE];
                bytes.resize(count);
                MPI_Recv(bytes.data(), count, MPI_BYTE, status.MPI_SOURCE, tag, group_, MPI_STATUS_IGNORE);
            }
        };
        receiveUntilDone();
        MPI_Ibarrier(group_, requests.add());
        receiveUntilDone();
        return incoming;
    }

    std::shared_ptr<Transport> split(int group) override
    {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(group_, group, rank_, &part);
        auto transport = std::make_shared<MpiTransport>(part, freed_);
        transport->takesCudaMemory = takesCudaMemory;
        return transport;
    }

    std::shared_ptr<Transport> onThisNode() override
    {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split_type(group_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
        return std::make_shared<MpiTransport>(part, freed_);
    }

    std::unique_ptr<MessagesInFlight> post(std::span<const Message> sends,
                                           std::span<const Message> receives) override
    {
        const Timed timed(waitedSeconds);
        auto requests = std::make_unique<Requests>(waitedSeconds);
        for (const auto& [rank, bytes, size] : receives)
            MPI_Irecv(bytes, countOf(size), MPI_BYTE, rank, postedTag, group_, requests->add());
        for (const auto& [rank, bytes, size] : sends)
            MPI_Isend(bytes, countOf(size), MPI_BYTE, rank, postedTag, group_, requests->add());
        return requests;
    }

    std::string attempt(std::span<const Message> sends, std::span<const Message> receives,
                        double seconds) override
    {
        // It is never freed, so that no message that was given up can turn up in a later one.
        MPI_Comm apart = MPI_COMM_NULL;
        MPI_Comm_dup(group_, &apart);
        MPI_Comm_set_errhandler(apart, MPI_ERRORS_RETURN);
        int error = MPI_SUCCESS;
        const auto note = [&](int code) { error = error == MPI_SUCCESS ? code : error; };

        std::vector<MPI_Request> requests(receives.size() + sends.size(), MPI_REQUEST_NULL);
        MPI_Request* next = requests.data();
        for (const auto& [rank, bytes, size] : receives)
            note(MPI_Irecv(bytes, countOf(size), MPI_BYTE, rank, postedTag, apart, next++));
        for (const auto& [rank, bytes, size] : sends)
            note(MPI_Isend(bytes, countOf(size), MPI_BYTE, rank, postedTag, apart, next++));
        const bool isOver = pollFor(seconds, [&] {
            bool areDone = true;
            for (MPI_Request& request : requests) {
                int done = 0;
                if (error == MPI_SUCCESS) note(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
                areDone = areDone && done != 0;
            }
            return areDone || error != MPI_SUCCESS;
        });
        for (size_t n = 0; n < requests.size(); ++n) {
            if (requests[n] == MPI_REQUEST_NULL) continue;
            if (n < receives.size()) MPI_Cancel(&requests[n]);
            MPI_Request_free(&requests[n]);
        }
        if (error != MPI_SUCCESS) return describeMpiError(error);
        return isOver ? "" : fmt::format("the messages had not passed after {:g} s", seconds);
    }

    void sendLetter(int rank, std::string letter) override
    {
        auto& [bytes, request] = unsent_.emplace_back(std::move(letter), MPI_REQUEST_NULL);
        MPI_Isend(bytes.data(), countOf(bytes.size()), MPI_BYTE, rank, letterTag, group_, &request);
    }

    std::vector<std::string> takeLetters() override
    {
        std::vector<std::string> letters;
        while (true) {
            int arrived = 0, count = 0;
            MPI_Status status;
            MPI_Iprobe(MPI_ANY_SOURCE, letterTag, group_, &arrived, &status);
            if (arrived == 0) return letters;
            MPI_Get_count(&status, MPI_BYTE, &count);
            MPI_Recv(letters.emplace_back(count, '\0').data(), count, MPI_BYTE, status.MPI_SOURCE, letterTag,
                     group_, MPI_STATUS_IGNORE);
        }
    }

    bool hasUnsentLetters() override
    {
        unsent_.remove_if([](auto& letter) {
            int done = 0;
            MPI_Test(&letter.second, &done, MPI_STATUS_IGNORE);
            return done != 0;
        });
        return !unsent_.empty();
    }

    [[nodiscard]] bool servesThreads() const override
    {
        int level = 0;
        MPI_Query_thread(&level);
        return level >= MPI_THREAD_SERIALIZED;
    }

private:
    MPI_Comm group_;
    bool freed_;
    int rank_ = 0, size_ = 1;
    bool isOddExchange_ = false;
    std::list<std::pair<std::string, MPI_Request>> unsent_;
};

MPI_Comm groupOf(const Communicator& ranks)
{
    return dynamic_cast<MpiTransport&>(ranks.transport()).group();
}

} // namespace

Communicator borrowRanks(int fortranHandle)
{
    if (!isMpiRunning()) throw InputError("A communicator needs MPI to be running: call MPI_Init first.");
    MPI_Comm theirs = MPI_Comm_f2c(fortranHandle), ours = MPI_COMM_NULL;
    // Open MPI answers a handle that it does not know with a null pointer.
    if (theirs == MPI_COMM_NULL || theirs == MPI_Comm{})
        throw InputError("communicator is {}, which is not the Fortran handle of one.", fortranHandle);
    int joinsTwoGroups = 0;
    MPI_Comm_test_inter(theirs, &joinsTwoGroups);
    if (joinsTwoGroups != 0) throw InputError("communicator joins two groups of ranks. Merge them first.");
    if (MPI_Comm_dup(theirs, &ours) != MPI_SUCCESS) throw InputError("communicator can't be duplicated.");
    // It inherits the caller's handler, under which a lost message might go unnoticed here.
    MPI_Comm_set_errhandler(ours, MPI_ERRORS_ARE_FATAL);
    return Communicator(std::make_shared<MpiTransport>(ours, /*freed=*/true));
}

Job::Job(LaunchedCount launched, std::shared_ptr<void> gpu) : gpu_(std::move(gpu))
{
    if (launched.isOne()) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    ranks_ = Communicator(std::make_shared<MpiTransport>(MPI_COMM_WORLD));
    if (ranks_.isAlone()) {
        ranks_ = {};
        MPI_Finalize();
        if (launched.least == 1) return;
        throw UnsupportedError(
            "The launcher started {}{} processes, but MPI finds this one alone. Use the mpirun of "
            "the MPI that Quadrille was built with, or srun --mpi=pmix.",
            launched.isExact ? "" : "at least ", launched.least);
    }
    failures_ = ranks_.split(0);
}

Job::~Job()
{
    if (ranks_.isAlone()) return;
    // A rank that has finished waits here, where an abort still ends it cleanly.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

std::optional<bool> Job::isCudaAware() const
{
    // Open MPI and MPICH 4 have this extension. The library at run time need not be the one of the headers.
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    if (ranks_.isAlone() || query == nullptr) return std::nullopt;
    return query() != 0;
}

/// It makes no collective call, which another program's might be taken for.
std::optional<int> Job::callRoll() const
{
    if (ranks_.isAlone()) return std::nullopt;
    MPI_Comm group = groupOf(failures_);
    const int begin = ranks_.isFirst() ? 1 : 0, end = ranks_.isFirst() ? ranks_.size() : 1;
    double unused = 0;
    Requests calls(unused);
    for (int rank = begin; rank < end; ++rank)
        MPI_Issend(nullptr, 0, MPI_BYTE, rank, rollCallTag, group, calls.add());

    // All have just left the same collective call, so none can be far behind.
    constexpr double patience = 30; // s
    for (int rank = begin; rank < end; ++rank) {
        const auto hasCalled = [&] {
            int arrived = 0;
            MPI_Iprobe(rank, rollCallTag, group, &arrived, MPI_STATUS_IGNORE);
            return arrived != 0;
        };
        if (!pollFor(patience, hasCalled)) return rank;
        MPI_Recv(nullptr, 0, MPI_BYTE, rank, rollCallTag, group, MPI_STATUS_IGNORE);
    }
    calls.wait();

    // The others go on only when the first has heard from all.
    if (!ranks_.isFirst()) MPI_Recv(nullptr, 0, MPI_BYTE, 0, rollCallTag, group, MPI_STATUS_IGNORE);
    for (int rank = 1; rank < end; ++rank)
        MPI_Send(nullptr, 0, MPI_BYTE, rank, rollCallTag, group);
    return std::nullopt;
}

void Job::fail(const std::function<void(bool)>& report) const
{
    if (ranks_.isAlone()) return report(true);
    MPI_Comm group = groupOf(failures_);
    double unused = 0;
    Requests barrier(unused), notices(unused);

    constexpr double patience = 1; // s
    MPI_Ibarrier(group, barrier.add());
    const auto allHaveFailed = [&] { return barrier.areDone(); };
    const auto lowerRankHasFailed = [&] {
        int arrived = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, failureTag, group, &arrived, MPI_STATUS_IGNORE);
        return arrived != 0;
    };
    if (!pollFor(patience, allHaveFailed)) {
        // The others may be anywhere, so the lowest rank that failed speaks: each tells those above it.
        for (int rank = ranks_.rank() + 1; rank < ranks_.size(); ++rank)
            MPI_Isend(nullptr, 0, MPI_BYTE, rank, failureTag, group, notices.add());
        if (!pollFor(patience, allHaveFailed) && lowerRankHasFailed()) pollFor(10 * patience, allHaveFailed);
    }
    if (allHaveFailed()) {
        if (ranks_.isFirst()) report(true);
        return;
    }
    report(false);
    // At an abort, Hydra drops what it has not yet forwarded.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

} // namespace quadrille
