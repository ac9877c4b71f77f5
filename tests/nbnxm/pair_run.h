#pragma once

#include "nbnxm/nonbonded.h"
#include "nbnxm/reference/all_pairs.h"
#include "support/some_forces.h"

#include <gtest/gtest.h>

namespace quadrille::test {

/// One system under Nonbonded, with the checks of its results against the all-pairs reference.
class PairRun {
public:
    PairRun(Device& device, RunInput system);

    /// Puts the atoms elsewhere, and leaves the lists as they are.
    void moveTo(const std::vector<Vec3>& positions);

    /// Searches and prunes, each this far beyond the cut-off, in nm.
    void makeLists(double outerBuffer = 0.1, double innerBuffer = 0.02);
    void prune(double buffer);

    /// Computes these outputs, and compares each one.
    [[nodiscard]] testing::AssertionResult matchesReference(PairOutputs outputs = PairOutputs::Forces);

    /// Computes the forces, and compares those of about `sampleSize` atoms.
    [[nodiscard]] testing::AssertionResult sampleMatchesReference(int sampleSize);

    std::vector<Vec3> computeForces(PairOutputs outputs = PairOutputs::Forces);
    [[nodiscard]] Status status() const { return particles_.status.read()[0]; }
    [[nodiscard]] const Nonbonded& nonbonded() const { return nonbonded_; }
    /// Of the last computation, which must have asked for energies.
    [[nodiscard]] PotentialEnergy energy() { return pairs_.energy(); }
    [[nodiscard]] const std::vector<Vec3>& positions() const { return system_.start.positions; }

private:
    [[nodiscard]] Rounding rounding() const;
    [[nodiscard]] Tensor virialFromShiftForces(const std::vector<Vec3>& forces) const;

    void remakeLists(ListNeed need, double outerRadius, double innerBuffer);

    SomeForces pairs_;
    RunInput& system_ = pairs_.input; ///< with the box and positions as single precision holds them
    Particles& particles_ = pairs_.particles;
    Nonbonded& nonbonded_ = pairs_.set.first<Nonbonded>();
    std::vector<Vec3> intoBrick_; ///< what took each atom into the brick at the last search
};

} // namespace quadrille::test
