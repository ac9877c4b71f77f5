#pragma once

#include "alchemy/kernels/layout.h"
#include "forces/provider.h"
#include "gpu_utils/program.h"

namespace quadrille {

struct AtomEnds;

/// The pairs that have a perturbed atom. Every rank has all such atoms, at home or as copies, and lists their
/// pairs with its home atoms.
class PerturbedList {
public:
    explicit PerturbedList(const ForceSetup& setup);
    ~PerturbedList();

    void adopt();

    /// Searches if the other pairs have just been searched, or if there is no list.
    void update(const ForceCall& call);

    /// Those of 1-4 pairs come first, and `foundCount` from the search follow.
    [[nodiscard]] const Buffer<PairPack>& packs() const { return packs_; }
    [[nodiscard]] int fixedCount() const { return static_cast<int>(pairs14_.size()); }
    [[nodiscard]] const Buffer<int>& foundCount() const { return foundCount_; }

    /// A GPU's host knows only the room for packs. A CPU has their number, which loads its threads evenly.
    [[nodiscard]] int mostPacks() const;

    /// By atom: its place among the perturbed atoms, in the order of the whole system, or -1.
    [[nodiscard]] const Buffer<int>& placeOfAtom() const { return placeOfAtom_; }
    [[nodiscard]] int perturbedCount() const { return perturbedCount_; }

private:
    void listExclusions(std::span<const int> placeOfAtom);
    void packPairs14();
    void search(const ForceCall& call);
    void makeRoom(size_t foundCount);

    const NonbondedSettings& settings_;
    const Domain& domain_;
    Program program_;
    bool isListed_ = false;
    int perturbedCount_ = 0;
    std::vector<PairPack> pairs14_;
    Buffer<Float2> ljTable_, meshOfType_;
    Buffer<AtomEnds> atoms_;
    Buffer<int> perturbedAtoms_, placeOfAtom_, starts_, excluded_, foundCount_;
    Buffer<PairPack> packs_;
};

} // namespace quadrille
