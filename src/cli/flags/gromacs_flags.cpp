#include "cli/flags/gromacs_flags.h"

#include "core/errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace quadrille::cli {
namespace {

using Value = Options::Value;

struct IdleFlags {
    std::vector<const char*> names;
    Value value;
    const char* reason;
};

std::vector<IdleFlags> idleFlags()
{
    const char* domains = "domains and their halos size themselves";
    const char* method = "it serves a method that this run does not use";
    const char* display = "it changes only what GROMACS prints";
    return {
        {{"pme", "pmefft", "bonded", "update", "nbfe"},
         Value::Required,
         "the whole step runs where -nb says"},
        {{"npme", "ntomp_pme", "ddorder"}, Value::Required, "no ranks are set aside for PME"},
        {{"nstlist"}, Value::Required, "the pair list is planned from the input's tolerance"},
        {{"rdd", "rcon", "dds", "ddcsx", "ddcsy", "ddcsz"}, Value::Required, domains},
        {{"ddcheck", "ddbondcomm"}, Value::None, domains},
        {{"table", "tablep", "mp", "mn", "tpi", "tpid", "eo", "ro", "ra", "rs", "rt", "mtx", "if", "swap"},
         Value::Optional,
         method},
        {{"imdport"}, Value::Required, method},
        {{"imdwait", "imdterm"}, Value::None, method},
        {{"stepout", "pforce", "xvg"}, Value::Required, display},
        {{"debug"}, Value::Optional, display},
        {{"fpexcept"}, Value::None, "every run is checked for numbers that are not finite"},
        {{"nice"}, Value::Required, "start the program under nice(1) instead"}};
}

struct MethodFlag {
    const char* name;
    Value value;
    const char* method;
    std::string_view off; ///< the value that leaves it off, if there is one
};

constexpr std::array<MethodFlag, 3> methodFlags = {{
    {"ei", Value::Optional, "essential dynamics"},
    {"membed", Value::Optional, "membrane embedding"},
    {"imdpull", Value::None, "interactive pulling", "no"},
}};

} // namespace

void addGromacsFlags(Options& options)
{
    for (const IdleFlags& flags : idleFlags())
        for (const char* name : flags.names)
            options.unlisted(name, flags.value);
    for (const MethodFlag& flag : methodFlags)
        options.unlisted(flag.name, flag.value);
}

std::vector<std::string> reviewGromacsFlags(const Options& options)
{
    for (const MethodFlag& flag : methodFlags)
        if (const auto value = options.given(flag.name); value && (flag.off.empty() || *value != flag.off))
            throw UnsupportedError("-{} asks for {}, which Quadrille does not support.", flag.name,
                                   flag.method);
    std::vector<std::string> notes;
    for (const IdleFlags& flags : idleFlags())
        for (const char* name : flags.names)
            if (const auto value = options.given(name))
                notes.push_back(fmt::format("Note: -{}{} has no effect: {}.",
                                            flags.value == Value::None && value == "no" ? "no" : "", name,
                                            flags.reason));
    return notes;
}

std::string severalGpusWarning(const CommandLine& line, std::span<const int> gpuIds)
{
    constexpr std::array forOneProcess = {"-ntmpi", "-nt", "-npme", "-dd", "-gputasks", "-gpu_id"};
    CommandLine advice{"mpirun", "-np", std::to_string(gpuIds.size())};
    bool isDropped = false;
    for (const std::string& word : line) {
        if (isFlag(word)) isDropped = std::ranges::count(forOneProcess, word) > 0;
        if (!isDropped) advice.push_back(word);
    }
    advice.insert(advice.end(), {"-gpu_id", fmt::format("{}", fmt::join(gpuIds, ","))});
    return fmt::format("{0:*<79}\nWARNING: -ntmpi asks for {1} GPUs, but this run uses only ONE of them.\n"
                       "Quadrille has no thread-MPI. To use them all, start it so:\n\n  {2}\n{0:*<79}",
                       "", gpuIds.size(), asTyped(advice));
}

} // namespace quadrille::cli
