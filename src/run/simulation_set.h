#pragma once

#include "comm/switchboard.h"
#include "run/run.h"

namespace quadrille {

/// The simulations of -multidir, one in each folder, on any number of ranks. With fewer ranks than folders,
/// each rank runs several on threads of their own. Otherwise each folder has a group of ranks.
class SimulationSet {
public:
    /// Runs one simulation, on the thread of that seat. Its options have its folder, ranks and console.
    using Runner = std::function<Interruption(const RunOptions& options, int seat)>;

    /// The ranks of the job make it together.
    SimulationSet(const Communicator& job, std::vector<std::string> folders);

    /// Those that run this rank's simulations, and how many those are.
    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] int ownCount() const { return end_ - begin_; }

    /// Runs this rank's, so many at a time, and waits for those of the other ranks. One that fails says why
    /// on the console, and the others go on. At the end this throws an Error that names all that have failed,
    /// or else returns whether a signal has stopped any. See also Membership::failsWithJob.
    bool run(const RunOptions& common, int seatCount, const Runner& runner);

private:
    enum Outcome : char { Done, Signalled, Failed, CutOff };

    [[nodiscard]] RunOptions optionsOf(int member, const RunOptions& common);
    void runMember(const RunOptions& options, int seat, bool hasWaited, const Runner& runner);
    [[nodiscard]] bool conclude(std::string_view title);

    std::vector<std::string> folders_;
    int begin_, end_;                          ///< this rank's folders
    std::vector<std::filesystem::path> paths_; ///< of the folders, in full
    Communicator ranks_;
    std::optional<Communicator> firstRanks_;
    bool failsWithJob_ = false;
    Switchboard switchboard_;
    std::mutex pollMutex_;
    int progressSignalCount_ = 0;
};

} // namespace quadrille
