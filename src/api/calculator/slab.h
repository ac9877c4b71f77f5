// Every kernel takes all three axes as periodic. So a slab is put in a cell so tall that its images along the
// normal matter only through their mean field, which `slabForces` takes away.
#pragma once

#include "api/calculator/mesh_planner.h"
#include "forces/provider.h"

namespace quadrille::api {

/// Keeps a cell round the atoms of a slab, wherever they are along its normal.
class Slab {
public:
    /// `tolerance` is that of the MeshGoal. A reproducible slab is measured at every call.
    Slab(const NonbondedSettings& potential, double tolerance, bool isReproducible);

    /// Gives the cell its layer and its third vector, which are those of `fixed` unless that is null. All
    /// ranks call it together. Throws InputError if the atoms can't be held.
    void enclose(Cell& cell, const MeshPlan* fixed, const PositionReader& positions);
    /// The atoms are measured again at the next call.
    void forget() { span_.reset(); }

private:
    struct Span {
        double middle, extent; ///< nm, along the normal
    };

    [[nodiscard]] double leastGap(const Box& box) const;

    double cutoff_;
    double decay_; ///< by which the field of the images must fall across the gap, as a logarithm
    bool isReproducible_;
    std::optional<Span> span_;
    double height_ = 0;
};

/// If the settings have MeshSettings::correctsSlab. Its energy is a part of "Coul. recip.".
extern const ForceKind slabForces;

} // namespace quadrille::api
