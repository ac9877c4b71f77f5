// The fixed-point sums of the forces, as kernels/list_layout.h describes them.
#pragma once

#include "nbnxm/simd/patch.h"

namespace quadrille::simd {

/// Holds the large contributions, and joins them with the small ones that each patch holds.
class ForceSums {
public:
    /// Finds each block's copies.
    void prepare(const Clusters& clusters, std::span<const Patch> patches);

    /// Says whether the patches' sums will have checksums.
    void begin(bool isChecked) { isChecked_ = isChecked; }

    /// Any thread may call it. Returns false, and adds nothing, if the force is a fault.
    [[nodiscard]] bool addLarge(int slot, FixedForce force);

    /// The sums of the first slots of a block of the halo.
    void take(int block, std::span<FixedForce> forces);

    /// For one thread at a time. Returns false, and adds nothing, if the sum is a fault.
    [[nodiscard]] bool addReturned(int slot, FixedForce force);

    /// Overwrites every atom's force. All the threads call it together.
    void collect(const Clusters& clusters, Particles& particles, int thread, int threadCount);

private:
    [[nodiscard]] std::span<const BlockSums* const> copiesOf(int block) const;
    void collectBlock(int block, const Clusters& clusters, Status* status);

    bool isChecked_ = false;
    std::vector<const BlockSums*> copies_; ///< the patches' sums, block after block
    std::vector<int> firstCopy_;           ///< by block, then the end
    std::vector<int> hasLarge_;            ///< by block

    // By slot.
    std::vector<std::array<Int64, 3>> large_;
    std::vector<Float4> forces_; ///< kJ/mol/nm
};

/// Adds the small contributions that a patch holds to the shift forces.
void addShiftForces(const Patch& patch, Int64* totals);

} // namespace quadrille::simd
