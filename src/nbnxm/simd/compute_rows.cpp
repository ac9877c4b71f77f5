#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbnxm/simd/compute_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace quadrille::simd::HWY_NAMESPACE {
namespace {

constexpr bool mustFuse = false;

// Each needs those before it.
#include "nbnxm/simd/lanes.h"

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/simd/row_walk.h"

#include "nbnxm/simd/float_tiles.h"

template <Form form>
[[gnu::flatten]] void computeAs(Patch& patch, const ForceTask& task)
{
    FloatTiles<form>(patch, task).computeAll();
}

template <int hasCharges, int coulombTerms, int splitTerms = 0>
void computeForcesOnly(Patch& patch, const ForceTask& task)
{
    const auto [ending, rule] = std::pair(task.variant.ljEnding, task.variant.ljRule);
    if constexpr (coulombTerms > 0)
        if (ending == ljForceSwitch && rule == ljLorentzBerthelot)
            return computeAs<Form{true, ljForceSwitch, ljLorentzBerthelot, coulombTerms, 0, splitTerms}>(
                patch, task);
    if constexpr (hasCharges && coulombTerms == 0)
        if (ending == ljCutOff && rule == ljTabulated)
            return computeAs<Form{true, ljCutOff, ljTabulated, 0, 0, 0}>(patch, task);
    if (ending != ljCutOff || rule == ljTabulated)
        computeAs<Form{hasCharges, anyForm, anyForm, coulombTerms, 0, splitTerms}>(patch, task);
    else if (rule == ljGeometric)
        computeAs<Form{hasCharges, ljCutOff, ljGeometric, coulombTerms, 0, splitTerms}>(patch, task);
    else
        computeAs<Form{hasCharges, ljCutOff, ljLorentzBerthelot, coulombTerms, 0, splitTerms}>(patch, task);
}

void computePatch(Patch& patch, const ForceTask& task)
{
    if (task.outputs != PairOutputs::Forces)
        computeAs<Form{.withEnergies = true}>(patch, task);
    else if constexpr (!hasSpecialForms)
        computeAs<Form{}>(patch, task); // NOLINT(bugprone-branch-clone): this one drops the branches below
    else if (task.variant.splitTerms == fewestSplitTerms)
        computeForcesOnly<true, fewestSmoothTerms, fewestSplitTerms>(patch, task);
    else if (task.variant.coulombTerms > fewestSmoothTerms || task.variant.dispersionTerms > 0 ||
             task.variant.splitTerms > 0)
        computeAs<Form{}>(patch, task);
    else if (task.variant.coulombTerms > 0)
        computeForcesOnly<true, fewestSmoothTerms>(patch, task);
    else if (task.variant.hasCharges)
        computeForcesOnly<true, 0>(patch, task);
    else
        computeForcesOnly<false, 0>(patch, task);
}

} // namespace
} // namespace quadrille::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quadrille::simd {

HWY_EXPORT(computePatch);

void computeRows(Patch& patch, const ForceTask& task)
{
    HWY_DYNAMIC_DISPATCH(computePatch)(patch, task);
}

} // namespace quadrille::simd
#endif
