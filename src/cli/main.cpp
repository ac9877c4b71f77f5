#include "cli/commands.h"
#include "cli/version.h"
#include "core/errors.h"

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
    void (*run)(const CommandLine&);
};

constexpr std::array commands = {
    Command{"mdrun", "Simulate a GROMACS run input (.tpr)", mdrun},
    Command{"bench", "Time a built-in system", bench},
    Command{"devices", "List the devices that Quadrille can use", devices},
};

void printHelp()
{
    fmt::print("Usage: quadrille COMMAND [FLAGS]\n\n");
    for (const Command& command : commands)
        fmt::print("  {:<10} {}\n", command.name, command.summary);
    fmt::print("\n`quadrille COMMAND -h` lists a command's flags, and `quadrille -version` the version.\n");
}

void run(const CommandLine& line)
{
    const std::string word = line.size() > 1 ? line[1] : "-h";
    const auto* command = std::ranges::find(commands, word, &Command::name);
    if (command != commands.end())
        command->run(line);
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
    try {
        quadrille::cli::run({argv, argv + argc});
        return EXIT_SUCCESS;
    } catch (const std::bad_alloc&) {
        std::fputs("Error: The host is out of memory.\n", stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "Error: %s\n", error.what());
    }
    return EXIT_FAILURE;
}
