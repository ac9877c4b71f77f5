#pragma once

#include "awh/bias.h"
#include "awh/kernels/bias_force.h"
#include "forces/provider.h"
#include "gpu_utils/forecast.h"
#include "gpu_utils/program.h"

namespace quadrille::awh {

/// The most samples that a device may take before its notes are read.
constexpr int mostUnreadSamples = 100;
static_assert(mostUnreadSamples < awhNoteRows);

/// One bias on a device, where it acts on the pull coordinates. It stays as it is from one `load` to the
/// next.
class BiasForce {
public:
    /// The arguments must outlive it.
    BiasForce(Device& device, const AwhSettings& settings, const Bias& bias, int number);

    /// Takes on the bias as it is now, in its present lambda state.
    void load();
    void prepare(const Steps& steps);
    /// Adds the energy to `totals` if it `wantsEnergy`.
    void apply(const ForceCall& call, Totals& totals, bool wantsEnergy);

    /// Waits for the device. Throws SimulationError if the coordinates have left the range of the bias.
    void fetchNotes();
    /// Of a sample that has been fetched.
    [[nodiscard]] const AwhNote& noteOf(std::int64_t step) const;
    [[nodiscard]] Place placeOf(const AwhNote& note) const;

private:
    [[noreturn]] void explain(const AwhNote& stray) const;

    const Bias& bias_;
    int number_;
    std::int64_t seed_;
    Program program_;
    Buffer<AwhAxis> axes_;
    AwhTask task_;
    Buffer<float> biases_;
    Buffer<AwhBranch> branches_;
    Forecast<float> draws_;
    Buffer<AwhNote> notes_;
    std::vector<AwhNote> fetched_;
};

} // namespace quadrille::awh
