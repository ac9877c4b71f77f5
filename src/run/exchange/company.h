#pragma once

#include "run/run.h"

namespace quadrille {

/// A simulation's dealings with others that it must keep in step with. They heed signals and clocks only when
/// they meet, so that all stop, and write their checkpoints, at the same step.
class Company {
public:
    virtual ~Company() = default;

    /// Takes each report before it is written.
    virtual void observe(const Report& /*report*/) {}

    /// The step before which they next meet.
    [[nodiscard]] virtual std::int64_t nextMeeting() const = 0;
    /// If that is now, this returns what the clocks and signals of any of them ask.
    virtual Interruption meetIfDue() = 0;

    /// Adds to a checkpoint whatever else it needs to go on from there.
    virtual void save(Checkpoint& /*checkpoint*/) const {}
    /// For the end of the log.
    [[nodiscard]] virtual std::string summary() const { return {}; }
};

} // namespace quadrille
