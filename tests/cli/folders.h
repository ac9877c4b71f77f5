// Running `mdrun -multidir`, in one process or under the real mpirun.
#pragma once

#include "cli/program.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace quadrille::test {

using testing::AllOf, testing::EndsWith, testing::HasSubstr, testing::Not;

inline Words onRanks(int count)
{
    return count > 1 ? Words{TEST_LAUNCHER, TEST_MPIRUN, std::to_string(count)} : Words{};
}

/// One alone, or with these others if there is MPI.
inline std::vector<int> oneRankAnd(std::vector<int> counts)
{
    if (std::string_view(TEST_MPIRUN).empty()) counts.clear();
    counts.insert(counts.begin(), 1);
    return counts;
}

class Folders : public testing::Test {
protected:
    /// Makes a folder with a run input, or replaces its input.
    void add(const std::string& name, const std::string& system, const std::string& mdp = "")
    {
        if (std::filesystem::create_directory(folder / name)) names.push_back(name);
        grompp(folder, system, {.mdp = mdp, .output = name + "/topol.tpr"});
    }

    [[nodiscard]] Words command(const Words& flags) const
    {
        return Words{"env"} + variables +
               Words{programPath(), "mdrun", "-nb", "cpu", "-pin", "off", "-nobackup", "-multidir"} + names +
               flags;
    }

    CommandResult run(const Words& flags = {}, int rankCount = 1)
    {
        return runCommand(folder, onRanks(rankCount) + command(flags));
    }

    /// Runs the shell's `action` on the process $pid once `condition` holds.
    CommandResult runUntil(const std::string& condition, const std::string& action, const Words& flags)
    {
        const std::string script = fmt::format(
            R"("$@" & pid=$!; until {}; do kill -0 $pid || exit 9; sleep 0.01; done; {}; wait $pid)",
            condition, action);
        return runCommand(folder, Words{"sh", "-c", script, "sh"} + command(flags));
    }

    [[nodiscard]] std::string logOf(const std::string& name) const
    {
        return readFile(folder / name / "md.log");
    }
    [[nodiscard]] bool has(const std::string& path) const { return std::filesystem::exists(folder / path); }

    /// The bytes of each folder's results.
    [[nodiscard]] std::string results() const
    {
        std::string bytes;
        for (const std::string& name : names)
            for (const char* file : {"traj.trr", "ener.edr", "confout.gro"})
                bytes += readFile(folder / name / file);
        return bytes;
    }

    void removeResults()
    {
        for (const std::string& name : names)
            for (const char* file :
                 {"traj.trr", "ener.edr", "confout.gro", "md.log", "state.cpt", "state_prev.cpt"})
                std::filesystem::remove(folder / name / file);
    }

    ScratchFolder folder;
    Words names, variables;
};

} // namespace quadrille::test
