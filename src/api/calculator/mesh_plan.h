// All that decides a calculator's Ewald sum, as a value that its caller may read and give back.
#pragma once

#include "core/settings.h"

#include <quadrille/quadrille.h>

#include <span>

namespace quadrille::api {

/// Each member is a qdr_mesh_number. The copies are left to a RepeatingCalculator.
struct MeshPlan {
    std::array<int, 3> size{};
    int order = 0;
    double cutoff = 0;
    double ewaldRtol = 0;
    int termCount = 0;
    double bandwidth = 0;
    double thickness = 0, height = 0;

    using Numbers = std::array<double, QDR_MESH_NUMBER_COUNT>;

    /// Throws InputError unless a calculator of this potential can use them.
    static MeshPlan of(std::span<const double> numbers, const NonbondedSettings& potential);
    [[nodiscard]] Numbers numbers() const;

    void applyTo(NonbondedSettings& settings) const;

    bool operator==(const MeshPlan&) const = default;
};

/// Up to one of 16 or so steps in each doubling, or of as many as are asked for. Plans that follow from
/// rounded numbers stay the same while the box and the charges change a little.
double roundedUp(double value, int steps = 16);

} // namespace quadrille::api
