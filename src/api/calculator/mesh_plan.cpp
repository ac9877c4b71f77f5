#include "api/calculator/mesh_plan.h"

#include "core/errors.h"
#include "ewald/tuning.h"

namespace quadrille::api {

MeshPlan MeshPlan::of(std::span<const double> numbers, const NonbondedSettings& potential)
{
    if (!potential.hasMesh()) throw InputError("mesh is given, but coulomb is not PME.");
    const auto real = [&](const char* name, int which, double least, double most, const char* unit = "") {
        if (!(least <= numbers[which] && numbers[which] <= most))
            throw InputError("mesh has the {0} {1}{4}, but that must be from {2:g}{4} to {3:g}{4}.", name,
                             numbers[which], least, most, unit);
        return numbers[which];
    };
    const auto whole = [&](const char* name, int which, int least, int most) {
        if (real(name, which, least, most) != std::rint(numbers[which]))
            throw InputError("mesh has the {} {}, which is no whole number.", name, numbers[which]);
        return static_cast<int>(numbers[which]);
    };

    MeshPlan plan{.order = whole("order", QDR_MESH_ORDER, lowestOrder, highestOrder),
                  .cutoff = real("cutoff", QDR_MESH_CUTOFF, 1e-3, 1e3, " nm"),
                  .ewaldRtol = real("ewald_rtol", QDR_MESH_EWALD_RTOL, 1e-12, 0.5)};
    for (int axis = 0; axis < 3; ++axis)
        plan.size[axis] = whole("size", QDR_MESH_SIZE_A + axis, plan.order, 1 << 20);
    if (const auto [x, y, z] = plan.size; 1.0 * x * y * z > mostMeshPoints)
        throw InputError("mesh has the size {} x {} x {}, which is too large.", x, y, z);
    if (numbers[QDR_MESH_TERMS] != 0 || numbers[QDR_MESH_BANDWIDTH] != 0) {
        plan.termCount = whole("terms", QDR_MESH_TERMS, fewestSplitTerms, mostSplitTerms);
        plan.bandwidth = real("bandwidth", QDR_MESH_BANDWIDTH, 1, 100);
    }
    if (!isTunable(potential) && (plan.termCount != 0 || plan.cutoff != potential.coulombCutoff))
        throw InputError(
            "mesh must keep the Gaussian split and the cutoff of {} nm, as this .tpr has more on "
            "its mesh than Coulomb's PME.",
            potential.coulombCutoff);

    const bool isSlab = potential.mesh.correctsSlab;
    if (isSlab != (numbers[QDR_MESH_THICKNESS] != 0 || numbers[QDR_MESH_HEIGHT] != 0))
        throw InputError("mesh has {} thickness and height, but the system is {}a slab.", isSlab ? "no" : "a",
                         isSlab ? "" : "not ");
    if (!isSlab) return plan;
    plan.thickness = real("thickness", QDR_MESH_THICKNESS, 1e-3, 5e3, " nm");
    plan.height = real("height", QDR_MESH_HEIGHT,
                       2 * std::max({plan.thickness, plan.cutoff, potential.cutoff()}), 1e4, " nm");
    return plan;
}

MeshPlan::Numbers MeshPlan::numbers() const
{
    const auto [x, y, z] = asVector(size);
    return {x, y, z, 1.0 * order, cutoff, ewaldRtol, 1.0 * termCount, bandwidth, thickness, height};
}

void MeshPlan::applyTo(NonbondedSettings& settings) const
{
    settings.coulombCutoff = cutoff;
    settings.mesh.size = size;
    settings.mesh.order = order;
    settings.mesh.coulombTolerance = ewaldRtol;
    if (termCount > 0) settings.split = PolynomialSplit{cutoff, bandwidth, termCount, order, size};
}

double roundedUp(double value, int steps)
{
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    return std::ldexp(std::ceil(2 * steps * mantissa) / (2 * steps), exponent);
}

} // namespace quadrille::api
