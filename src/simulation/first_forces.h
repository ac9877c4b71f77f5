// A driver may report success and yet skip or miscompile a kernel, so a GPU has to prove itself on the input.
#pragma once

#include "gpu_utils/particles.h"

namespace quadrille {

/// The nonbonded and bonded forces on a sample of atoms, computed on the host.
class ForceSample {
public:
    /// `frame` has the virtual sites in place.
    ForceSample(const RunInput& input, const Frame& frame);

    /// Throws DeviceError unless `forces`, from before those on virtual sites are spread, agree with it.
    void check(std::span<const Float4> forces, const Device& device) const;

private:
    const Topology& topology_;
    std::vector<int> atoms_;
    std::vector<Vec3> forces_;       ///< kJ/mol/nm
    std::vector<double> tolerances_; ///< kJ/mol/nm
};

} // namespace quadrille
