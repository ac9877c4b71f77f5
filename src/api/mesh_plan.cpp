// The errors are those of unit charges at random places, a mean distance d apart, as shares of the force
// 1/d^2 between neighbours.
#include "api/mesh_plan.h"

#include "core/errors.h"
#include "ewald/tuning.h"

#include <limits>
#include <numbers>

namespace quadrille::api {
namespace {

using std::numbers::pi;

/// A spline of order p adds to the wave u, in cycles for each spacing, its aliases u + m with the amplitudes
/// (u / (u + m))^p. They spoil the forces between charges, and give each charge a force on itself, which is
/// the larger error in a dilute system. Waves are taken along each axis, with the transverse integrals,
/// E2(2s) and E1(s), replaced by upper bounds.
double meshError(int order, double beta, double spacing, double separation)
{
    constexpr int nodeCount = 64;
    double between = 0, onItself = 0;
    for (int node = 0; node < nodeCount; ++node) {
        const double u = (node + 0.5) / nodeCount, s = std::pow(pi * u / (beta * spacing), 2);
        double squaredForce = 2, amplitude = 0; // the mesh has no wave beyond a half
        if (u < 0.5) {
            squaredForce = 0;
            for (const double alias : {u - 1, u + 1}) {
                const double own = std::pow(u / alias, order);
                squaredForce += (alias * alias / (u * u) + 1) * own * own;
                amplitude += own;
            }
        }
        between += std::exp(-2 * s) / (1 + 2 * s) * squaredForce / nodeCount;
        onItself += std::exp(-s) * std::log1p(1 / s) * amplitude / nodeCount;
    }
    const double cells = separation / spacing;
    return std::sqrt(24 * pi * cells * between + 1.5 * std::pow(4 * pi * cells * cells * onItself, 2));
}

Vec3 lengthsOf(const Box& box)
{
    return {norm(box.a), norm(box.b), norm(box.c)};
}

} // namespace

MeshPlanner::Resolution MeshPlanner::resolutionFor(double separation) const
{
    // The two errors add as squares, and leave a factor of two for systems whose forces are weak.
    const double allowed = tolerance_ / std::sqrt(8.0);
    // Beyond the cut-off, by Kolafa and Perram, Mol. Simul. 9, 351 (1992): 2 sqrt(d / rc) exp(-(beta rc)^2).
    const double z = std::sqrt(std::max(std::log(2 * std::sqrt(separation / cutoff_) / allowed), 2.0));

    Resolution best;
    double leastCost = std::numeric_limits<double>::infinity();
    for (const int order : {4, 5, 6}) {
        double low = 0, high = cutoff_ / z;
        for (int halving = 0; halving < 12; ++halving) {
            const double middle = (low + high) / 2;
            (meshError(order, z / cutoff_, middle, separation) < allowed ? low : high) = middle;
        }
        constexpr double costOfPoint = 10; // its transforms, over spreading a charge on it and gathering
        const double cost = std::pow(order, 3) + costOfPoint * std::pow(separation / low, 3);
        if (cost > leastCost) continue;
        leastCost = cost;
        best = {separation, std::erfc(z), order, low};
    }

    // A cube that holds a whole number of the Gaussian's spacings stands for every box.
    constexpr int side = 100;
    const double length = side * best.spacing, count = std::pow(length / separation, 3);
    const NonbondedSettings gaussian{.coulomb = CoulombForm::PlainEwald,
                                     .coulombCutoff = cutoff_,
                                     .mesh = {{side, side, side}, best.order, best.coulombTolerance}};
    best.split = chooseSplitForAnyBox(gaussian, count, {{length, 0, 0}, {0, length, 0}, {0, 0, length}},
                                      tolerance_ / 2 / (separation * separation));
    if (!best.split) return best;
    best.order = best.split->order;
    best.spacing = length / best.split->meshSize[0];
    return best;
}

void MeshPlanner::plan(NonbondedSettings& settings, const Box& box, double chargeCount,
                       const NonbondedSettings* current)
{
    constexpr double slack = 1.1; // what the box may grow by before a mesh is replaced
    const Vec3 lengths = lengthsOf(box);
    MeshSettings mesh = chosen_.value_or(MeshSettings());
    if (chosen_) {
        for (int axis = 0; axis < 3; ++axis)
            if (const double growth = lengths[axis] / lengthsOf(chosenFor_)[axis]; growth > slack)
                mesh.size[axis] = smoothMeshSize(growth * mesh.size[axis]);
    } else {
        // It goes in steps, so that small changes of the box or of the charges give the same answer.
        const double separation = std::cbrt(box.volume() / chargeCount);
        const double rounded = std::exp2(std::ceil(4 * std::log2(separation)) / 4);
        const bool stillServes =
            separation <= resolution_.separation && resolution_.separation < 1.5 * separation;
        if (rounded != resolution_.separation && !(current != nullptr && stillServes))
            resolution_ = resolutionFor(rounded);
        mesh.order = resolution_.order;
        mesh.coulombTolerance = resolution_.coulombTolerance;
        for (int axis = 0; axis < 3; ++axis)
            mesh.size[axis] = smoothMeshSize(lengths[axis] / resolution_.spacing);
    }

    settings.mesh = mesh;
    settings.split = resolution_.split;
    bool keeps = current != nullptr && current->mesh.order == mesh.order &&
                 current->mesh.coulombTolerance == mesh.coulombTolerance;
    for (int axis = 0; axis < 3 && keeps; ++axis)
        keeps =
            mesh.size[axis] <= current->mesh.size[axis] && current->mesh.size[axis] <= 1.25 * mesh.size[axis];
    if (keeps) settings.mesh = current->mesh;
    if (settings.split) settings.split->meshSize = settings.mesh.size;
    if (keeps) return;

    const auto [x, y, z] = mesh.size;
    if (static_cast<double>(x) * y * z > 1 << 30)
        throw UnsupportedError("This box needs a PME mesh of {} x {} x {}, which is too large. Use a smaller "
                               "box, a longer cut-off or a higher tolerance.",
                               x, y, z);
}

double effectiveChargeCount(std::span<const Atom> atoms)
{
    double squares = 0, fourths = 0;
    for (const Atom& atom : atoms) {
        // What single precision would lose counts as no charge.
        const double square = std::abs(atom.charge) > 1e-20 ? atom.charge * atom.charge : 0;
        squares += square;
        fourths += square * square;
    }
    return fourths > 0 ? squares * squares / fourths : 0;
}

} // namespace quadrille::api
