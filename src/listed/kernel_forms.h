#pragma once

#include "core/topology.h"
#include "gpu_utils/kernels/dialect.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// What a kernel evaluates for one interaction. A bonded term without parameters is left out.
struct KernelForm {
    int form = 0; ///< a BondedForm, a RareForm or a SiteForm, on the chain of all the atoms
    std::vector<double> parameters;
    int endsForm = 0; ///< a BondedForm between the first atom and the last
    std::vector<double> endsParameters;
};

KernelForm kernelFormOf(Interaction kind, const InteractionParameters& p);

/// For HAS_RARE_FORMS. An outline will do.
bool hasRareForms(const Topology& topology);
std::vector<Float4> splinePiecesOf(const Topology& topology);

/// Adds the slots of kernels/asymmetry.h to the lower triangle.
void completeVirial(Tensor& virial, const TotalValues& sums, int firstSlot);

} // namespace quadrille
