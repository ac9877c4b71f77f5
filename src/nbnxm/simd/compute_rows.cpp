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

#include "nbnxm/simd/row_forces.h"

template <Form form>
[[gnu::flatten]] void computeAs(Patch& patch, const ForceTask& task)
{
    RowForces<form>(patch, task).computeAll();
}

template <int hasCharges, int coulombTerms>
void computeForcesOnly(Patch& patch, const ForceTask& task)
{
    if (task.variant.ljEnding != ljCutOff || task.variant.ljRule == ljTabulated)
        computeAs<Form{hasCharges, anyForm, anyForm, coulombTerms, 0}>(patch, task);
    else if (task.variant.ljRule == ljGeometric)
        computeAs<Form{hasCharges, ljCutOff, ljGeometric, coulombTerms, 0}>(patch, task);
    else
        computeAs<Form{hasCharges, ljCutOff, ljLorentzBerthelot, coulombTerms, 0}>(patch, task);
}

// Each form takes seconds to compile, which processors from before AVX2 are too rare to be worth.
constexpr bool hasSpecialForms = HWY_TARGET != HWY_SSSE3;

void computePatch(Patch& patch, const ForceTask& task)
{
    if (task.outputs != PairOutputs::Forces)
        computeAs<Form{.withEnergies = true}>(patch, task);
    else if constexpr (!hasSpecialForms)
        computeAs<Form{}>(patch, task); // NOLINT(bugprone-branch-clone): this one drops the branches below
    else if (task.variant.coulombTerms > fewestSmoothTerms || task.variant.dispersionTerms > 0)
        computeAs<Form{}>(patch, task);
    else if (task.variant.coulombTerms > 0 && task.variant.ljEnding == ljForceSwitch &&
             task.variant.ljRule == ljLorentzBerthelot)
        computeAs<Form{true, ljForceSwitch, ljLorentzBerthelot, fewestSmoothTerms, 0}>(patch, task);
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
