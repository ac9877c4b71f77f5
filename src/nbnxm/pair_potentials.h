#pragma once

#include "gpu_utils/program.h"
#include "nbnxm/pair_kernels.h"

namespace quadrille {

struct HaloAtom;

/// What the pairs need when their charges are variables: dE/dq, and the self energy on the device.
class PairPotentials {
public:
    /// The model and the kernels must outlive it.
    PairPotentials(Device& device, const PairModel& model, PairKernels& kernels);
    ~PairPotentials();

    /// What to ask of the pair kernel before `add`.
    [[nodiscard]] PairOutputs outputs() const
    {
        return comesWithForces_ ? PairOutputs::Potentials : PairOutputs::EnergiesAndVirial;
    }

    /// After each search.
    void prepare(const Clusters& clusters) { bySlot_.makeRoom(clusters.slotCount()); }
    /// `halo` is null on one rank.
    void add(const Clusters& clusters, const PairList& list, const Buffer<HaloAtom>* halo,
             const PotentialSums& potentials);
    void addSelfEnergies(const Clusters& clusters, Totals& totals);

private:
    const PairModel& model_;
    Program program_;
    Buffer<Int64> bySlot_;
    Buffer<HaloAtom> noHalo_;
    bool comesWithForces_;
};

} // namespace quadrille
