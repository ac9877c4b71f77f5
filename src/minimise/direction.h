#pragma once

#include "domdec/domain.h"
#include "gpu_utils/program.h"
#include "minimise/kernels/direction.h"

namespace quadrille {

/// A vector for each home atom, along which a minimiser moves. It stays on the device. All ranks make each
/// call together.
class Direction {
public:
    struct Greatest {
        double force = 0; ///< kJ/mol/nm
        int atom = 0;     ///< in the whole system
    };

    /// The domain must outlive it. It begins as zeros.
    Direction(Device& device, const Domain& domain);

    /// The first home atom whose force is not finite, or `noAtom`. Waits for the device.
    [[nodiscard]] int findBadForce(const Buffer<Float4>& forces);

    /// Becomes the part of the forces that is along the free axes. They are in `unit` kJ/mol/nm, as those of
    /// overlaps are more than a float holds.
    void follow(const Buffer<Float4>& forces, double unit);

    /// Writes `factor` times itself to the home atoms' velocities, with the weights that Constraints take.
    void writeTo(Buffer<Float4>& velocities, double factor) const;
    /// Gathers `factor` times the velocities into a sum, which `takeSum` then makes the direction.
    void addToSum(const Buffer<Float4>& velocities, double factor);
    void takeSum();

    // These wait for the device.
    [[nodiscard]] Greatest greatest();
    [[nodiscard]] std::vector<Vec3> read() const;
    /// Over the whole system, whose greatest force is given.
    [[nodiscard]] double sumOfSquares(double greatestForce) const;

private:
    [[nodiscard]] std::vector<Longest> longestOfStretches(const Buffer<Float4>& vectors);

    const Domain& domain_;
    int count_;
    Program program_;
    Buffer<int> frozenAxes_, globalNumbers_;
    Buffer<Float4> vectors_, sum_;
    Buffer<Longest> longest_;
    double unit_ = 1; ///< kJ/mol/nm
    bool hasSum_ = false;
};

} // namespace quadrille
