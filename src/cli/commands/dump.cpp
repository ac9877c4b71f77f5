#include "cli/commands/commands.h"
#include "cli/flags/device_flags.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "diagnostics/pair_dump.h"
#include "fileio/tpr.h"
#include "run/files.h"

namespace quadrille::cli {

int dump(const CommandLine& line, std::optional<Job>& /*job*/)
{
    std::string inputName = "topol.tpr", outputName = "dump.npz", replayedName;
    std::optional<std::int64_t> step;
    DeviceFlags deviceFlags;
    Options options("Saves the pair kernel's inputs and outputs, for `quadrille compare` or for NumPy.");
    options.text("s", inputName, "FILE", "Run input (topol.tpr)");
    options.text("o", outputName, "DUMP", "The dump to write (dump.npz)");
    options.integer("step", step, "Run up to this step, rather than take the input's coordinates", 0,
                    mostSteps);
    options.text("coords", replayedName, "DUMP", "Take this dump's coordinates and box");
    deviceFlags.addTo(options);
    if (!options.parse(line)) return 0;
    if (step && !replayedName.empty())
        throw InputError("-step and -coords each choose the coordinates. Give only one.");
    if (readLaunch().count.least > 1) throw InputError("dump runs on one rank. Start it without a launcher.");

    const Environment environment = readEnvironment();
    const std::filesystem::path inputPath = runInputNamed(inputName), output = outputName;
    if (std::error_code absent; std::filesystem::equivalent(inputPath, output, absent))
        throw InputError("-o names the run input, {}.", inputPath.string());
    checkOutputs(std::span(&output, 1), environment.mostBackups);
    RunInput input = readTpr(inputPath);
    if (!input.topology.perturbations.empty())
        throw UnsupportedError(
            "{} has perturbed atoms, whose pairs a dump can't hold. Make it with free-energy = no.",
            inputPath.string());
    const std::optional<Dump> replayed =
        replayedName.empty() ? std::nullopt : std::optional(readDump(replayedName));

    const Selection selection = deviceFlags.open(environment);
    Device& device = *selection.device;
    const TakenDump taken = step       ? dumpStep(device, std::move(input), *step)
                            : replayed ? dumpReplay(device, input, *replayed)
                                       : dumpStart(device, input);
    for (const Backup& backup : writeDump(output, taken.dump, environment.mostBackups))
        tellUser("Backed up {} as {}\n", backup.original.string(), backup.renamed.string());
    if (!taken.fault.empty())
        throw SimulationError("{} {} holds what the device gave, with NaN for the sums.", taken.fault,
                              outputName);
    tellUser("Wrote step {} to {}.\n", taken.dump.step, outputName);
    return 0;
}

} // namespace quadrille::cli
