#include "run/continued_terms.h"

#include "context/observables.h"
#include "core/errors.h"
#include "fileio/edr.h"
#include "fileio/energy_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace quadrille {
namespace {

using TermNames = std::vector<std::string>;

/// The columns of one input's energy file: today, and in release 0.1.0.
struct EnergyLayouts {
    TermNames present, first;

    explicit EnergyLayouts(const RunInput& input)
    {
        const Energies energies = foreseeEnergies(input);
        for (const EnergyTerm& term : columnsOf(energies))
            present.push_back(term.name);
        for (const EnergyTerm& term : firstReleaseColumnsOf(energies))
            first.push_back(term.name);
    }
};

/// Those of `names` that are not among `others`, for a message.
std::string listLacking(const TermNames& names, const TermNames& others)
{
    std::multiset<std::string_view> left(others.begin(), others.end());
    TermNames lacking;
    for (const std::string& name : names)
        if (!left.extract(name)) lacking.push_back(name);
    constexpr size_t mostListed = 8;
    if (lacking.size() <= mostListed) return fmt::format("{}", fmt::join(lacking, ", "));
    return fmt::format("{} and {} more", fmt::join(std::span(lacking).first(mostListed), ", "),
                       lacking.size() - mostListed);
}

std::string noteOnFirstRelease(const EnergyLayouts& layouts)
{
    return fmt::format(
        "Note: Quadrille 0.1.0 began this run, so its energy file keeps that release's terms and their\n"
        "numbers, which are not GROMACS's. It lacks: {}.",
        listLacking(layouts.present, layouts.first));
}

/// How many terms the checkpoint has sums of; zero if it has none.
size_t summedTermCount(const EnergyHistory& history)
{
    return std::max(history.whole.sums.size(), history.unwritten.sums.size());
}

OutputMark energyFileOf(const Checkpoint& start)
{
    const auto mark =
        std::ranges::find(start.outputs, ".edr", [](const OutputMark& any) { return any.name.extension(); });
    return mark == start.outputs.end() ? OutputMark{} : *mark;
}

/// None if that energy file has been moved or replaced, as a run in parts allows.
TermNames termsOfLastPart(const Checkpoint& start, const RunFiles& files)
{
    const OutputMark mark = energyFileOf(start);
    if (mark.size == 0) return {};
    try {
        mark.check(files.resolve(mark.name));
        return readEnergyNames(files.resolve(mark.name));
    } catch (const InputError&) {
        return {};
    }
}

[[noreturn]] void refuseToAppend(const std::filesystem::path& file, std::string_view difference)
{
    throw InputError("Can't append to {}, because the run input has other energy terms.\n{}"
                     "Use -noappend to go on in new files, or give -s the input that the run began with.",
                     file.string(), difference);
}

} // namespace

ContinuedTerms termsToAppend(const RunInput& input, const Checkpoint& start,
                             const std::filesystem::path& file, std::int64_t keptBytes)
{
    const EnergyLayouts layouts(input);
    const size_t summed = summedTermCount(start.energies);
    // Release 0.1.0 left the file empty until its first frame, and then only the sums show what it had.
    const TermNames own = keptBytes > 0                    ? readEnergyNames(file)
                          : summed == layouts.first.size() ? layouts.first
                                                           : layouts.present;
    const bool isFirstLayout = std::ranges::count(own, "#Surf*SurfTen") == 0;
    TermNames expected = isFirstLayout ? layouts.first : layouts.present;
    std::string note = isFirstLayout ? noteOnFirstRelease(layouts) : "";
    if (std::ranges::count(own, plumedTerm) == 0 && std::erase(expected, plumedTerm) > 0 && note.empty())
        note = fmt::format(
            "Note: {} was begun without the term {}. From here on, its Potential includes the bias.",
            file.string(), plumedTerm);

    // Before 2018, GROMACS wrote no conserved energy under a barostat, or under Berendsen's thermostat.
    if (!isFirstLayout && std::ranges::count(own, "Conserved En.") == 0)
        std::erase(expected, "Conserved En.");

    std::string difference;
    if (const std::string gained = listLacking(expected, own); !gained.empty())
        difference += fmt::format("  Only in the run input: {}\n", gained);
    if (const std::string lost = listLacking(own, expected); !lost.empty())
        difference += fmt::format("  Only in the file: {}\n", lost);
    if (!difference.empty()) refuseToAppend(file, difference);
    for (const size_t count : {start.energies.whole.sums.size(), start.energies.unwritten.sums.size()})
        if (count != 0 && count != own.size())
            refuseToAppend(
                file, fmt::format("  The checkpoint has sums of {} terms, not of {}.\n", count, own.size()));
    return {own, note};
}

ContinuedTerms termsOfNewPart(const RunInput& input, const Checkpoint& start, const RunFiles& files,
                              bool wasInParts)
{
    const EnergyLayouts layouts(input);
    const size_t summed = summedTermCount(start.energies);
    const TermNames before = termsOfLastPart(start, files);
    // `gmx eneconv` joins terms by their numbers, so a chain of parts must stay as it began.
    if (wasInParts && before == layouts.first) return {before, noteOnFirstRelease(layouts)};
    if (before.empty() ? summed == 0 || summed == layouts.present.size() : before == layouts.present)
        return {};
    return {.note =
                "Note: this part's energy file has other terms than the last, so `gmx eneconv` can't join "
                "them."};
}

DhdlSamples samplesOfNewPart(const RunInput& input, const Checkpoint& start, const RunFiles& files)
{
    const DhdlSamples& samples = start.energies.dhdl;
    if (!hasDhdlBlocks(input.settings) || DhdlTable(input.settings).columns.size() != samples.columns.size())
        return {};
    const OutputMark mark = energyFileOf(start);
    std::error_code absent;
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(files.resolve(mark.name), absent));
    return !absent && size > mark.size ? DhdlSamples{} : samples;
}

} // namespace quadrille
