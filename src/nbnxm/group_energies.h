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
    /// What takes all the atoms to find, and so comes from the first rank.
    struct Census {
        int bulkGroup = 0; ///< the largest
        bool bulkIsCharged = false;
        std::vector<GroupPairEnergy> selfEnergies; ///< by pair of groups

        friend void carryFields(Parcel& parcel, Census& census)
        {
            auto& [bulkGroup, bulkIsCharged, selfEnergies] = census;
            parcel(bulkGroup, bulkIsCharged, selfEnergies);
        }
    };

    [[nodiscard]] Census censusOf(const Topology& whole) const;

    const PairModel& model_;
    int groupCount_;
    Census census_;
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
