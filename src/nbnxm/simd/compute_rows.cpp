#include "nbnxm/simd/hot_loops.h"
#include "nbnxm/simd/levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbnxm/simd/compute_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quadrille::simd::HWY_NAMESPACE {
namespace {

// Each needs those before it.
#include "nbnxm/simd/lanes.h"

#include "nbnxm/kernels/pair_potential.h"

#include "nbnxm/simd/row_forces.h"

template <Form form>
[[gnu::flatten]] void computeAs(Patch& patch, const ForceTask& task)
{
    RowForces<form> forces(patch, task);
    const Row* row = task.list.rows.handle() + patch.rows.begin;
    for (const UInt iPlace : patch.iPlaces)
        forces.compute(*row++, iPlace);
}

template <int hasCharges>
void computeForcesOnly(Patch& patch, const ForceTask& task)
{
    if (task.variant.ljEnding != ljCutOff || task.variant.ljRule == ljTabulated)
        computeAs<Form{hasCharges}>(patch, task);
    else if (task.variant.ljRule == ljGeometric)
        computeAs<Form{hasCharges, ljCutOff, ljGeometric}>(patch, task);
    else
        computeAs<Form{hasCharges, ljCutOff, ljLorentzBerthelot}>(patch, task);
}

void computePatch(Patch& patch, const ForceTask& task)
{
    if (task.outputs != PairOutputs::Forces)
        computeAs<Form{.withEnergies = true}>(patch, task);
    else if (task.variant.hasCharges)
        computeForcesOnly<true>(patch, task);
    else
        computeForcesOnly<false>(patch, task);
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
