#include "cli/commands/commands.h"
#include "cli/flags/acceptance_flags.h"
#include "cli/flags/rank_agreement.h"
#include "cli/watchdog.h"
#include "core/stopwatch.h"
#include "diagnostics/acceptance/baseline.h"
#include "fileio/backup.h"
#include "fileio/output_file.h"
#include "run/run.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

namespace quadrille::cli {
namespace {

using acceptance::Outcome;
namespace fs = std::filesystem;

/// Where the first rank tells what has been found.
class ReportFiles {
public:
    ReportFiles(const AcceptanceFlags& flags, int backupLimit)
    {
        std::vector<fs::path> paths;
        for (const auto& [name, format] :
             {std::pair(flags.json, &acceptance::asJson), {flags.junit, &acceptance::asJunit}}) {
            if (!name) continue;
            if (name->empty()) {
                printed_ = format;
                continue;
            }
            if (std::error_code absent; fs::equivalent(*name, flags.baseline, absent))
                throw OutputError("The output {} is the baseline. Choose another name.", *name);
            OutputFile::refuseIfLocked(*name);
            paths.emplace_back(*name);
            files_.emplace_back(*name, format);
        }
        for (const auto& [original, renamed] : backUp(paths, backupLimit))
            fmt::print(stderr, "Backed up {} as {}\n", original.string(), renamed.string());
    }

    /// A pipe or a terminal gets only the last version.
    void save(const acceptance::Report& report, bool isLast = false) const
    {
        for (const auto& [path, format] : files_)
            if (std::error_code absent; isLast || !fs::is_other(path, absent))
                OutputFile(path).write(format(report));
        if (isLast && printed_ != nullptr) fmt::print("{}", printed_(report));
    }

    void show(const std::string& lines) const
    {
        std::FILE* stream = printed_ != nullptr ? stderr : stdout;
        fmt::print(stream, "{}", lines);
        std::fflush(stream);
    }

private:
    using Format = std::string (*)(const acceptance::Report&);

    std::vector<std::pair<fs::path, Format>> files_;
    Format printed_ = nullptr;
};

std::vector<acceptance::Finding> onlyFinding(Outcome outcome, const std::string& reason)
{
    return acceptance::decoded(
        acceptance::encoded({{.outcome = outcome, .reason = reason, .host = hostName()}}));
}

/// What decides the items that the ranks go through together, and the systems that they run.
std::vector<SharedTerm> sharedTermsOf(const acceptance::Wishes& wishes, const Environment& environment)
{
    std::vector<std::string> backends, items;
    for (const Backend backend : {Backend::Host, Backend::Cuda, Backend::OpenCL})
        if (wishes.include(backend)) backends.emplace_back(acceptance::keyOf(backend));
    for (const std::string_view item : acceptance::itemNames)
        if (wishes.include(item)) items.emplace_back(item);
    return {{"-backend", fmt::format("{}", fmt::join(backends, " "))},
            {"-only", fmt::format("{}", fmt::join(items, " "))},
            {"-stress", fmt::format("{}", wishes.stressSeconds)},
            {"GMX_OCL_FORCE_CPU", environment.openclOnCpus ? "set" : "unset"}};
}

/// A driver or MPI may crash or hang. So the saved reports always show the item under way as having failed.
Outcome run(const AcceptanceFlags& flags, const Environment& environment, const Job& job, Watchdog& watchdog)
{
    const Stopwatch total;
    acceptance::Checklist checklist(job, environment, flags.wishes);
    acceptance::Report report{version, fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                              checklist.settings(), checklist.items()};
    if (report.items.empty()) throw InputError("None of the items of -only applies to the CPU.");
    for (acceptance::Item& item : report.items)
        item.findings = onlyFinding(Outcome::Skip, "The job ended before this item.");

    std::optional<acceptance::Baseline> baseline;
    std::optional<ReportFiles> outputs;
    if (job.ranks().isFirst()) {
        if (!flags.baseline.empty())
            baseline.emplace(flags.baseline, report.settings, flags.tolerancePercent / 100);
        outputs.emplace(flags, environment.mostBackups);
    }

    for (acceptance::Item& item : report.items) {
        item.findings =
            onlyFinding(Outcome::Fail,
                        "The job ended during this item, on this or another rank. See its standard error.");
        if (outputs) outputs->save(report);

        const std::string place =
            fmt::format("FAIL {} {}: rank {} on {}", item.name, acceptance::keyOf(item.backend),
                        job.ranks().rank(), hostName());
        const double limit = flags.timeoutSeconds + (item.name == "stress" ? flags.wishes.stressSeconds : 0);
        const Stopwatch watch;
        try {
            watchdog.allow(limit, fmt::format("{} has not finished in {:g} s.", place, limit));
            std::vector<acceptance::Finding> own = checklist.check(item);
            // By then a rank that hangs in its own work has spoken.
            watchdog.allow(limit + 10, fmt::format("{} has waited in vain for the other ranks.", place));
            checklist.collect(item, std::move(own));
        } catch (const std::exception& error) {
            item.findings = onlyFinding(Outcome::Fail, error.what());
            if (outputs) outputs->save(report, /*isLast=*/true);
            throw Error("{}: {}", place, error.what());
        }
        item.seconds = watch.seconds();
        if (baseline && item.name == "speed") baseline->judge(item);
        if (outputs) outputs->show(item.asText());
    }
    if (!outputs) return Outcome::Skip;
    outputs->show(fmt::format("\n{}: {} passed, {} failed and {} skipped, in {:.0f} s.\n",
                              nameOf(report.outcome()), report.countOf(Outcome::Pass),
                              report.countOf(Outcome::Fail), report.countOf(Outcome::Skip), total.seconds()));
    outputs->save(report, /*isLast=*/true);
    return report.outcome();
}

} // namespace

int runAcceptance(const CommandLine& line, std::optional<Job>& job)
{
    const auto [launched, place] = readLaunch();
    AcceptanceFlags flags;
    Environment environment;
    try {
        if (!flags.parse(line)) return EXIT_SUCCESS;
        environment = readEnvironment();
    } catch (const Error&) {
        job.emplace(launched); // so that one rank reports it for all
        throw;
    }
    Watchdog watchdog;
    watchdog.allow(flags.timeoutSeconds, fmt::format("FAIL: MPI or a driver has not started on {} in {:g} s.",
                                                     hostName(), flags.timeoutSeconds));
    std::shared_ptr<Device> gpu;
    if (!launched.isOne() && flags.wishes.include(Backend::Cuda))
        gpu = openCudaAheadOfMpi({.backend = Backend::Cuda, .gpuIds = flags.wishes.devices.gpuIds},
                                 environment, place);
    joinJob(job, launched, gpu, line);
    requireAgreement(job->ranks(), sharedTermsOf(flags.wishes, environment));
    const bool hasFailed = run(flags, environment, *job, watchdog) == Outcome::Fail;
    return job->ranks().sumOf(hasFailed ? 1 : 0) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace quadrille::cli
