#include "context/proof.h"
#include "core/outline.h"
#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "run/loops.h"
#include "simulation/evaluation.h"

namespace quadrille {

Interruption rerun(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch,
                   const RerunReader& frames)
{
    const std::string path = setup.options.files[rerunRole].string();
    const auto nextFrame = [&] {
        return fromFirst(setup.ranks, frames, [](const std::optional<Frame>& frame) {
            return frame ? std::optional(outlineOf(*frame)) : std::nullopt;
        });
    };
    Context context(surroundings.device(), setup.input, setup.options.decomposition, allForces(),
                    surroundings.links());
    prove(context);
    surroundings.endStartUp();
    // Each frame counts as a step.
    const StepTimer timer(surroundings.device(), setup.ranks, setup.input.settings.timeStep, 0);
    std::int64_t count = 0;
    Interruption due;
    for (std::optional<Frame> frame; due.stopCause.empty() && (frame = nextFrame()); ++count) {
        try {
            frame->box = cellOfBox(frame->box, setup.input);
            surroundings.write(evaluate(context, *frame, setup.options.rerunPlacesSites), context);
        } catch (const OutputError&) {
            throw;
        } catch (const Error& error) {
            throw Error("{}, in the frame of step {}: {}", path, frame->step, error.what());
        }
        due = watch.consult();
        if (due.progressIsDue) setup.tell(fmt::format("frame {}, of step {}", count + 1, frame->step));
    }
    surroundings.announce(fmt::format("Evaluated {} frames of {}{}.", count, path,
                                      due.stopCause.empty() ? "" : ", and stopped by " + due.stopCause));
    surroundings.endPlumed(/*isComplete=*/true);
    surroundings.finish(timer.read(count));
    return due;
}

} // namespace quadrille
