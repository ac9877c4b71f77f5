// The processes that a launcher started together.
#pragma once

#include "comm/communicator.h"

#include <functional>
#include <optional>

namespace quadrille {

/// The number of processes that the launcher says it started.
struct LaunchedCount {
    int least = 1;
    bool isExact = true; ///< some launchers tell only MPI

    [[nodiscard]] bool isOne() const { return least == 1 && isExact; }
};

/// Starts MPI, and ends it. A process may make only one.
class Job {
public:
    /// For one process, MPI is left alone. Throws UnsupportedError if there are several, and MPI is not built
    /// in, or does not join them up.
    /// `gpu` is kept until MPI has ended: Open MPI copies from GPU to GPU only if the process has a CUDA
    /// context when it starts, and otherwise goes through the host, tens of times more slowly.
    explicit Job(LaunchedCount launched, std::shared_ptr<void> gpu = {});
    ~Job();
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    [[nodiscard]] const Communicator& ranks() const { return ranks_; }

    /// What the library says when asked whether it takes CUDA's memory; nothing if it can't say. A yes
    /// may only mean that it was built to.
    [[nodiscard]] std::optional<bool> isCudaAware() const;

    /// The ranks call this together, straight after the job has started. Returns a rank that has not, as it
    /// runs some other program; the caller must then `fail`.
    [[nodiscard]] std::optional<int> callRoll() const;

    /// For a rank that has met an error. However many do, one of them calls `report`. It returns if all ranks
    /// have failed, and otherwise ends every process within seconds.
    void fail(const std::function<void(bool allHaveFailed)>& report) const;

private:
    std::shared_ptr<void> gpu_;
    Communicator ranks_;
    Communicator failures_; ///< the same ranks, whose messages can't be taken for those of the run
};

} // namespace quadrille
