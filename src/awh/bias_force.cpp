#include "awh/bias_force.h"

#include "awh/draws.h"
#include "core/units.h"

namespace quadrille::awh {
namespace {

static_assert(mostAwhAxes == mostAwhDimensions && LOG_OF_NO_WEIGHT == static_cast<float>(logOfZero));

int firstNodeOf(int level)
{
    return level == 0 ? 0 : childOfNode(firstNodeOf(level - 1), 0);
}

} // namespace

BiasForce::BiasForce(Device& device, const AwhSettings& settings, const Bias& bias, int number)
    : bias_(bias), number_(number), seed_(settings.seed), program_(device, "awh/kernels/bias_force.h"),
      axes_(device, bias.grid().sliceAxes()), task_{.axisCount = static_cast<int>(axes_.size()),
                                                    .sampleInterval = settings.sampleInterval,
                                                    .isConvolved = settings.isConvolved ? 1 : 0,
                                                    .kT =
                                                        static_cast<float>(boltzmann * settings.temperature)},
      biases_(device, bias.grid().sliceSize()), branches_(device, firstNodeOf(task_.axisCount)),
      draws_(device, settings.sampleInterval, /*delay=*/0, /*width=*/1), notes_(device, strayNoteRow + 1),
      fetched_(notes_.size())
{
    load();
}

void BiasForce::load()
{
    const Grid& grid = bias_.grid();
    const int state = bias_.state();
    std::vector<float> slice(biases_.size());
    for (int point = 0; point < std::ssize(slice); ++point)
        slice[point] = static_cast<float>(bias_.biases()[grid.pointOf(point, state)]);
    biases_.write(slice);
    // Whichever step comes next finds the same note.
    const AwhHistory& history = bias_.history();
    std::vector<AwhNote> notes(notes_.size(), {.offset = std::llround(history.offset * TOTAL_SCALE),
                                               .umbrella = grid.inSliceOf(history.umbrella)});
    notes_.write(notes);
}

void BiasForce::prepare(const Steps& steps)
{
    if (task_.isConvolved) return;
    draws_.prepare(steps.first, steps.end, [&](std::int64_t step, int /*column*/) {
        return static_cast<float>(drawsAt(seed_, step, number_)[0]);
    });
}

void BiasForce::apply(const ForceCall& call, Totals& totals, bool wantsEnergy)
{
    const Buffer<float>& values = *call.pulled.values;
    AwhTask task = task_;
    task.wantsEnergy = wantsEnergy ? 1 : 0;
    for (int level = task.axisCount - 1; level > 0; --level)
        program_.launch(NAMED(weighAwhLevel), firstNodeOf(level + 1) - firstNodeOf(level), task, level,
                        firstNodeOf(level), axes_, values, biases_, branches_, call.particles.status);
    program_.launch(NAMED(applyAwhBias), 1, task, axes_, values, biases_, branches_, draws_.ring(), notes_,
                    *call.pulled.forces, totals.buffer(), call.particles.status);
}

void BiasForce::fetchNotes()
{
    notes_.readInto(fetched_);
    if (fetched_[strayNoteRow].hasStrayed) explain(fetched_[strayNoteRow]);
}

const AwhNote& BiasForce::noteOf(std::int64_t step) const
{
    const AwhNote& note = fetched_[noteRowBefore(step + 1, task_.sampleInterval)];
    if (note.step != step)
        throw DeviceError(
            "{} has not taken AWH's sample of step {}. Check its driver, or choose another back end.",
            notes_.device().traits().name, step);
    return note;
}

Place BiasForce::placeOf(const AwhNote& note) const
{
    Place place{};
    for (int d = 0, pulled = 0; const Axis& axis : bias_.grid().axes())
        place[d++] = axis.isLambda() ? static_cast<float>(bias_.state()) : note.values[pulled++];
    return place;
}

void BiasForce::explain(const AwhNote& stray) const
{
    const Grid& grid = bias_.grid();
    const Place place = placeOf(stray);
    for (size_t d = 0; d < grid.axes().size(); ++d) {
        const Axis& axis = grid.axes()[d];
        const double unit = axis.dimension.shownUnit;
        if (isFarOffAxis(axis, place[d]))
            throw SimulationError(
                "At step {0}, pull coordinate {1} is {2:g}, which is outside AWH's range: awh{3}-dim{4} runs "
                "from {5:g} to {6:g}, and may be left by {7:.3g} at most. Start within the range, widen it, "
                "or raise awh{3}-dim{4}-force-constant.",
                stray.step, axis.coordinate + 1, unit * place[d], number_ + 1, d + 1,
                unit * axis.dimension.start, unit * axis.dimension.end,
                unit * static_cast<int>(awhMargin) * axis.exactSpacing);
    }
    throw SimulationError(
        "At step {}, the coordinates of AWH's bias {} are at {}, which is outside its target: that is "
        "zero at every point nearby. Start where it is not, or raise the force constants.",
        stray.step, number_ + 1, grid.describe(grid.nearestTo(place)));
}

} // namespace quadrille::awh
