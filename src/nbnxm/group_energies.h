#pragma once

#include "core/energies.h"
#include "domdec/domain.h"
#include "gpu_utils/program.h"
#include "nbnxm/kernels/halo_atom.h"
#include "nbnxm/pair_kernels.h"

namespace quadrille {

/// Splits the pair energies among the pairs of energy groups, in a pass of its own over the pair list. The
/// pairs within the largest group, which is mostly the solvent, are skipped: they get what is left of the
/// totals. Where the rounding of the other groups' energies would show in that, a second pass sums them.
class GroupEnergies {
public:
    /// The model must outlive it. All ranks make it together.
    GroupEnergies(Device& device, const PairModel& model, const Topology& whole, const Domain& domain);

    void adopt(const Topology& share);

    /// `total` is of the positions that the clusters now hold. `halo` may be null. Waits for the device.
    [[nodiscard]] std::vector<GroupPairEnergy> split(GroupPairEnergy total, const Clusters& clusters,
                                                     const PairList& list, const Buffer<HaloAtom>* halo,
                                                     const Totals::Pooling& pool);

private:
    void sumOverAtoms(const Topology& whole);

    const PairModel& model_;
    int groupCount_;
    int bulkGroup_ = 0; ///< the largest
    bool bulkIsCharged_ = false;
    std::vector<GroupPairEnergy> selfEnergies_; ///< by pair of groups
    Program program_;
    Buffer<Float2> ljTable_;
    Buffer<int> groupOfAtom_;
    // For the halo: see `groupOfNumber`.
    int blockCount_ = 0;
    Buffer<Int4> blocks_;
    Buffer<int> groupOfEntry_;
    Buffer<HaloAtom> noHalo_;
    Totals totals_;
};

} // namespace quadrille
