#include "hardware/launcher.h"

#include "hardware/variables.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>

namespace quadrille {
namespace {

/// 0 if it is unset, or no number.
int numberIn(const char* name)
{
    return std::atoi(textOf(name).c_str());
}

LaunchedCount exactCountIn(const char* name)
{
    return {integerIn(name, textOf(name), 1, 1 << 30, 1)};
}

NodePlace placeIfValid(int rank, int count)
{
    return 0 <= rank && rank < count ? NodePlace{rank, count} : NodePlace{};
}

/// Neither PMI nor PMIx has variables for it, so each launcher has its own.
NodePlace placeByLauncher()
{
    constexpr std::array<std::array<const char*, 2>, 6> names{{
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}, // Open MPI and PRRTE
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},                       // Hydra, of MPICH and Intel MPI
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},   // MVAPICH's mpirun_rsh
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},                     // HPE's PALS
        {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE"},     // IBM's jsrun
        {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"},                         // Cray's PMI
    }};
    for (const auto& [rank, count] : names)
        if (isSet(rank) && isSet(count)) return placeIfValid(numberIn(rank), numberIn(count));
    return {};
}

/// Slurm lists the tasks of its nodes as in "4(x2),3".
NodePlace placeBySlurm()
{
    std::istringstream list(textOf("SLURM_STEP_TASKS_PER_NODE"));
    int node = numberIn("SLURM_NODEID"), count = 0;
    for (std::string entry; node >= 0 && std::getline(list, entry, ',');) {
        int repeats = 1;
        if (std::sscanf(entry.c_str(), "%9d(x%9d)", &count, &repeats) < 1) return {};
        node -= std::max(repeats, 1);
    }
    return placeIfValid(numberIn("SLURM_LOCALID"), count);
}

/// For a launcher that tells only MPI how many processes there are.
Launch launchOfUnknownCount(const char* rankName)
{
    const NodePlace place = placeByLauncher();
    const int rank = integerIn(rankName, textOf(rankName), 0, 1 << 30, 0);
    return {{.least = std::max(rank + 1, place.count), .isExact = false}, place};
}

/// Hydra's -pmi-port sets no PMI_SIZE, so one that is there has been inherited.
Launch launchByPmi()
{
    if (isSet("PMI_ID") || !isSet("PMI_SIZE"))
        return launchOfUnknownCount(isSet("PMI_ID") ? "PMI_ID" : "PMI_RANK");
    return {exactCountIn("PMI_SIZE"), placeByLauncher()};
}

/// Whether a launcher other than srun waits to be called by PMI. Slurm names the job as JOB.STEP.
bool hasPmiBesideSlurm()
{
    if (isSet("MPI_LOCALNRANKS") || isSet("PMI_PORT")) return true;
    if (textOf("PMI_JOBID").starts_with(textOf("SLURM_JOB_ID") + '.')) return false;
    struct stat status = {};
    return numberIn("PMI_FD") > STDERR_FILENO && fstat(numberIn("PMI_FD"), &status) == 0 &&
           S_ISSOCK(status.st_mode);
}

/// Likewise for PMIx, whose servers give their address once for each version that they speak.
bool hasPmixBesideSlurm()
{
    constexpr std::array addresses{"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3",
                                   "PMIX_SERVER_URI4", "PMIX_SERVER_URI41"};
    return isSet("PMIX_RANK") && !textOf("PMIX_NAMESPACE").starts_with("slurm.") &&
           std::ranges::any_of(addresses, isSet);
}

/// Whether one of the words in a process's `cmdline` or `environ` has that ending.
bool hasWord(pid_t process, const char* file, const std::string& ending)
{
    std::ifstream words(fmt::format("/proc/{}/{}", process, file));
    for (std::string word; std::getline(words, word, '\0');)
        if (word.ends_with(ending)) return true;
    return false;
}

/// The process that Slurm started, which is this one or has led to it. It is 0 if that is out of sight, as
/// from a container, where the number may be another's.
pid_t slurmTask()
{
    const pid_t task = numberIn("SLURM_TASK_PID");
    return task == getpid() || hasWord(task, "environ", fmt::format("SLURM_TASK_PID={}", task)) ? task : 0;
}

/// Whether this is a command of a batch script, or of the shell of salloc or `srun --pty`. It has the
/// variables of the shell's step, or of the step that submitted the script, but no other task runs it.
bool isCommandOfSlurmShell()
{
    if (!isSet("SLURM_JOB_ID") && !isSet("SLURM_PTY_PORT")) return false;
    if (numberIn("SLURM_PROCID") != 0) return false; // the script and the terminal are the first task's
    if (!isSet("SLURM_STEP_NUM_TASKS") && !isSet("SLURM_STEP_ID")) return true;

    // The steps of the script and of salloc have the highest 32-bit numbers, which may be printed with a
    // sign.
    constexpr long long lastOrdinaryStep = 0xfffffff0;
    if (const long long step = std::atoll(textOf("SLURM_STEP_ID").c_str());
        step < 0 || step > lastOrdinaryStep)
        return true;
    const pid_t task = slurmTask();
    if (task != 0 && hasWord(task, "cmdline", "/slurm_script")) return true;

    // The steps that are started from a terminal inherit SLURM_PTY_PORT. But only a task that was given the
    // terminal leads a session, and only an interactive shell puts its commands in other process groups.
    if (!isSet("SLURM_PTY_PORT")) return false;
    return task == 0 || (task != getpid() && getsid(task) == task && getpgrp() != task);
}

} // namespace

Launch readLaunch()
{
    // These may be started within a step of Slurm's, whose variables their ranks then have too.
    if (isSet("OMPI_COMM_WORLD_SIZE")) return {exactCountIn("OMPI_COMM_WORLD_SIZE"), placeByLauncher()};
    if (hasPmiBesideSlurm()) return launchByPmi();
    if (hasPmixBesideSlurm()) return launchOfUnknownCount("PMIX_RANK");

    if (isCommandOfSlurmShell()) return {};
    if (isSet("SLURM_STEP_NUM_TASKS")) return {exactCountIn("SLURM_STEP_NUM_TASKS"), placeBySlurm()};
    if (isSet("PMI_SIZE")) return launchByPmi();
    if (isSet("PMIX_RANK")) return launchOfUnknownCount("PMIX_RANK");
    return {};
}

} // namespace quadrille
