#include "cli/flags/rank_agreement.h"

#include "cli/watchdog.h"
#include "core/errors.h"
#include "hardware/inventory.h"
#include "run/run.h"

#include <sstream>

namespace quadrille::cli {

void requireAgreement(const Communicator& ranks, const std::vector<SharedTerm>& terms)
{
    if (ranks.isAlone()) return;
    const auto shown = [](const SharedTerm& term) {
        return term.source.empty() ? term.value : fmt::format("{} ({})", term.source, term.value);
    };
    const std::string placeOfOwn = fmt::format("rank {} on {}", ranks.rankInJob(), hostName());
    std::string notes = placeOfOwn + '\0' + std::to_string(ranks.rankInJob()) + '\0';
    for (const SharedTerm& term : terms)
        notes += term.value + '\0' + shown(term) + '\0';
    std::istringstream notesOfFirst(ranks.broadcast(notes));
    const auto nextOfFirst = [&] {
        std::string note;
        std::getline(notesOfFirst, note, '\0');
        return note;
    };

    const std::string placeOfFirst = nextOfFirst(), first = nextOfFirst();
    std::string differences;
    for (const SharedTerm& term : terms)
        if (const std::string value = nextOfFirst(), shownOfFirst = nextOfFirst(); term.value != value)
            differences += fmt::format("\n  {}: {} on rank {}, but {} on rank {}", term.name, shown(term),
                                       ranks.rankInJob(), shownOfFirst, first);
    const std::int64_t otherCount = ranks.sumOf(differences.empty() ? 0 : 1) - 1;
    if (otherCount < 0) return;
    const std::string others = otherCount == 0 ? "" : fmt::format(", and {} more,", otherCount);
    const std::string message =
        fmt::format("The ranks must all run the same thing, but {}{} {} from {}:{}", placeOfOwn, others,
                    otherCount == 0 ? "differs" : "differ", placeOfFirst, differences);
    throw InputError("{}", ranks.firstText(differences.empty() ? "" : message));
}

void joinJob(std::optional<Job>& job, LaunchedCount launched, std::shared_ptr<void> gpu,
             const CommandLine& line)
{
    {
        // Hydra lets ranks wait for ever for a process that has ended without starting MPI. The limit is
        // long, as a script may hold some ranks back while it copies files.
        constexpr int minutes = 30;
        Watchdog watchdog;
        if (!launched.isOne())
            watchdog.allow(60 * minutes,
                           fmt::format("MPI has not started on {} in {} minutes. Every process that the "
                                       "launcher starts must run `quadrille {}`.",
                                       hostName(), minutes, line.at(1)));
        job.emplace(launched, std::move(gpu));
    }
    if (const std::optional<int> absent = job->callRoll())
        throw InputError(
            "The ranks must all run the same thing, but rank {} does not answer. It runs another "
            "program, or release 0.1.0, and this is release {}.",
            *absent, version);
    requireAgreement(job->ranks(), {{"The release", version}, {"The command", line.at(1)}});
}

} // namespace quadrille::cli
