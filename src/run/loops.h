// The three kinds of run: dynamics, a rerun and a minimisation.
#pragma once

#include "fileio/rerun_reader.h"
#include "run/surroundings.h"
#include "run/watch.h"

namespace quadrille {

/// The steps of a run, and their outputs. All ranks make each call together.
class Loop {
public:
    virtual ~Loop() = default;

    /// The first that has not been run. A rerun counts its frames.
    [[nodiscard]] virtual std::int64_t nextStep() const = 0;
    [[nodiscard]] virtual bool finished() const = 0;
    [[nodiscard]] virtual Context& context() = 0;
    /// Of a minimisation's lowest configuration so far, in kJ/mol/nm.
    [[nodiscard]] virtual double greatestForce() const { return 0; }

    /// Runs the steps before `untilStep`, unless the result stops it sooner. It may go on in either case, and
    /// where it pauses changes no bit.
    virtual Interruption advance(std::int64_t untilStep) = 0;
    /// Completes the outputs, once it has finished or `end` has stopped it for good.
    virtual void finish(const Interruption& end) = 0;
};

// The arguments of these, and of a DynamicsLoop, must outlive them.

/// Only the first rank has `frames`.
std::unique_ptr<Loop> makeRerun(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch,
                                const RerunReader& frames);

/// It reports in the words that scripts written for GROMACS look for.
std::unique_ptr<Loop> makeMinimisation(const RunSetup& setup, Surroundings& surroundings, RunWatch& watch);

} // namespace quadrille
