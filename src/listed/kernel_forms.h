#pragma once

#include "core/interactions.h"

namespace quadrille {

/// What a kernel evaluates for one interaction. A bonded term without parameters is left out.
struct KernelForm {
    int form = 0; ///< a BondedForm or a SiteForm, on the chain of all the atoms
    std::vector<double> parameters;
    int endsForm = 0; ///< a BondedForm between the first atom and the last
    std::vector<double> endsParameters;
};

KernelForm kernelFormOf(Interaction kind, const InteractionParameters& p);

} // namespace quadrille
