#pragma once

#include "api/failure.h"
#include "core/settings.h"

#include <quadrille/quadrille.h>

#include <deque>

namespace quadrille::api {

/// Unlike a force's, it leaves the simulation able to go on.
struct ReporterFailure : CallbackError {
    using CallbackError::CallbackError;
};

/// The callbacks that a simulation stops for. All ranks make each call together.
class Reporters {
public:
    explicit Reporters(Communicator ranks) : ranks_(std::move(ranks)) {}

    /// `step` is the simulation's next.
    void add(std::int64_t step, std::int64_t interval, std::int64_t offset, qdr_report_callback callback,
             void* data);
    [[nodiscard]] std::int64_t nextDue() const;
    /// Calls all that are due, and returns whether any asks to stop. If one fails, this throws at the end.
    bool call(std::int64_t step);

private:
    struct Reporter {
        std::int64_t interval, offset, dueStep;
        qdr_report_callback callback;
        void* data;
    };

    Communicator ranks_;
    std::deque<Reporter> all_; ///< one may add another while it is called
};

} // namespace quadrille::api
