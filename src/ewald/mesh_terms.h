#pragma once

#include "core/parcel.h"
#include "core/run_input.h"
#include "ewald/kernels/influence.h"

namespace quadrille {

/// One density on the mesh. Two atoms have the energy `smooth.coupling` s s' f(r), where s is each one's
/// source and f the smooth part of 1/r, or of 1/r^6.
struct MeshTerm {
    SmoothTerm smooth{};
    std::vector<float> sourceOfType; ///< empty if the sources are the charges
    float scale = 1;                 ///< from sources to the mesh's fixed-point sums; a power of two
    bool changes = false;            ///< whether any source differs between the states A and B

    [[nodiscard]] bool isDispersion() const { return !sourceOfType.empty(); }

    [[nodiscard]] float sourceOf(const Atom& atom) const
    {
        return sourceOfType.empty() ? static_cast<float>(atom.charge) : sourceOfType[atom.type];
    }

    /// The sources in the states A and B.
    [[nodiscard]] std::array<float, 2> endsOf(const Perturbation& atom) const
    {
        return {sourceOf({.charge = atom.charge[0], .type = atom.type[0]}),
                sourceOf({.charge = atom.charge[1], .type = atom.type[1]})};
    }

    friend void carryFields(Parcel& parcel, MeshTerm& term)
    {
        auto& [smooth, sourceOfType, scale, changes] = term;
        parcel(smooth, sourceOfType, scale, changes);
    }
};

/// One for Coulomb, one for geometric LJ-PME and seven for Lorentz-Berthelot, less those without sources.
/// `cellVolume`, in nm^3, sets the scale.
std::vector<MeshTerm> meshTermsOf(const Topology& topology, const NonbondedSettings& settings,
                                  double cellVolume);

} // namespace quadrille
