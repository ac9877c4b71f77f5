#include "run/simulation_set.h"

#include "run/exchange/link.h"
#include "run/watch.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include <atomic>
#include <thread>

namespace quadrille {
namespace {

int firstFolderOf(int rank, int rankCount, size_t folderCount)
{
    return static_cast<int>(folderCount * rank / rankCount);
}

/// The first rank of each folder.
std::vector<int> homesOf(int rankCount, size_t folderCount)
{
    std::vector<int> homes;
    for (int rank = 0; rank < rankCount; ++rank) {
        const int end = std::max(firstFolderOf(rank + 1, rankCount, folderCount),
                                 firstFolderOf(rank, rankCount, folderCount) + 1);
        homes.resize(end, rank);
    }
    return homes;
}

/// Each line begins with the folder. None is a passing one, which another folder's would overwrite.
Console consoleIn(const std::string& folder, const Console& common)
{
    const auto tell = [label = folder + ": ", tell = common.tell](const std::string& lines) {
        tell(label + boost::replace_all_copy(lines, "\n", '\n' + label));
    };
    return {tell, [tell](const std::string& line, bool /*isPassing*/) { tell(line); }, common.verbose};
}

} // namespace

SimulationSet::SimulationSet(const Communicator& job, std::vector<std::string> folders)
    : folders_(std::move(folders)), begin_(firstFolderOf(job.rank(), job.size(), folders_.size())),
      end_(std::max(firstFolderOf(job.rank() + 1, job.size(), folders_.size()), begin_ + 1)),
      ranks_(job.split(begin_)), switchboard_(job, homesOf(job.size(), folders_.size()))
{
    for (const std::string& folder : folders_)
        paths_.push_back(std::filesystem::weakly_canonical(folder));
    if (job.size() >= std::ssize(folders_)) firstRanks_ = job.split(ranks_.isFirst() ? 0 : 1);
}

RunOptions SimulationSet::optionsOf(int member, const RunOptions& common)
{
    RunOptions options = common;
    options.files.folder = paths_[member];
    options.decomposition.ranks = ranks_;
    options.membership = {
        &switchboard_, folders_, member, common.membership.isWalker, firstRanks_ ? &*firstRanks_ : nullptr,
        &failsWithJob_};
    options.console = consoleIn(folders_[member], common.console);
    // Whichever simulation takes a request for progress passes it on to the others.
    options.pollSignals = [this, poll = common.pollSignals, answered = 0]() mutable {
        const std::scoped_lock lock(pollMutex_);
        const Signals signals = poll();
        if (signals.progress) ++progressSignalCount_;
        return Signals{signals.stop, std::exchange(answered, progressSignalCount_) != progressSignalCount_};
    };
    return options;
}

bool SimulationSet::run(const RunOptions& common, int seatCount, const Runner& runner)
{
    std::atomic<int> next = begin_ + seatCount;
    const auto serve = [&](int seat) {
        for (int member = begin_ + seat; member < end_; member = next++)
            runMember(optionsOf(member, common), seat, member >= begin_ + seatCount, runner);
    };
    std::vector<std::jthread> threads;
    for (int seat = 1; seat < seatCount; ++seat) {
        try {
            threads.emplace_back(serve, seat);
        } catch (const std::system_error& error) {
            common.console.tell(fmt::format("{}: Error: No thread could be started: {}.",
                                            folders_[begin_ + seat], error.what()));
            switchboard_.end(begin_ + seat, Failed);
        }
    }
    serve(0);
    threads.clear();
    return conclude(common.membership.title());
}

void SimulationSet::runMember(const RunOptions& options, int seat, bool hasWaited, const Runner& runner)
{
    const int member = options.membership.number;
    try {
        Interruption end = hasWaited ? RunWatch(options).consultAfterWait() : Interruption{};
        if (end.stopCause.empty()) end = runner(options, seat);
        if (ranks_.isFirst()) switchboard_.end(member, end.bySignal ? Signalled : Done);
    } catch (const std::exception& error) {
        if (failsWithJob_) throw Error("{}: {}", folders_[member], options.files.asNamed(error.what()));
        // The first rank speaks for all, unless it is still waiting for this one.
        constexpr double patience = 2; // s
        if (!ranks_.isFirst() && switchboard_.outcomeOf(member, patience) >= Failed) return;
        const bool isCutOff = dynamic_cast<const ReplicaLost*>(&error) != nullptr;
        const std::string place =
            ranks_.isFirst() ? "" : fmt::format("On rank {} ({}): ", ranks_.rankInJob(), hostName());
        options.console.tell(
            fmt::format("{}{}{}", isCutOff ? "" : "Error: ", place, options.files.asNamed(error.what())));
        switchboard_.end(member, isCutOff ? CutOff : Failed);
    }
}

bool SimulationSet::conclude(std::string_view title)
{
    std::map<char, std::vector<std::string>> foldersByOutcome;
    for (int member = 0; member < std::ssize(folders_); ++member)
        foldersByOutcome[switchboard_.outcomeOf(member).value()].push_back(folders_[member]);
    const std::vector<std::string>&failed = foldersByOutcome[Failed], &cutOff = foldersByOutcome[CutOff];
    if (failed.empty() && cutOff.empty()) return foldersByOutcome.contains(Signalled);
    throw Error("{} of {} simulations failed{}: {}", failed.size(), folders_.size(),
                cutOff.empty() ? "" : fmt::format(", which stopped the other {}s", title),
                fmt::join(failed, " "));
}

} // namespace quadrille
