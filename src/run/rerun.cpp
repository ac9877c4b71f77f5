#include "context/proof.h"
#include "core/outline.h"
#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "run/loops.h"
#include "simulation/evaluation.h"

namespace quadrille {
namespace {

class RerunLoop final : public Loop {
public:
    RerunLoop(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch, const RerunReader& frames)
        : setup_(setup), surroundings_(surroundings), watch_(watch), frames_(frames)
    {
        prove(context_);
        timer_.restart(0);
    }

    [[nodiscard]] std::int64_t nextStep() const override { return count_; }
    [[nodiscard]] bool finished() const override { return isFinished_; }
    [[nodiscard]] Context& context() override { return context_; }

    Interruption advance(std::int64_t untilStep) override
    {
        while (count_ < untilStep) {
            std::optional<Frame> frame =
                fromFirst(setup_.ranks, frames_, [](const std::optional<Frame>& own) {
                    return own ? std::optional(outlineOf(*own)) : std::nullopt;
                });
            isFinished_ = !frame;
            if (!frame) break;
            write(*frame);
            ++count_;
            Interruption due = watch_.consult();
            if (due.progressIsDue) setup_.tell(fmt::format("frame {}, of step {}", count_, frame->step));
            if (due.stops()) return due;
        }
        return {};
    }

    void finish(const Interruption& end) override
    {
        surroundings_.announce(fmt::format("Evaluated {} frames of {}{}.", count_, path_,
                                           end.stops() ? ", and stopped by " + end.stopCause : ""));
        surroundings_.endPlumed(/*isComplete=*/true);
        surroundings_.finish(timer_.read(count_));
    }

private:
    void write(Frame& frame)
    try {
        frame.box = cellOfBox(frame.box, setup_.input);
        surroundings_.write(evaluate(context_, frame, setup_.options.rerunPlacesSites), context_);
    } catch (const OutputError&) {
        throw;
    } catch (const Error& error) {
        throw Error("{}, in the frame of step {}: {}", path_, frame.step, error.what());
    }

    const RunSetup& setup_;
    Surroundings& surroundings_;
    RunWatch& watch_;
    const RerunReader& frames_;
    std::string path_ = setup_.options.files[rerunRole].string();
    Context context_{surroundings_.device(), setup_.input, setup_.options.decomposition, allForces(),
                     surroundings_.links()};
    /// Each frame counts as a step.
    StepTimer timer_{surroundings_.device(), setup_.ranks, setup_.input.settings.timeStep, 0};
    std::int64_t count_ = 0;
    bool isFinished_ = false;
};

} // namespace

std::unique_ptr<Loop> makeRerun(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch,
                                const RerunReader& frames)
{
    return std::make_unique<RerunLoop>(setup, surroundings, watch, frames);
}

} // namespace quadrille
