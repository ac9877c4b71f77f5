#include "core/errors.h"
#include "hardware/launcher.h"
#include "hardware/variable.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <list>
#include <sstream>

namespace quadrille {
namespace {

/// What is made of words such as "NAME=value", of which later ones win. It reads as "4 in all, 1 of 2 here",
/// with "4+" for a count that may be higher.
std::string launchWith(const std::string& assignments)
{
    std::map<std::string, std::optional<std::string>> values;
    for (char** entry = environ; *entry != nullptr; ++entry) // the tests may themselves run under Slurm
        if (const std::string text = *entry; text.starts_with("SLURM_") || text.starts_with("PMI"))
            values[text.substr(0, text.find('='))] = std::nullopt;
    std::istringstream words(assignments);
    for (std::string word; words >> word;)
        values[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    std::list<Variable> variables;
    for (const auto& [name, value] : values)
        variables.emplace_back(name.c_str(), value ? value->c_str() : nullptr);

    const auto [count, place] = readLaunch();
    return fmt::format("{}{} in all, {} of {} here", count.least, count.isExact ? "" : "+", place.rank,
                       place.count);
}

const std::string byHand = "1 in all, 0 of 1 here";
const std::string slurmJob = "SLURM_JOB_ID=7 SLURM_NTASKS=4 ";
const std::string slurmStep = slurmJob + "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_TASKS_PER_NODE=4 "
                                         "SLURM_PROCID=0 SLURM_LOCALID=0 ";
const std::string slurmTerminal = slurmStep + "SLURM_PTY_PORT=1 ";
const std::string slurmPmix = "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 PMIX_SERVER_URI2=a ";
const std::string slurmPmi = "PMI_RANK=0 PMI_SIZE=4 PMI_JOBID=7.0 ";

TEST(Launchers, AreKnownByTheirVariablesAlsoInAShellOfSlurms)
{
    const std::pair<std::string, std::string> cases[] = {
        {"OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=3 PMIX_RANK=4",
         "6 in all, 1 of 3 here"},
        {"PMI_SIZE=6 PMI_RANK=0 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=3", "6 in all, 0 of 3 here"},
        {"PMI_SIZE=1 PMI_RANK=0 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1", byHand},
        {"PMI_PORT=a:1 PMI_ID=0 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2", "2+ in all, 0 of 2 here"},
        {"PMI_PORT=a:1 PMI_ID=5 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2", "6+ in all, 1 of 2 here"},
        {"PMI_PORT=a:1 PMI_ID=0 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1", "1+ in all, 0 of 1 here"},
        {"PMIX_RANK=0 PMIX_NAMESPACE=prte@1 PMIX_SERVER_URI41=a", "1+ in all, 0 of 1 here"},
        {"PMIX_RANK=5 PMIX_NAMESPACE=a PMIX_SERVER_URI2=a PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4",
         "6+ in all, 1 of 4 here"}};
    for (const std::string& shell :
         {std::string(), slurmJob, slurmTerminal + slurmPmix, slurmTerminal + slurmPmi})
        for (const auto& [variables, expected] : cases)
            EXPECT_EQ(launchWith(shell + variables), expected) << shell << variables;

    EXPECT_EQ(launchWith(""), byHand);
    EXPECT_EQ(launchWith("PMI_SIZE=2"), "2 in all, 0 of 1 here");
    EXPECT_EQ(launchWith("PMIX_RANK=2"), "3+ in all, 0 of 1 here");
    EXPECT_THROW(launchWith("PMI_SIZE=two"), InputError);
}

TEST(Launchers, OfSlurmGiveEachNodeItsOwnCount)
{
    const std::string uneven =
        slurmStep + slurmPmix + "SLURM_STEP_NUM_TASKS=8 SLURM_STEP_TASKS_PER_NODE=2(x2),3,1 ";
    EXPECT_EQ(launchWith(uneven + "SLURM_NODEID=1 SLURM_LOCALID=1"), "8 in all, 1 of 2 here");
    EXPECT_EQ(launchWith(uneven + "SLURM_NODEID=2 SLURM_LOCALID=2"), "8 in all, 2 of 3 here");
    EXPECT_EQ(launchWith(uneven + "SLURM_NODEID=3 SLURM_LOCALID=0"), "8 in all, 0 of 1 here");
}

TEST(Launchers, AreNotSeenInWhatAShellOfSlurmsPassesOn)
{
    for (const std::string& shell :
         {slurmJob, slurmJob + "SLURM_PROCID=0 ", slurmTerminal, slurmStep + "SLURM_STEP_ID=4294967290 ",
          slurmStep + "SLURM_STEP_ID=-5 "})
        for (const std::string& inherited : {std::string(), slurmPmi, slurmPmix})
            EXPECT_EQ(launchWith(shell + inherited), byHand) << shell << inherited;

    // A step that is started from the terminal.
    EXPECT_EQ(launchWith(slurmTerminal + "SLURM_PROCID=1 SLURM_LOCALID=1"), "4 in all, 1 of 4 here");
    EXPECT_EQ(launchWith(slurmTerminal + fmt::format("SLURM_TASK_PID={}", getpid())),
              "4 in all, 0 of 4 here");
}

TEST(Launchers, WithALineToThemAreBelievedUnlessItIsSlurms)
{
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    const std::string line = fmt::format("PMI_FD={} PMI_SIZE=3 ", ends[0]);
    EXPECT_EQ(launchWith(slurmJob + line), "3 in all, 0 of 1 here");
    EXPECT_EQ(launchWith(slurmTerminal + slurmPmi + line), byHand);
    for (const int end : ends)
        close(end);
    EXPECT_EQ(launchWith(slurmJob + line), byHand);
}

} // namespace
} // namespace quadrille
