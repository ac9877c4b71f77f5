#include "diagnostics/acceptance/known_run.h"

#include "core/errors.h"
#include "diagnostics/acceptance/checks.h"
#include "gpu_utils/host_device.h"
#include "systems/systems.h"

namespace quadrille::acceptance {
namespace {

using enum Outcome;

/// The digests of a run, as far as it came.
struct KnownRun {
    KnownRun(Device& device, int lastStep, int frameInterval) : input(knownInput(lastStep, frameInterval))
    {
        try {
            digestRun(device, input, digests, frames);
        } catch (const Error&) {
            error = std::current_exception();
        }
    }

    /// Wrong bits may well end in a blow-up, and say more than it does. Any other error is thrown.
    [[nodiscard]] std::optional<Moment> differenceFrom(const Digests& known) const
    {
        const std::optional<Moment> moment = firstDifference(digests, known);
        if (!moment && error) std::rethrow_exception(error);
        return moment;
    }

    RunInput input;
    Digests digests;
    std::vector<Frame> frames;
    std::exception_ptr error;
};

/// Takes the steps one by one. The parts of the forces are computed only for a step that has gone wrong.
std::optional<Moment> firstWrongStage(Device& device, const Digests& known)
{
    KnownRun run(device, lastWatchedStep, 1);
    // A GPU whose forces are far off fails its proof before it has given a frame.
    if (run.frames.empty()) run.frames = KnownRun(*makeHostDevice(1, /*reproducible=*/true), 0, 1).frames;
    const std::optional<Moment> wrong = firstDifference(run.digests, known);
    const std::int64_t step = wrong ? wrong->first : std::ssize(run.frames) - 1;
    if ((wrong || run.error) && step >= 0 && step < std::ssize(run.frames))
        digestPartsOfForces(device, run.input, {&run.frames[step], 1}, run.digests);
    return run.differenceFrom(known);
}

/// A sentence on where to look for the cause.
std::string suspectOf(const Device& device, Moment wrong, const Digests& known)
{
    constexpr auto host = "suspect this build of Quadrille, or the libraries that it uses";
    if (wrong.second == Stage::Input) return fmt::format("The host makes that, so {}.", host);
    if (device.traits().backend == Backend::Host) return fmt::format("If other nodes fail alike, {}.", host);
    return firstWrongStage(*makeHostDevice(1, /*reproducible=*/true), known) == wrong
               ? fmt::format("The CPU first differs there too, so {}.", host)
               : "The CPU does not first differ there, so suspect the device, its driver or its compiler.";
}

} // namespace

RunInput knownInput(int lastStep, int frameInterval)
{
    RunInput input = makeSolution();
    RunSettings& settings = input.settings;
    // It is fixed, so that the digests depend on no table of costs.
    settings.nonbonded.split = PolynomialSplit{
        .cutoff = 0.8, .bandwidth = 12.5, .termCount = 4, .order = 4, .meshSize = {24, 24, 24}};
    settings.stepCount = lastStep;
    settings.output.positions = settings.output.velocities = settings.output.forces = frameInterval;
    return input;
}

Digests makeKnownDigests(Device& device)
{
    Digests digests;
    std::vector<Frame> frames;
    digestRun(device, knownInput(lastKnownStep, lastWatchedStep), digests, frames);

    frames.clear();
    const RunInput watched = knownInput(lastWatchedStep, 1);
    digestRun(device, watched, digests, frames);
    digestPartsOfForces(device, watched, frames, digests);
    return digests;
}

Finding checkDigests(Device& device, Workload workload, const Digests& known)
{
    const auto failure = [](Moment wrong, const std::string& reason) {
        return Finding{Fail, reason, {{"first_wrong_step", static_cast<double>(wrong.first)}}};
    };
    if (const std::optional<Moment> wrong = firstWrongStage(device, known))
        return failure(*wrong,
                       fmt::format("The first bits that differ from the known ones are at step {}, "
                                   "in {}. {}",
                                   wrong->first, describe(wrong->second), suspectOf(device, *wrong, known)));

    const KnownRun run(device, workload.knownStepCount, lastWatchedStep);
    if (const std::optional<Moment> wrong = run.differenceFrom(known))
        return failure(*wrong,
                       fmt::format("The first {} steps give the known bits one by one. Run in batches, "
                                   "as by mdrun, the bits differ by step {}, in {}.",
                                   lastWatchedStep, wrong->first, describe(wrong->second)));

    Finding finding = Finding::of(Pass, "{} steps of {} atoms give the bits that are known for this release.",
                                  workload.knownStepCount, run.input.topology.atomCount());
    finding.measured = {{"steps", workload.knownStepCount}};
    return finding;
}

} // namespace quadrille::acceptance
