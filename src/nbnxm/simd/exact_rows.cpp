// The forces of a patch's rows on a reproducible device. The compiler is told to fuse nothing here.
#include "gpu_utils/kernels/fixed_sums.h"
#include "nbnxm/kernels/fixed_coordinates.h"
#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbnxm/simd/exact_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace quadrille::simd::HWY_NAMESPACE {
namespace {

constexpr bool mustFuse = true;

// Each needs those before it.
#include "nbnxm/simd/lanes.h"

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/kernels/exact_pair.h"

#include "nbnxm/simd/row_walk.h"

#include "nbnxm/simd/exact_tiles.h"

template <Form form>
[[gnu::flatten]] void computeAs(Patch& patch, const ForceTask& task)
{
    ExactTiles<form>(patch, task).computeAll();
}

template <int hasCharges, int coulombTerms, int splitTerms = 0>
void computeForcesOnly(Patch& patch, const ForceTask& task)
{
    computeAs<Form{hasCharges, anyForm, anyForm, coulombTerms, 0, splitTerms}>(patch, task);
}

void computePatchExactly(Patch& patch, const ForceTask& task)
{
    const PairVariant& variant = task.variant;
    if (task.outputs != PairOutputs::Forces)
        computeAs<Form{.withEnergies = true}>(patch, task);
    else if constexpr (!hasSpecialForms)
        computeAs<Form{}>(patch, task); // NOLINT(bugprone-branch-clone): this one drops the branches below
    else if (variant.coulombTerms > fewestSmoothTerms || variant.dispersionTerms > 0 ||
             variant.splitTerms > fewestSplitTerms)
        computeAs<Form{}>(patch, task);
    else if (variant.splitTerms > 0)
        computeForcesOnly<true, fewestSmoothTerms, fewestSplitTerms>(patch, task);
    else if (variant.coulombTerms > 0)
        computeForcesOnly<true, fewestSmoothTerms>(patch, task);
    else if (variant.hasCharges)
        computeForcesOnly<true, 0>(patch, task);
    else
        computeForcesOnly<false, 0>(patch, task);
}

} // namespace
} // namespace quadrille::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quadrille::simd {

HWY_EXPORT(computePatchExactly);

void computeRowsExactly(Patch& patch, const ForceTask& task)
{
    HWY_DYNAMIC_DISPATCH(computePatchExactly)(patch, task);
}

} // namespace quadrille::simd
#endif
