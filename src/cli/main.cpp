#include "cli/commands/commands.h"
#include "cli/signals.h"
#include "core/errors.h"
#include "hardware/inventory.h"
#include "hardware/launcher.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace quadrille::cli {
namespace {

struct Command {
    std::string_view name, summary;
    int (*run)(const CommandLine&, std::optional<Job>&);
    int errorStatus = EXIT_FAILURE;
};

constexpr std::array commands = {
    Command{"mdrun", "Simulate a GROMACS run input (.tpr)", mdrun},
    Command{"bench", "Time a built-in system", bench},
    Command{"devices", "List the devices that Quadrille can use", devices},
    Command{"verify", "Check every device's pair forces against a reference", verify},
    Command{"dump", "Save the pair kernel's inputs and outputs", dump},
    Command{"compare", "Say where two dumps differ", compare, 2},
    Command{"acceptance", "Check the drivers, the GPUs and MPI after an upgrade", runAcceptance},
};

void printHelp()
{
    fmt::print("Usage: quadrille COMMAND [FLAGS]\n\n");
    for (const Command& command : commands)
        fmt::print("  {:<10} {}\n", command.name, command.summary);
    fmt::print("\n`quadrille COMMAND -h` lists a command's flags, and `quadrille -version` the version.\n");
}

const Command* commandNamed(std::string_view name)
{
    const auto* command = std::ranges::find(commands, name, &Command::name);
    return command == commands.end() ? nullptr : command;
}

/// "-backup" for "-nobackup".
std::string switchOf(const std::string& flag)
{
    return flag.starts_with("-no") ? fmt::format("-{}", flag.substr(3)) : flag;
}

/// As with `gmx`, flags may precede the command, and `help COMMAND` stands for `COMMAND -h`.
CommandLine withCommandFirst(CommandLine line)
{
    if (line.size() < 2) return line;
    const auto first = line.begin() + 1;
    const auto command = std::find_if(first, line.end(), [](const std::string& word) {
        return word == "help" || commandNamed(word) != nullptr;
    });
    if (command == line.end() || (command != first && !isFlag(*first))) return line;
    if (*command == "help") {
        *command = "-h";
        return withCommandFirst(std::move(line));
    }
    CommandLine ordered{line.front()};
    ordered.insert(ordered.end(), command, line.end());
    bool isOverruled = false; // an alias may put a flag first that the script then gives again
    for (const std::string& word : std::span(first, command)) {
        const auto isSame = [&](const std::string& later) { return switchOf(later) == switchOf(word); };
        if (isFlag(word)) isOverruled = std::any_of(command, line.end(), isSame);
        if (!isOverruled) ordered.push_back(word);
    }
    return ordered;
}

/// It joins the job first, as other ranks may have been given a command that waits for this one.
[[noreturn]] void refuseCommand(const std::string& word, std::optional<Job>& job)
{
    job.emplace(readLaunch().count);
    throw InputError("Unknown command '{}'. `quadrille -h` lists the commands.", word);
}

int run(const CommandLine& line, std::optional<Job>& job)
{
    const std::string word = line.size() > 1 ? line[1] : "-h";
    const Command* command = commandNamed(word);
    const auto has = [&](const char* flag) { return std::ranges::count(line, flag) > 0; };
    const auto stray = std::find_if_not(line.begin() + 1, line.end(), isFlag);
    int status = EXIT_SUCCESS;
    if (command != nullptr)
        status = command->run(line, job);
    else if (isFlag(word) && (has("-version") || has("--version")))
        printVersion();
    else if (line.size() < 2 || (isFlag(word) && (has("-h") || has("-help") || has("--help"))))
        printHelp();
    else
        refuseCommand(stray == line.end() ? word : *stray, job);
    if (std::fflush(stdout) != 0) throw OutputError("Can't write standard output: {}.", std::strerror(errno));
    return status;
}

} // namespace
} // namespace quadrille::cli

int main(int argc, char** argv)
{
    using namespace quadrille::cli;
    quadrille::cli::holdProgressSignal();
    std::signal(SIGXFSZ, SIG_IGN); // so that a write past `ulimit -f` fails with the name of its file
    const CommandLine line = withCommandFirst({argv, argv + argc});
    std::optional<quadrille::Job> job;
    std::string message;
    try {
        return run(line, job);
    } catch (const std::exception& error) {
        message = error.what();
    }
    const auto report = [&](bool allHaveFailed) {
        if (!allHaveFailed)
            message = fmt::format("On rank {} ({}): {}", job->ranks().rank(), quadrille::hostName(), message);
        std::fprintf(stderr, "Error: %s\n", message.c_str());
    };
    if (job)
        job->fail(report);
    else
        report(true);
    const Command* command = commandNamed(argc > 1 ? line[1] : "");
    return command != nullptr ? command->errorStatus : EXIT_FAILURE;
}
