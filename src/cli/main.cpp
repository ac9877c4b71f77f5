#include "cli/commands.h"
#include "cli/version.h"
#include "core/errors.h"
#include "hardware/environment.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace quadrille::cli {
namespace {

struct Command {
    std::string_view name, summary;
    void (*run)(const CommandLine&, const Job&);
    bool spansRanks = false; ///< or else each process that a launcher starts is on its own
};

template <void (*command)(const CommandLine&)>
void alone(const CommandLine& line, const Job& /*job*/)
{
    command(line);
}

constexpr std::array commands = {
    Command{"mdrun", "Simulate a GROMACS run input (.tpr)", mdrun, true},
    Command{"bench", "Time a built-in system", alone<bench>},
    Command{"devices", "List the devices that Quadrille can use", alone<devices>},
};

void printHelp()
{
    fmt::print("Usage: quadrille COMMAND [FLAGS]\n\n");
    for (const Command& command : commands)
        fmt::print("  {:<10} {}\n", command.name, command.summary);
    fmt::print("\n`quadrille COMMAND -h` lists a command's flags, and `quadrille -version` the version.\n");
}

void run(const CommandLine& line, std::optional<Job>& job)
{
    const std::string word = line.size() > 1 ? line[1] : "-h";
    const auto* command = std::ranges::find(commands, word, &Command::name);
    if (command != commands.end())
        command->run(line, job.emplace(command->spansRanks ? launchedProcessCount() : 1));
    else if (word == "-version" || word == "--version")
        fmt::print("Quadrille {}\n", version);
    else if (word == "-h" || word == "-help" || word == "--help")
        printHelp();
    else
        throw InputError("Unknown command '{}'. `quadrille -h` lists the commands.", word);
    if (std::fflush(stdout) != 0) throw OutputError("Can't write standard output: {}.", std::strerror(errno));
}

} // namespace
} // namespace quadrille::cli

int main(int argc, char** argv)
{
    std::optional<quadrille::Job> job;
    std::string message;
    try {
        quadrille::cli::run({argv, argv + argc}, job);
        return EXIT_SUCCESS;
    } catch (const std::bad_alloc&) {
        message = "The host is out of memory.";
    } catch (const std::exception& error) {
        message = error.what();
    }
    const auto report = [&] { std::fprintf(stderr, "Error: %s\n", message.c_str()); };
    if (job)
        job->fail(report);
    else
        report();
    return EXIT_FAILURE;
}
