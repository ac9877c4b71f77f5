// A split after its choice: under a barostat, and across restarts.
#pragma once

#include "comm/communicator.h"
#include "core/run_state.h"
#include "ewald/force_error.h"

namespace quadrille {

/// Keeps a split as accurate as the input's settings while a barostat changes the box, by refining its mesh.
class SplitKeeper {
public:
    /// The input must have a split, and outlive this. The ranks make it together.
    explicit SplitKeeper(const RunInput& input, const Communicator& ranks = {});

    [[nodiscard]] const PolynomialSplit& split() const { return split_; }

    /// Whether it has changed the mesh. That follows from the box and the present mesh alone.
    bool followBox(const Box& box);

    void save(ForceHistory& history) const;

private:
    const NonbondedSettings& settings_;
    ChargeSums charges_;
    PolynomialSplit split_;
    Box checkedBox_;
};

/// Whether the run that left this history had a polynomial split.
bool hadSplit(const ForceHistory& history);
/// That split, unless the input's own PME settings have changed since.
std::optional<PolynomialSplit> storedSplit(const ForceHistory& history, const NonbondedSettings& settings);

} // namespace quadrille
