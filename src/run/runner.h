#pragma once

#include "run/dynamics_loop.h"

namespace quadrille {

/// A run that is advanced in pieces. `runToEnd` is its plain use, and the library's simulations are the
/// other. All ranks make each call together. After `advance` or `finish` has thrown, it can't go on.
class Runner {
public:
    /// Reads the inputs, checks the outputs and opens the device. The options must outlive it.
    explicit Runner(const RunOptions& options);

    /// Readies the first step. If it has waited its turn for too long, the result stops it instead.
    Interruption start();
    /// See Loop. Errors go to the log too.
    Interruption advance(std::int64_t untilStep);
    /// It also closes the files.
    void finish(const Interruption& end);

    /// Makes the loop's forces again, for an input that has changed. See DynamicsLoop::remake. The other
    /// loops must be at their start.
    void remake(const std::optional<RunState>& state = {});

    [[nodiscard]] RunSetup& setup() { return setup_; }
    [[nodiscard]] RunWatch& watch() { return watch_; }
    [[nodiscard]] Surroundings& surroundings() { return surroundings_; }
    [[nodiscard]] Loop& loop() const { return *loop_; }
    /// Null for the other loops.
    [[nodiscard]] DynamicsLoop* dynamics() const { return dynamic_cast<DynamicsLoop*>(loop_.get()); }

private:
    [[nodiscard]] std::unique_ptr<Loop> makeLoop();
    void recordingFailure(const std::function<void()>& work);

    RunWatch watch_;
    RunSetup setup_;
    RerunReader frames_;
    Surroundings surroundings_{setup_};
    std::unique_ptr<Loop> loop_;
};

} // namespace quadrille
