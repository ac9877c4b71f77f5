#pragma once

#include "domdec/domain.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"
#include "minimise/kernels/atom_vector.h"

namespace quadrille {

/// What all the AtomVectors of one domain share.
class VectorSpace {
public:
    /// The domain must outlive it, and keep its atoms.
    VectorSpace(Device& device, const Domain& domain);

    /// The first home atom whose force is not finite, or `noAtom`. Waits for the device.
    [[nodiscard]] int findBadForce(const Buffer<Float4>& forces);

private:
    friend class AtomVector;

    [[nodiscard]] std::vector<Longest> longestOfStretches(const Buffer<Float4>& vectors);

    const Domain& domain_;
    int count_;
    double wholeCount_; ///< of atoms
    Program program_;
    Buffer<Freedom> freedoms_;
    Buffer<int> globalNumbers_;
    Buffer<Float4> sum_;
    Buffer<Longest> longest_;
    Totals product_;
    bool hasSum_ = false;
};

/// A force or a move of the whole system, which stays on the devices of the atoms' home ranks. No result
/// depends on how the atoms are shared out. All ranks make each call together, and those with a result wait
/// for the device.
class AtomVector {
public:
    struct Greatest {
        double length = 0;
        int atom = 0; ///< in the whole system
    };

    /// The space must outlive it. It begins as zeros.
    explicit AtomVector(VectorSpace& space) : space_(&space), values_(space.sum_.device(), space.count_) {}

    /// Becomes the part of the forces that is along the free axes. They are in `unit` kJ/mol/nm, as those of
    /// overlaps are more than a float holds.
    Greatest follow(const Buffer<Float4>& forces, double unit);

    /// Writes `factor` times itself to the home atoms' velocities, with the weights that Constraints take.
    void writeTo(Buffer<Float4>& velocities, double factor) const;
    /// Gathers `factor` times the velocities into a sum, which `takeSum` then makes the vector.
    void addToSum(const Buffer<Float4>& velocities, double factor);
    Greatest takeSum();

    /// Becomes, or grows by, `factor` times another vector.
    void set(double factor, const AtomVector& other);
    void add(double factor, const AtomVector& other);

    [[nodiscard]] double dot(const AtomVector& other) const;
    [[nodiscard]] double norm() const;
    [[nodiscard]] Greatest greatest() const;
    [[nodiscard]] std::vector<Vec3> read() const;

private:
    VectorSpace* space_;
    Buffer<Float4> values_;
    double unit_ = 1;
    /// The norm is no more than this, which gives `dot` the scale of its fixed point. Measuring lowers it.
    mutable double bound_ = 0;
};

} // namespace quadrille
