// Whether a run gives the same bits when it is repeated, shares a card, or is spread over ranks.
#include "core/errors.h"
#include "core/stopwatch.h"
#include "diagnostics/acceptance/checks.h"
#include "diagnostics/acceptance/trial.h"

namespace quadrille::acceptance {

using enum Outcome;

Finding checkStress(Device& device, Workload workload, double seconds)
{
    const RunInput input = trialSystem(workload.waterAtoms);
    const Stopwatch watch;

    // The first pass sets the length of all: long enough that the steps outweigh setting them up.
    constexpr int stretch = 20; // steps
    const double secondsOfPass = std::min(seconds / 8, 2.0);
    int stepCount = 0;
    std::string first;
    {
        Trial trial(device, input);
        for (const Stopwatch pass; stepCount == 0 || pass.seconds() < secondsOfPass; stepCount += stretch)
            trial.run(stretch);
        first = trial.fingerprint();
    }
    int passCount = 1;
    do {
        ++passCount;
        if (fingerprintOf(device, input, stepCount) != first)
            return Finding::of(Fail,
                               "Pass {} gave other bits than the first, after {:.0f} s. Suspect the "
                               "hardware: its memory, heat or clocks.",
                               passCount, watch.seconds());
    } while (watch.seconds() < seconds);

    Finding finding = Finding::of(Pass, "{} passes of {} steps of {} atoms gave the same bits.", passCount,
                                  stepCount, input.topology.atomCount());
    finding.measured = {{"passes", passCount}, {"steps", stepCount}};
    return finding;
}

Finding checkSharing(Device& device, Workload workload, const Communicator& card)
{
    if (card.isAlone()) return Finding::of(Skip, "No other rank uses the card.");
    const RunInput input = trialSystem(workload.waterAtoms);

    // A rank that meets an error must still keep its appointments with the others.
    std::string error;
    const auto attempt = [&](const auto& work) {
        try {
            if (error.empty()) work();
        } catch (const Error& problem) {
            error = problem.what();
        }
    };
    std::string fingerprint;
    const auto secondsOfRun = [&](bool takesPart) {
        std::optional<Trial> trial;
        if (takesPart) attempt([&] { trial.emplace(device, input).run(1); });
        card.barrier(); // so that they start together
        const Stopwatch watch;
        if (takesPart) attempt([&] { trial->run(workload.stepCount); });
        const double seconds = watch.seconds();
        if (takesPart) attempt([&] { fingerprint = trial->fingerprint(); });
        return card.maximumOf(seconds);
    };
    const double secondsAlone = secondsOfRun(card.isFirst());
    const std::string alone = card.broadcast(fingerprint);
    const double throughput = card.size() * secondsAlone / secondsOfRun(true);

    if (!error.empty()) return {Fail, error};
    if (alone.empty()) return Finding::of(Skip, "The card's first rank failed.");
    if (fingerprint != alone)
        return Finding::of(Fail, "With {} ranks on the card, a run gives other bits than with one.",
                           card.size());
    Finding finding = Finding::of(
        Pass, "{} ranks on one card each get the bits of one alone, at {:.2f} times its throughput together.",
        card.size(), throughput);
    finding.measured = {{"ranks", card.size()}, {"relative_throughput", throughput}};
    return finding;
}

std::optional<Finding> checkRanks(Device& device, Workload workload, const Communicator& ranks)
{
    constexpr int atomsPerRank = 1000;
    const RunInput input = trialSystem(
        std::max(workload.waterAtoms, std::min(atomsPerRank * ranks.size(), gpuWorkload.waterAtoms)));
    const std::string together = fingerprintOf(device, input, workload.stepCount, ranks);
    if (!ranks.isFirst()) return std::nullopt;
    const bool isSame = fingerprintOf(device, input, workload.stepCount) == together;
    return Finding::of(isSame ? Pass : Fail, "{} steps of {} atoms on {} ranks give {} one rank.",
                       workload.stepCount, input.topology.atomCount(), ranks.size(),
                       isSame ? "the same bits as" : "other bits than");
}

} // namespace quadrille::acceptance
