#pragma once

#include "domdec/domain.h"
#include "dynamics/kernels/constraint_deviation.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// Measures how far LINCS has left the constraints from their lengths, for "Constr. rmsd". As in GROMACS,
/// rigid waters don't count.
class ConstraintDeviation {
public:
    /// For the atoms that the domain has now. Its topology must have constraints.
    ConstraintDeviation(Device& device, Domain& domain, double bondedLambda);

    /// Adds to the slots of kernels/tally.h. All ranks call it together.
    void measure(Particles& particles, Totals& totals);

    [[nodiscard]] Buffer<MeasuredConstraint>& constraints() { return constraints_; }

private:
    Domain* domain_;
    Program program_;
    Buffer<MeasuredConstraint> constraints_; ///< those that start at a home atom
};

} // namespace quadrille
