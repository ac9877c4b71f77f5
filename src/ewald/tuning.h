// The choice of the cheapest polynomial split that is as accurate as an input's own PME settings. It follows
// from a model of the error and a table of costs, and no clock is read.
#pragma once

#include "comm/communicator.h"
#include "core/run_state.h"
#include "ewald/force_error.h"
#include "gpu_utils/device.h"

namespace quadrille {

/// Empty if the input has no Coulomb mesh to replace, or if its own settings are the cheapest. On a
/// reproducible device, neither the kind of device, nor the number of ranks, nor nstcalcenergy counts. All
/// ranks call it together, and get the first one's choice.
std::optional<PolynomialSplit> chooseSplit(const RunInput& input, const Box& box, const DeviceTraits& device,
                                           const Communicator& ranks = {});

/// The same for `count` unit charges at random places, whose forces may err by `error` in e^2/nm^2, and whose
/// box is not known yet: the Gaussian mesh and the result's are those of `box`, but stand for any of the same
/// spacing.
std::optional<PolynomialSplit> chooseSplitForAnyBox(const NonbondedSettings& settings, double count,
                                                    const Box& box, double error);

/// The least size from `least` on that every library transforms quickly.
int smoothMeshSize(double least);

/// Keeps a split as accurate as the input's settings while a barostat changes the box, by refining its mesh.
class SplitKeeper {
public:
    /// The input must have a split, and outlive this.
    explicit SplitKeeper(const RunInput& input);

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

/// For the log: the settings in use, and their errors in this box. Empty without a Coulomb mesh.
std::string describeEwaldSum(const RunInput& input, const Box& box);

} // namespace quadrille
