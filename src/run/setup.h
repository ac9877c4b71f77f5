#pragma once

#include "awh/walkers.h"
#include "run/choices.h"
#include "run/exchange/ladder.h"

namespace quadrille {

/// What a run starts from: its options, which must outlive it, and what it has read.
struct RunSetup {
    /// Reads the run input and any checkpoint, and adapts the input to the options. All ranks make it
    /// together. The first reads, and the others get outlines: see core/outline.h.
    explicit RunSetup(const RunOptions& options);

    /// Gives the input the split of the Ewald sum that this device is to use.
    void tunePme(const DeviceTraits& device);
    [[nodiscard]] const Box& firstBox() const { return start ? start->state.frame.box : input.start.box; }
    [[nodiscard]] std::int64_t firstStep() const
    {
        return start ? start->state.frame.step : input.settings.firstStep;
    }
    [[nodiscard]] Lambdas firstLambdas() const;

    void tell(const std::string& lines) const { options.console.tell(options.files.asNamed(lines)); }

    const RunOptions& options;
    const Communicator& ranks;
    std::string parameters; ///< the listing of the input's options
    RunInput input;
    std::optional<Checkpoint> start;
    Choices choices;                  ///< which the input has taken on
    std::optional<Ladder> ladder;     ///< if replicas are exchanged
    std::unique_ptr<Walkers> walkers; ///< if AWH's biases are shared
};

/// Where the checkpoint before the one at `path` is kept.
std::filesystem::path previousCheckpoint(const std::filesystem::path& path);

/// A line that points to that checkpoint, to follow the reason why this one won't do. Empty if there is none.
std::string pointerToPrevious(const std::filesystem::path& path);

} // namespace quadrille
