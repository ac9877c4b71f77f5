#include "context/post_mortem.h"

#include "context/health.h"
#include "context/overlaps.h"
#include "context/suspects.h"
#include "core/slab_cell.h"
#include "dynamics/constraints/constraints.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quadrille {
namespace {

/// A step moves every atom but those that it fails on, and so tears apart the very pair that overlapped.
void takeBack(std::int64_t step, Context& run, std::span<const Float4> velocities)
{
    std::vector<Float4> positions = run.particles.positions.read();
    for (int atom = 0; atom < run.domain.topology().homeCount(); ++atom)
        if (wasMovedIn(step, positions[atom]))
            positions[atom] =
                toFloat4(toVec3(positions[atom]) - run.input.settings.timeStep * toVec3(velocities[atom]));
    run.particles.positions.write(positions);
}

/// Brings the atoms into the box. No step is taken that would give a position that is not a number, but a
/// virtual site may have one. It gets that of the atom before it. Returns the first such site, or `noAtom`.
int tidy(Frame& frame, bool isSlab)
{
    const Vec3 centre = 0.5 * frame.box.heights();
    int lost = noAtom;
    for (int atom = 0; atom < std::ssize(frame.positions); ++atom) {
        Vec3& position = frame.positions[atom];
        const double z = position.z;
        position = centre + frame.box.minimumImage(position - centre);
        if (isSlab) position.z = z;
        if (std::isfinite(norm(position))) continue;
        position = atom > 0 ? frame.positions[atom - 1] : centre;
        if (lost == noAtom) lost = atom;
    }
    return lost;
}

/// `frame` is of the whole system, with forces.
std::vector<std::string> describeWreck(Frame& frame, const RunInput& input, const Fault& fault)
{
    const Topology& topology = input.topology;
    const int lost = tidy(frame, input.settings.slab.has_value());
    std::vector<std::string> sentences;
    int atom = lost != noAtom ? lost : fault.atom;
    if (lost != noAtom) {
        sentences.push_back(fmt::format("The position of {} is not a number.", topology.describe(lost)));
    } else if ((fault.kind == positionFault || fault.kind == kineticFault) && !frame.velocities.empty()) {
        if (atom == noAtom) atom = atomWithLongest(frame.velocities);
        sentences.push_back(fmt::format("The speed of {} is {:.4g} nm/ps.", topology.describe(atom),
                                        norm(frame.velocities[atom])));
    } else if (atom == noAtom) {
        // The forces of an overlap are more than their sums hold.
        const std::vector<Overlap> overlaps = findOverlaps(input, frame.box, frame.positions);
        atom = overlaps.empty() ? atomWithLongest(frame.forces)
                                : std::ranges::max(overlaps, {}, &Overlap::energy).first;
        sentences.push_back(fmt::format("The greatest force is on {}.", topology.describe(atom)));
    }
    std::ranges::move(describeSurroundings(topology, frame, atom), std::back_inserter(sentences));
    return sentences;
}

[[noreturn]] void throwBlowUp(const StoppedRun& stopped, const Fault& fault, std::string headline)
{
    Context& run = stopped.context;
    const Communicator& ranks = run.domain.ranks();
    const RunSettings& settings = run.input.settings;
    std::int64_t latestStep = fault.step;
    if (stopped.wasStepping) {
        const Status status = run.particles.status.read()[0];
        const std::int64_t lastRun = status.faultCount != 0 ? stepOfFault(status) : status.step - 1;
        takeBack(lastRun, run, stopped.velocities->read());
        latestStep = static_cast<std::int64_t>(ranks.maximumOf(static_cast<double>(lastRun)));
        run.forces.place(run.particles);
    }
    const Box box = run.particles.readBox();
    Frame frame{fault.step,
                settings.timeAt(fault.step),
                ranks.allGather(std::span(&box, 1))[fault.rank],
                run.domain.gather(run.particles.positions),
                stopped.velocities != nullptr ? run.domain.gather(*stopped.velocities) : std::vector<Vec3>(),
                run.domain.gather(run.particles.forces)};

    std::vector<std::string> sentences;
    if (ranks.isFirst()) sentences = describeWreck(frame, run.input, fault);
    sentences.insert(sentences.begin(), std::move(headline));
    if (latestStep > fault.step)
        sentences.push_back(fmt::format("Other domains had run on, up to step {}.", latestStep));
    if (stopped.wasStepping && fault.step >= stopped.firstCoarseStep.value_or(never))
        sentences.emplace_back(
            "The pair list may be the cause, as the input lets it miss pairs that come close. "
            "Set verlet-buffer-tolerance = 0.005, or try -reprod, which misses none.");
    sentences.emplace_back(
        settings.minimises() ? "Look for overlapping atoms and errors in the topology."
                             : "Look for errors in the topology, minimise the energy first, or shorten dt.");
    throw BlowUp(ranks.broadcast(fmt::format("{}", fmt::join(sentences, "\n"))),
                 {frame.step, frame.time, boxOfCell(frame.box, settings), std::move(frame.positions)});
}

} // namespace

void rethrowWithPostMortem(const StoppedRun& run)
{
    try {
        throw;
    } catch (const FaultError& error) {
        throwBlowUp(run, error.fault, error.what());
    } catch (const TotalsOverflow& error) {
        // Totals are read as soon as their step has run.
        const Fault fault{run.context.particles.status.read()[0].step - (run.wasStepping ? 1 : 0)};
        throwBlowUp(run, fault, FaultError(fault, error.what()).what());
    }
}

} // namespace quadrille
