#include "cli/commands/commands.h"
#include "diagnostics/verification.h"
#include "fileio/tpr.h"
#include "hardware/inventory.h"
#include "hardware/probe.h"
#include "hardware/report.h"
#include "hardware/selection.h"
#include "run/files.h"

#include <cstdio>

namespace quadrille::cli {
namespace {

/// Prints each result as it comes, since a GPU compiles for seconds.
class Table {
public:
    explicit Table(std::vector<Verification> systems) : systems_(std::move(systems)) {}

    void check(const std::string& heading, Device& device, const std::string& inexactness)
    {
        constexpr auto row = "  {:<21} {:<17} {:>9}  {:<17} {:<17} {:<17} {}\n";
        fmt::print("\n{}\n", heading);
        if (!inexactness.empty()) fmt::print("  {}\n", inexactness);
        fmt::print(row, "System", "Force / limit", "at atom", "LJ / limit", "Coulomb / limit",
                   "Virial / limit", "Result");
        for (const Verification& system : systems_) {
            const Accuracy found = system.check(device);
            fmt::print(row, system.topology().title, cell(found.force),
                       found.worstAtom < 0 ? "-" : std::to_string(found.worstAtom + 1),
                       cell(found.lennardJones), cell(found.coulomb), cell(found.virial),
                       found.passed() ? "PASS" : "FAIL");
            if (!found.passed()) fmt::print("    {}\n", found.failure);
            count(found.passed());
            std::fflush(stdout);
        }
    }

    /// A device that does not work is a failure. One that is vetoed or taken is not ours to judge.
    void leaveOut(const std::string& heading, const Verdict& verdict)
    {
        const bool isBroken = verdict.status == GpuStatus::NonFunctional;
        fmt::print("\n{}\n  {}: it is {}. {}\n", heading, isBroken ? "FAIL" : "Not checked",
                   nameOf(verdict.status), verdict.reason);
        if (isBroken) count(false);
    }

    /// Returns the exit status.
    [[nodiscard]] int conclude() const
    {
        fmt::print(
            "\nErrors are in kJ/mol/nm and kJ/mol, and each limit is the most that rounding explains.\n"
            "Checked: the short-range pair forces, energies and virial, with the search and pruning.\n"
            "Not checked: the PME mesh, bonded terms, constraints, integration and ranks.\n"
            "`quadrille acceptance -only digests` checks every bit of whole steps on one rank, with "
            "-reprod.\n");
        for (const Verification& system : systems_)
            if (system.forceSampleSize() < system.topology().atomCount())
                fmt::print("Sampled: the forces on {} of {} atoms, and the energies and virial of {} atoms "
                           "cut out of them.\n",
                           system.forceSampleSize(), system.topology().atomCount(),
                           system.energySampleSize());
        if (failureCount_ == 0)
            fmt::print("\nAll {} checks passed.\n", checkCount_);
        else
            fmt::print("\n{} of {} checks FAILED.\n", failureCount_, checkCount_);
        return failureCount_ == 0 ? 0 : 1;
    }

private:
    static std::string cell(Deviation deviation)
    {
        return deviation.error == 0 && deviation.limit == 0
                   ? "-"
                   : fmt::format("{:.2g} / {:.2g}", deviation.error, deviation.limit);
    }

    void count(bool passed)
    {
        ++checkCount_;
        failureCount_ += passed ? 0 : 1;
    }

    std::vector<Verification> systems_;
    int checkCount_ = 0, failureCount_ = 0;
};

std::vector<Verification> systemsFor(const std::string& inputName)
{
    std::vector<Verification> systems;
    if (inputName.empty()) {
        for (RunInput& input : verificationSystems())
            systems.emplace_back(std::move(input));
    } else {
        const std::filesystem::path path = runInputNamed(inputName);
        RunInput input = readTpr(path);
        if (!input.topology.perturbations.empty())
            throw UnsupportedError("{} has perturbed atoms, for whose pairs there is no reference. Make it "
                                   "with free-energy = no.",
                                   path.string());
        input.topology.title = path.filename();
        systems.emplace_back(std::move(input));
    }
    return systems;
}

std::string inMode(const std::string& device, bool reproducible)
{
    return device + (reproducible ? ", with -reprod" : "");
}

} // namespace

int verify(const CommandLine& line, std::optional<Job>& /*job*/)
{
    std::string inputName;
    Options options("Checks the pair kernels of every usable device against a double-precision reference.");
    options.text("s", inputName, "FILE", "Run input to check them on, in place of the built-in systems");
    if (!options.parse(line)) return 0;

    const Environment environment = readEnvironment();
    Table table(systemsFor(inputName));
    Inventory inventory;
    detectGpus(inventory, environment, std::nullopt, 0);
    for (const Note& note : inventory.notes)
        fmt::print("{}\n", note.text);

    for (const bool reproducible : {false, true}) {
        const Selection cpu =
            selectDevice({.processor = Processor::Cpu, .pinning = Pinning::Off, .reproducible = reproducible},
                         environment);
        table.check(inMode("CPU", reproducible), *cpu.device, cpu.inexactness);
    }
    for (auto& [id, gpu, verdict] : inventory.gpus) {
        const std::string name = fmt::format("GPU #{}, {}, under {}", id, gpu.name, nameOf(gpu.backend));
        for (const bool reproducible : {false, true}) {
            const GpuOptions gpuOptions{.cacheFolder = environment.kernelCacheFolder,
                                        .reproducible = reproducible};
            const std::unique_ptr<Device> device =
                verdict.usable() ? openAndProbe(gpu, gpuOptions, verdict) : nullptr;
            if (!device) {
                table.leaveOut(inMode(name, reproducible), verdict);
                break;
            }
            table.check(inMode(name, reproducible), *device, verdict.inexactness);
        }
    }
    return table.conclude();
}

} // namespace quadrille::cli
