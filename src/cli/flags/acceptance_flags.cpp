#include "cli/flags/acceptance_flags.h"

#include "core/errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quadrille::cli {
namespace {

/// The place of the word among the choices.
int choose(const char* flag, const std::string& word, std::span<const std::string_view> choices)
{
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
        throw InputError("-{} takes any of {}, not '{}'.", flag, fmt::join(choices, ", "), word);
    return static_cast<int>(found - choices.begin());
}

void requireWithin(const char* flag, double value, double least, double most)
{
    if (value < least || value > most)
        throw InputError("-{} must be from {} to {}, not {}.", flag, least, most, value);
}

} // namespace

bool AcceptanceFlags::parse(const CommandLine& line)
{
    using acceptance::itemNames, acceptance::keyOf;
    constexpr double week = 604800; // s
    constexpr int mostThreads = 4096;
    std::vector<std::string> backends;
    std::optional<std::int64_t> threadCount;

    Options options(fmt::format(
        "Checks the drivers, the devices and, under mpirun, MPI. It exits with 1 if an item fails.\n"
        "The items are {}.",
        fmt::join(itemNames, ", ")));
    options.words("backend", backends, "NAME...",
                  "Of cpu, cuda and opencl: only these, and fail without them");
    options.words("only", wishes.items, "ITEM...", "Run only these, after detection");
    options.text("gpu_id", wishes.devices.gpuIds, "IDS",
                 "GPUs to check, as `quadrille devices` numbers them");
    options.integer("ntomp", threadCount, "CPU threads of each rank; 0 chooses (0)", 0, mostThreads);
    options.real("stress", wishes.stressSeconds, "Seconds of the stress loop, shared among a rank's devices");
    options.flag("mps", wishes.mps, "Fail unless NVIDIA's MPS is on, or off");
    options.text("baseline", baseline, "FILE", "An earlier -json report, whose speeds must be kept");
    options.real("tolerance", tolerancePercent, "Per cent of the baseline's speed that may be lost");
    options.real("timeout", timeoutSeconds, "Seconds after which an item counts as hung");
    options.file("json", "Write a JSON report; without a name, print it");
    options.file("junit", "Write a JUnit XML report; without a name, print it");
    if (!options.parse(line)) return false;

    for (const std::string& word : backends)
        wishes.backends.push_back(
            Backend{choose("backend", word,
                           std::array{keyOf(Backend::Host), keyOf(Backend::Cuda), keyOf(Backend::OpenCL)})});
    for (const std::string& word : wishes.items)
        choose("only", word, itemNames);
    wishes.devices.openMpThreadCount = static_cast<int>(threadCount.value_or(0));
    requireWithin("stress", wishes.stressSeconds, 0, week);
    requireWithin("tolerance", tolerancePercent, 0, 99);
    requireWithin("timeout", timeoutSeconds, 1, week);

    json = options.given("json");
    junit = options.given("junit");
    if (json == "" && junit == "")
        throw InputError("Only one of -json and -junit can be printed. Name a file.");
    // A demand that no item looks at would pass unseen.
    if (!baseline.empty() && !wishes.include("speed"))
        throw InputError("-baseline needs the item speed, which -only leaves out.");
    if (wishes.mps && !(wishes.include("mps") && wishes.include(Backend::Cuda)))
        throw InputError("-mps and -nomps need the item mps under CUDA, which -only or -backend leaves out.");
    return true;
}

} // namespace quadrille::cli
