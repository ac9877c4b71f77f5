#include "context/proof.h"
#include "run/loops.h"
#include "simulation/evaluation.h"

namespace quadrille {

Interruption rerun(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch, RerunReader& frames)
{
    Context context(surroundings.device(), setup.input, setup.options.decomposition);
    prove(context);
    surroundings.endStartUp();
    // Each frame counts as a step.
    const StepTimer timer(surroundings.device(), setup.ranks, setup.input.settings.timeStep, 0);
    std::int64_t count = 0;
    Interruption due;
    for (std::optional<Frame> frame; due.stopCause.empty() && (frame = frames.next()); ++count) {
        try {
            surroundings.write(evaluate(context, *frame, setup.options.rerunPlacesSites), context);
        } catch (const OutputError&) {
            throw;
        } catch (const Error& error) {
            throw Error("{}, in the frame of step {}: {}", frames.path().string(), frame->step, error.what());
        }
        due = watch.consult();
        if (due.progressIsDue) setup.tell(fmt::format("frame {}, of step {}", count + 1, frame->step));
    }
    surroundings.announce(fmt::format("Evaluated {} frames of {}{}.", count, frames.path().string(),
                                      due.stopCause.empty() ? "" : ", and stopped by " + due.stopCause));
    surroundings.finish(timer.read(count));
    return due;
}

} // namespace quadrille
